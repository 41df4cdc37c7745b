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

// byItem returns m with a row for each item, so that an item's numbers lie together.
func byItem(m *mat.Dense) *mat.Dense { return mat.DenseCopyOf(m.T()) }

// gather fills the columns of dst, if it has any, with rows of items, taken in
// the given order from first on, and from its start again past its end.
func gather(dst plan.Matrix, items *mat.Dense, order []int, first int) {
	for j := range dst.Cols {
		from, to := items.RawRowView(order[(first+j)%len(order)]), dst.Data[j*dst.Col:]
		if dst.Row == 1 {
			copy(to, from)
			continue
		}
		for i, x := range from {
			to[i*dst.Row] = x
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
			all := values[name]
			values[name] = mat.NewDense(all.RawMatrix().Rows, batch, nil)
			values[name].Apply(func(i, j int, _ float64) float64 { return all.At(i, order[j]) }, values[name])
		}
	}
	return values
}

// at returns the setup under which the network learns next, after the given number of epochs.
func (s *Setup) at(epoch int) *Setup {
	for _, e := range s.earlier {
		if epoch < e.firstEpoch+e.options.Epochs {
			return e
		}
	}
	return s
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
