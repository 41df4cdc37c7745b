package sweep

import (
	"fmt"
	"maps"
	"slices"

	"rulelab/sim"
	"rulelab/sim/metric"
)

// Metrics are a user's own measures of a run, by name. Each is also called for runs that diverged.
type Metrics map[string]func(*sim.Run) float64

type measure struct {
	name string
	of   func(*sim.Run) float64
}

// builtIn are measured in every sweep. None needs snapshots.
var builtIn = []measure{
	{"loss", metric.Loss},
	{"lag", metric.Lag},
	{"stages", metric.Stages},
	{"illusion", metric.Illusion},
	{"error share", metric.ErrorShare},
}

// userMetrics returns o.Metrics in the order of their names.
func userMetrics(o Options, p *plan) ([]measure, error) {
	taken := slices.Concat(measureNames(builtIn), axisNames(p.Axes), []string{ruleColumn, seedColumn, divergedColumn})
	var metrics []measure
	for _, name := range slices.Sorted(maps.Keys(o.Metrics)) {
		if name == "" || slices.Contains(taken, name) {
			return nil, fmt.Errorf("a metric cannot be named %q; it needs a name other than %q", name, taken)
		}
		if o.Metrics[name] == nil {
			return nil, fmt.Errorf("the metric %q is nil", name)
		}
		metrics = append(metrics, measure{name, o.Metrics[name]})
	}
	return metrics, nil
}

func measureNames(metrics []measure) []string {
	names := make([]string, len(metrics))
	for i, m := range metrics {
		names[i] = m.name
	}
	return names
}
