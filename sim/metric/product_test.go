package metric_test

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
)

// The second size is multiplied in several parts, on the vector kernels.
func TestSimilaritiesOfManyItems(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []struct{ units, items int }{{9, 5}, {130, 1100}} {
		x, y := mat.NewDense(7, size.items, nil), mat.NewDense(3, size.items, nil)
		for _, m := range []*mat.Dense{x, y} {
			m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		}
		o := sim.Options{Hidden: []int{size.units}, Units: sim.Tanh, Scale: 0.3, Rate: 1e-6, Epochs: 1}
		run := train(t, &dataset.Set{X: x, Y: y}, rule.Backprop(), o)
		hidden, outputs := metric.Hidden(run), metric.Activity(run, 2, metric.End)

		var similarity, inferred, after, before mat.Dense
		similarity.Mul(hidden.T(), hidden)
		inferred.CloneFrom(&similarity)
		for i := range size.items {
			floats.Scale(1/similarity.At(i, i), inferred.RawRowView(i))
		}
		after.Mul(inferred.T(), &inferred)
		before.Mul(outputs.T(), outputs)
		after.Add(&after, &before)
		if !mat.EqualApprox(metric.Similarity(run), &similarity, 1e-10) {
			t.Errorf("%+v: the similarity differs from gonum's", size)
		}
		if !mat.EqualApprox(metric.OneShotSimilarity(run, metric.End, 1), &after, 1e-10) {
			t.Errorf("%+v: the similarity after one-shot learning differs from gonum's", size)
		}
	}
}
