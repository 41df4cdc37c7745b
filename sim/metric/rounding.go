package metric

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
)

// lastDigits returns the share of a number that a few roundings can change, in the run's precision.
func lastDigits(run *sim.Run) float64 {
	if run.Options.Float32 {
		return 0x1p-21
	}
	return 0x1p-50
}

// singleResolution is the share of a number that rounding can change over a whole run in float32.
// A weight stops short of its goal once its changes are lost.
const singleResolution = 1e-5

// resolution returns singleResolution, or the given one for a run in float64.
func resolution(run *sim.Run, double float64) float64 {
	if run.Options.Float32 {
		return singleResolution
	}
	return double
}

// onlyRounding reports whether the final hidden patterns of a run in float32
// differ between items by no more than the rounding of its weights could make them.
func onlyRounding(run *sim.Run, hidden *mat.Dense) bool {
	if !run.Options.Float32 || run.Diverged {
		return false
	}
	random, shaken := rand.New(rand.NewPCG(0, 0)), run.Last()
	for _, w := range shaken.Weights {
		w.Apply(func(_, _ int, x float64) float64 { return x * (1 + singleResolution*random.NormFloat64()) }, w)
	}
	change := run.Layer(shaken, run.HiddenLayers())
	change.Sub(change, hidden)
	return mat.Norm(lessMeans(hidden), 2) <= mat.Norm(lessMeans(change), 2)
}

// joinTies gives one value to the distances of a run in float32 that only rounding tells apart.
func joinTies(distances *mat.Dense, kind Distance) {
	all := distances.RawMatrix().Data
	lengths := slices.Clone(all)
	if kind != Euclidean { // the others are squares
		for i, square := range all {
			lengths[i] = math.Sqrt(square)
		}
	}
	for _, group := range rankingWithin(lengths, singleResolution) {
		for _, i := range group {
			all[i] = all[group[0]]
		}
	}
}
