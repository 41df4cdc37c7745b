package metric_test

import (
	"math"
	"testing"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
)

// With sigmoid units these rules give all one-hot items the same weights, so only rounding tells the items apart.
func TestAPatternOfRoundingIsNotMeasured(t *testing.T) {
	for _, r := range []*rule.Rule{rule.Oja(), rule.Sanger()} {
		for _, single := range []bool{false, true} {
			run, err := sim.Train(dataset.Tree(3), r, sim.Options{Units: sim.Sigmoid, Bias: true, Seed: 1, Float32: single})
			if err != nil {
				t.Fatal(err)
			}
			if hierarchy, breadth := metric.Hierarchy(run), metric.Breadth(run); !math.IsNaN(hierarchy) || !math.IsNaN(breadth) {
				t.Errorf("%s, float32 %v: the hierarchy is %g and the breadth %g", run.Setup.Rule(), single, hierarchy, breadth)
			}
		}
	}
}
