package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
)

// Similarity returns HᵀH of the hidden activity at the end of the run, as items × items.
func Similarity(run *sim.Run) *mat.Dense { return SimilarityAt(run, End) }

// SimilarityAt is [Similarity] at an epoch.
func SimilarityAt(run *sim.Run, epoch int) *mat.Dense {
	needPatterns(run)
	checkSquare(len(run.Data.Items), "items")
	return dataset.WithItems(gram(HiddenAt(run, epoch)), run.Data.Items)
}

// LevelPower returns, for each level from the broadest to the finest, how strongly the final
// hidden layer represents it: the mean over its modes of ‖H p‖², where p is the mode's
// pattern over the items, of length 1. Under gradient descent it equals the singular value.
func LevelPower(run *sim.Run) []float64 {
	if !hasPatterns(run) {
		return nil
	}
	run = withModes(run)
	levels := levelsOf(run.Modes)
	if len(levels) == 0 {
		return nil
	}
	inputs := mat.DenseCopyOf(modeInputs(run).T())
	var responses mat.Dense
	responses.Mul(inputs, Hidden(run).T())
	power := make([]float64, len(levels))
	for i, l := range levels {
		var response, pattern float64
		for m := l.First; m < l.First+l.Count; m++ {
			response += floats.Dot(responses.RawRowView(m), responses.RawRowView(m))
			pattern += floats.Dot(inputs.RawRowView(m), inputs.RawRowView(m))
		}
		power[i] = response / pattern
	}
	return power
}

// Breadth is the broadest level's [LevelPower] over the finest's. Above 1, the hidden
// layer stresses broad categories; at 1 it treats all distinctions alike. It is NaN if the
// hidden layer holds nothing of the finest level but rounding error.
func Breadth(run *sim.Run) float64 {
	run, found := tryModes(run)
	if !found {
		return math.NaN()
	}
	power, rounding := LevelPower(run), resolution(run, 1e-8)
	if len(power) < 2 || power[len(power)-1] < rounding*rounding*floats.Max(power) {
		return math.NaN()
	}
	return power[0] / power[len(power)-1]
}

// Unexplained is the share of the final hidden activity that top-down inhibition leaves: ‖H − WᵀŶ‖ / ‖H‖, with
// W the last weights. It is 0 if the outputs explain the activity away, as predictive coding proposes.
// It is NaN for any but the standard network with linear outputs.
func Unexplained(run *sim.Run) float64 {
	if !hasPatterns(run) || !run.Layered() || run.Classifier() || run.Data.Steps > 0 {
		return math.NaN()
	}
	top, hidden := len(run.Weights), Hidden(run)
	var left mat.Dense
	left.Mul(run.Weights[top-1].T(), Activity(run, top, End))
	left.Sub(hidden, &left)
	return mat.Norm(&left, 2) / mat.Norm(hidden, 2)
}

// OneShot returns how a new property, learned for one item in one step, extends to the others.
// Entry (i, j) is what the network infers for item j from item i: hⱼ·hᵢ / ‖hᵢ‖².
func OneShot(run *sim.Run, epoch int) *mat.Dense {
	needPatterns(run)
	checkSquare(len(run.Data.Items), "items")
	return projections(HiddenAt(run, epoch))
}

// OneShotFeatures returns what the network infers about a new item that is known to have one feature.
// Entry (m, n) is its output for feature n given feature m: wₙ·wₘ / ‖wₘ‖², with w the rows of the last weights.
func OneShotFeatures(run *sim.Run, epoch int) *mat.Dense {
	if check(run); !run.Layered() {
		misuse("OneShotFeatures needs the standard network, whose last weights give the features, and not the %s",
			run.Network)
	}
	checkSquare(len(run.Data.Features), "features")
	weights := snapshot(run, epoch).Weights
	p := projections(weights[len(weights)-1].T())
	if diverged(run) && epoch == End {
		p.Scale(math.NaN(), p)
	}
	return p
}

func projections(vectors mat.Matrix) *mat.Dense {
	p := gram(vectors)
	n, _ := p.Dims()
	for i := range n {
		floats.Scale(1/p.At(i, i), p.RawRowView(i))
	}
	return p
}

// OneShotCurves follows the named item's row of [OneShot] through the run, with a curve for each item,
// or for each of the others that are named.
func OneShotCurves(run *sim.Run, item string, others ...string) []Curve {
	needPatterns(run)
	taught := index("item", run.Data.Items, item)
	names, tested := chosenItems(run, others)
	return curves(run, names, mostPoints, func(s sim.Snapshot) []float64 {
		h := hiddenIn(run, s)
		var overlaps mat.VecDense
		overlaps.MulVec(columns(h, tested).T(), h.ColView(taught))
		overlaps.ScaleVec(1/mat.Dot(h.ColView(taught), h.ColView(taught)), &overlaps)
		return overlaps.RawVector().Data
	})
}

// chosenItems returns the names and the places of the named items, or of all if none is named.
func chosenItems(run *sim.Run, names []string) ([]string, []int) {
	if len(names) > 0 {
		return slices.Clone(names), indices("item", run.Data.Items, names)
	}
	return slices.Clone(run.Data.Items), upTo(len(run.Data.Items))
}

// OneShotSimilarity returns the similarity of the items' outputs, ŶᵀŶ, once each item has been given
// a number of new properties by one-shot learning at an epoch. The paper gives 10 at epoch 5,000.
func OneShotSimilarity(run *sim.Run, epoch, properties int) *mat.Dense {
	if properties < 0 {
		misuse("the number of new properties is %d, and cannot be negative", properties)
	}
	needPatterns(run)
	checkSquare(len(run.Data.Items), "items")
	// The new outputs are R H, where row i of R is hᵢ/‖hᵢ‖².
	hidden := HiddenAt(run, epoch)
	readout := mat.DenseCopyOf(hidden.T())
	for i := range run.Data.Items {
		row := readout.RawRowView(i)
		floats.Scale(1/floats.Dot(row, row), row)
	}
	var similarity *mat.Dense
	if units, items := hidden.Dims(); units < items {
		similarity = product(hidden.T(), product(gram(readout), hidden))
	} else {
		similarity = gram(product(readout, hidden))
	}
	similarity.Scale(float64(properties), similarity)
	similarity.Add(similarity, gram(Activity(run, outputLayer(run), epoch)))
	return similarity
}
