package sim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// These are multiples of a run's usual loss: the larger of its first and the targets' summed squares.
const (
	blowUp       = 1e3 // beyond which it has diverged, unless it then learned after all
	beyondReturn = 1e6 // beyond which it has diverged in any case
	overshoot    = 2   // beyond which it has diverged if its units then fell silent
)

// judge marks a run that blew up short of overflowing. The peaks, if known, are
// the highest loss that an update met before each record.
func (r *Run) judge(peaks []float64, died bool) {
	if r.Diverged || !r.Setup.lossMatters() {
		return
	}
	usual, highest := r.usualLoss(), slices.Clone(r.Loss)
	for i, peak := range peaks {
		highest[i] = max(highest[i], peak)
	}
	limit := blowUp
	if died {
		limit = overshoot
	} else if r.learned() && slices.Max(highest) < beyondReturn*usual {
		limit = beyondReturn
	}
	for i, loss := range highest {
		if loss > limit*usual || r.Loss[i] < -beyondReturn*usual {
			r.Diverged, r.DivergedAt = true, r.Epochs[i]
			return
		}
	}
}

func (r *Run) usualLoss() float64 {
	usual := max(math.Abs(r.Loss[0]), r.Setup.data.TargetSquares())
	for _, p := range r.Setup.phases {
		usual = max(usual, p.Data.TargetSquares())
	}
	if r.Setup.model().Task.Outputs == 0 {
		x, _ := r.Setup.data.Dense()
		usual = max(usual, math.Pow(mat.Norm(x, 2), 2))
	}
	return usual
}

// learned reports whether the run ended with under a tenth of its first loss or,
// for a classifier, whose loss grows with its confidence, half of its first errors.
func (r *Run) learned() bool {
	last := len(r.Loss) - 1
	if i := r.findRecord(model.CorrectRecord); i >= 0 && r.Classifier() {
		if correct := r.Records[i].Values; 1-correct[last] <= (1-correct[0])/2 {
			return true
		}
	}
	return r.Loss[last] < r.Loss[0]/10
}

// died reports whether the network has come to give all items one output, and not because its weights decayed.
func (r *recorder) died() bool {
	if !(spread(r.outputs, r.setup.data.Len()) < 1e-6*r.firstSpread) {
		return false
	}
	growth := 0.0
	for i, w := range r.setup.snapshot(r.run.private.first).Weights {
		if w != nil {
			growth += mat.Norm(r.run.Weights[i], 2) - mat.Norm(w, 2)
		}
	}
	return growth > 0
}

// spread returns the most by which an output differs between two of so many items.
func spread(outputs []float64, items int) (most float64) {
	for row := range slices.Chunk(outputs, items) {
		most = max(most, floats.Max(row)-floats.Min(row))
	}
	return most
}

// lossMatters reports whether there is a loss that the rule should lower. Under a rule
// that ignores the targets, weights may grow without bound by design, and their pattern still means something.
func (s *Setup) lossMatters() bool {
	m := s.model()
	if m.Loss == model.None || !s.Portable() || len(m.Inputs(model.InputY)) == 0 {
		return m.Loss != model.None
	}
	supervised := m.Supervised()
	return slices.ContainsFunc(m.Terms, func(t model.Term) bool { return supervised.Has(t.Node) })
}

// watchPeak returns a variable of the plan that holds the highest loss that an update has met, scaled up from a
// mini-batch to all items. Only units that can fall silent can hide a blow-up between two records, so for other
// networks it is zero.
func (s *Setup) watchPeak(spec *plan.Spec, stage int) graph.ID {
	g, m := spec.Graph, s.models[stage]
	silences := func(n graph.Node) bool { return n.Op == graph.Max || n.Op == graph.Sigmoid }
	if m.Loss == model.None || !slices.ContainsFunc(s.template.Graph.Nodes, silences) {
		return g.Number(0)
	}
	loss, batches := m.Loss, float64(s.stages()[stage].Data.Len())/float64(m.Task.Items)
	if batches > 1 && s.template.Separable() {
		// One item may hold most of the loss, and that alone must not look like a blow-up.
		loss = g.Apply(graph.Mul, g.Number(min(batches, blowUp/2)), loss)
	}
	peak := g.Input("peak loss", graph.Shape{Rows: 1, Cols: 1})
	spec.Updates = append(spec.Updates, plan.Update{Variable: peak, Next: g.Apply(graph.Max, peak, loss)})
	return peak
}
