package sweep_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
	"rulelab/sim/sweep"
)

// Strong anti-Hebbian rules magnify any rounding, so the grid leaves them out.
// Rounding moves the illusion by a few percent where the feedback is strong.
func TestFloat32GivesTheSameMaps(t *testing.T) {
	sameMaps(t, sweep.Over("gamma", -1, 0, 0.5, 1), sweep.Over("eta", -2e-5, 0, 1e-4, 1e-3, 0.01))
}

// Anti-Hebbian learning slows these so much that the slope of their loss is nearly flat.
func TestFloat32GivesTheSameMapsOfSlowNetworks(t *testing.T) {
	sameMaps(t, sweep.Over("gamma", -1.3, -0.9, -0.5, -0.3), sweep.Over("eta", -0.0035, -0.0026, -0.002))
}

func sameMaps(t *testing.T, gamma, eta sweep.Axis) {
	t.Helper()
	grid := func(single bool) *sweep.Result {
		o := sweep.Options{Train: sim.Options{Seed: 1, Float32: single}}
		return must(sweep.Grid(dataset.Tree(3), space, o, gamma, eta))
	}
	single, double := grid(true), grid(false)
	near := func(a, b float64) bool {
		return math.Abs(a-b) <= 0.06*(1+math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
	}
	for _, name := range []string{"lag", "stages", "illusion", "error share"} {
		got, want := single.Metric(name).RawMatrix().Data, double.Metric(name).RawMatrix().Data
		if !floats.EqualFunc(got, want, near) {
			t.Errorf("the map of %s is %v in float32, and %v in float64", name, got, want)
		}
	}
}

func TestRoundingDoesNotRankRulesInFloat32(t *testing.T) {
	rules := []*rule.Rule{rule.Backprop(), rule.FeedbackAlignment(), rule.ContrastiveHebbian()}
	o := sweep.Options{Train: sim.Options{Float32: true}}
	for _, row := range must(sweep.Compare(dataset.Tree(3), rules, o, sweep.Over("rate", 0.005))).Rows {
		if row.Place != 1 {
			t.Errorf("%s solves the task, but is in place %d", row.Name, row.Place)
		}
	}
}
