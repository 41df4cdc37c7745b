package metric_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/metric"
	"rulelab/sim/network"
	"rulelab/sim/rule"
)

// With sigmoid units these rules give all one-hot items the same weights, so only rounding tells the items apart.
func TestAPatternOfRoundingIsNotMeasured(t *testing.T) {
	for _, r := range []*rule.Rule{rule.Oja(), rule.Sanger()} {
		for _, single := range []bool{false, true} {
			run := train(t, dataset.Tree(3), r, sim.Options{Units: sim.Sigmoid, Bias: true, Seed: 1, Float32: single})
			if hierarchy, breadth := metric.Hierarchy(run), metric.Breadth(run); !math.IsNaN(hierarchy) || !math.IsNaN(breadth) {
				t.Errorf("%s, float32 %v: the hierarchy is %g and the breadth %g", run.Setup.Rule(), single, hierarchy, breadth)
			}
		}
	}
}

func TestAFaintPatternIsMeasuredInFloat32(t *testing.T) {
	hierarchy := func(single bool) float64 {
		o := sim.Options{Units: sim.Sigmoid, Hidden: []int{12, 12}, Scale: 0.001, Epochs: 1000, Seed: 1, Float32: single}
		return metric.Hierarchy(train(t, dataset.Tree(3), rule.Backprop(), o))
	}
	near(t, "the hierarchy", hierarchy(true), hierarchy(false), 1e-3)
}

// Gradient descent ends with hidden distances that rise with those of the targets, and are equal where those are.
func TestRoundingDoesNotOrderEqualDistances(t *testing.T) {
	tree := dataset.Tree(3)
	fit := metric.Fit(metric.Dissimilarity(tree.Y, metric.Euclidean), metric.FitOptions{})
	near(t, "the fit", fit(train(t, tree, rule.GradientDescent(), sim.Options{Float32: true})), 1, 1e-12)
}

// confident returns a network without hidden units that all but keeps the given weights.
func confident(t *testing.T, x, y, weights *mat.Dense, output sim.Activation, single bool) *sim.Run {
	t.Helper()
	ds, err := dataset.New(x, y)
	if err != nil {
		t.Fatal(err)
	}
	return train(t, ds, rule.Backprop(), sim.Options{
		Hidden: []int{}, Start: []*mat.Dense{weights}, Output: output, Float32: single,
		InOrder: true, Batch: 1, Epochs: 1, Rate: 1e-20,
	})
}

func TestChoicesOfAConfidentClassifier(t *testing.T) {
	x := mat.NewDense(1, 3, []float64{20, 1000, -1000})
	one, two := mat.NewDense(1, 3, []float64{1, 1, 0}), mat.NewDense(2, 3, []float64{0, 0, 1, 1, 1, 0})
	for _, single := range []bool{false, true} {
		for _, run := range []*sim.Run{
			confident(t, x, one, mat.NewDense(1, 1, []float64{1}), sim.Sigmoid, single),
			confident(t, x, two, mat.NewDense(2, 1, []float64{0, 1}), sim.Softmax, single),
		} {
			logs, _, err := run.TrialLogs()
			if err != nil {
				t.Fatal(err)
			}
			near(t, "log(1 − p)", logs.At(0, 1), -1000, 1e-3)
			p := metric.ChoiceRule{Sharpness: 0.01}.Probabilities(run)
			for trial, logit := range x.RawRowView(0) {
				near(t, fmt.Sprint(run, ", at ", logit), p.At(1, trial), 1/(1+math.Exp(-0.01*logit)), 1e-6)
			}
		}
	}
}

func TestTheLargestOfSigmoidsThatRoundToOne(t *testing.T) {
	// Few items are measured along with the updates, and many apart from them.
	for _, items := range []int{3, 150_000} {
		x, y := mat.NewDense(3, items, nil), mat.NewDense(3, items, nil)
		for item := range items {
			x.SetCol(item, []float64{50, 50, 50})
			x.Set(item%3, item, 60)
			y.Set(item%3, item, 1)
		}
		for _, single := range []bool{false, true} {
			run := confident(t, x, y, mat.DenseCopyOf(mat.NewDiagDense(3, []float64{1, 1, 1})), sim.Sigmoid, single)
			near(t, fmt.Sprint("the share right of ", items), metric.Correct(run), 1, 0)
		}
	}
}

func TestTheLargestOfSigmoidsInEachStep(t *testing.T) {
	x, y := mat.NewDense(4, 2, []float64{60, 50, 50, 60, 50, 60, 60, 50}), mat.NewDense(4, 2, []float64{1, 0, 0, 1, 0, 1, 1, 0})
	ds := &dataset.Set{X: x, Y: y, Steps: 2}
	net, err := network.Parse("steps", "weight W = eye(2); output Z = sigmoid(W*X)")
	if err != nil {
		t.Fatal(err)
	}
	for _, batch := range []int{0, 1} {
		run := train(t, ds, rule.Backprop(), sim.Options{Network: net, Batch: batch, Epochs: 1, Rate: 1e-20})
		near(t, "the share of steps that are right", metric.Correct(run), 1, 0)
	}
}
