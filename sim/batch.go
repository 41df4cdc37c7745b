package sim

import (
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/plan"
)

// shuffle fills order with the numbers of the items, in random order.
func shuffle(order []int, random learner.Stream) {
	for i := range order {
		j := random.IntN(i + 1)
		order[i] = order[j]
		order[j] = i
	}
}

// gather fills the columns of dst, if it has any, with those of src, taken in
// the given order from first on, and from its start again past its end.
func gather(dst plan.Matrix, src *mat.Dense, order []int, first int) {
	raw := src.RawMatrix()
	for j := range dst.Cols {
		from, to := raw.Data[order[(first+j)%len(order)]:], dst.Data[j*dst.Col:]
		for i := range dst.Rows {
			to[i*dst.Row] = from[i*raw.Stride]
		}
	}
}

// inputs returns the settings, time and items of one update within a phase.
func (s *Setup) inputs(phase, epoch int, random learner.Stream) learner.Values {
	values := learner.Settings(s.options.Rate, s.params)
	values[graph.InputTime] = learner.Scalar(float64(epoch))
	ds, batch := s.phases()[phase].Data, s.traces[phase].Network.Items
	values[graph.InputX], values[graph.InputY] = ds.X, ds.Y
	if items := ds.X.RawMatrix().Cols; batch < items {
		order := make([]int, items)
		shuffle(order, random)
		for _, name := range []string{graph.InputX, graph.InputY} {
			m := plan.NewMatrix(graph.Shape{Rows: values[name].RawMatrix().Rows, Cols: batch})
			gather(m, values[name], order, 0)
			values[name] = m.Dense()
		}
	}
	return values
}

// phaseAt returns the phase in which the network learns next, after the given number of epochs.
func (s *Setup) phaseAt(epoch int) int {
	phases, end := s.phases(), s.firstEpoch
	for i, p := range phases {
		if end += p.Epochs; epoch < end {
			return i
		}
	}
	return len(phases) - 1
}
