package sim

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// Trials returns the network's output for each item that it was shown, just before it learned from that item,
// and the item's targets. Both have a column for each showing, in the order of training.
func (r *Run) Trials() (outputs, targets *mat.Dense, err error) {
	return r.trials(func(m *model.Model, _ *graph.Graph) graph.ID { return m.Output })
}

// TrialLogs is [Run.Trials] for a classifier, with the logarithms of its outputs. They are exact even where an output
// rounds to 0 or 1. A single output p gives two rows, of log(1 − p) and log p.
func (r *Run) TrialLogs() (logs, targets *mat.Dense, err error) {
	if !r.Classifier() || r.Setup.data.Steps > 0 {
		return nil, nil, errors.New("sim: logarithms of outputs need a classifier, and items that are not sequences")
	}
	if logs, targets, err = r.trials((*model.Model).Logits); err != nil {
		return nil, nil, err
	}
	if rows, trials := logs.Dims(); rows == 1 {
		logs = mat.NewDense(2, trials, append(make([]float64, trials), logs.RawRowView(0)...))
	} else if r.Setup.template.Sigmoidal() {
		logs.Apply(func(_, _ int, z float64) float64 { return min(z, 0) - math.Log1p(math.Exp(-math.Abs(z))) }, logs)
		return logs, targets, nil
	}
	column := make([]float64, logs.RawMatrix().Rows)
	for trial := range logs.RawMatrix().Cols {
		mat.Col(column, trial, logs)
		floats.AddConst(-floats.LogSumExp(column), column)
		logs.SetCol(trial, column)
	}
	return logs, targets, nil
}

// trials gives a value that has the shape of the output.
func (r *Run) trials(value func(*model.Model, *graph.Graph) graph.ID) (values, targets *mat.Dense, err error) {
	if err := r.Check(); err != nil {
		return nil, nil, err
	}
	if r.Setup == nil || !r.HasOutput() || r.Setup.data.Y.Rows == 0 {
		return nil, nil, errors.New("sim: trials need a trained network with an output, and items with targets")
	}
	from, to, rows, most := r.Epochs[0], r.last().Epoch, r.Setup.data.Y.Rows, 0
	for _, p := range r.Setup.stages() {
		most = max(most, p.Data.Len())
		if p.Data.Y.Rows != rows {
			return nil, nil, errors.New("sim: trials need sequences of one length in all phases")
		}
	}
	if count := float64(to-from) * float64(most); count == 0 || count*float64(rows) > maxRecorded/2 {
		return nil, nil, fmt.Errorf("sim: the run has %.0f trials of %d outputs, "+
			"and there must be from 1 to %d outputs in all", count, rows, maxRecorded/2)
	}
	var kept [2][]float64 // item by item
	watch := func(m *model.Model, spec *plan.Spec) {
		spec.Outputs, spec.Ahead = []graph.ID{value(m, spec.Graph), spec.Graph.Input(model.InputY, m.Task.Y())}, 1
	}
	_, err = r.retrain(r.private.first, from, to, watch, func(t *stepper, epochs int) error {
		return t.observeAll(epochs, func() {
			for i, output := range t.net.Outputs {
				byItem := output.T()
				kept[i] = byItem.AppendTo(kept[i])
			}
		})
	})
	if err != nil {
		return nil, nil, err
	}
	turn := func(data []float64) *mat.Dense { return mat.DenseCopyOf(mat.NewDense(len(data)/rows, rows, data).T()) }
	return turn(kept[0]), turn(kept[1]), nil
}

// observeAll trains for some epochs, and calls observed after each update.
func (t *stepper) observeAll(epochs int, observed func()) error {
	for end := t.epoch + epochs; t.epoch < end; t.epoch++ {
		for update, last := 0, false; !last; update++ {
			err := t.prepare(update)
			if err == nil {
				err = t.net.Observe(t.ctx)
			}
			if err != nil {
				return err
			}
			observed()
			last = t.feeder == nil || update+1 == t.feeder.updates()
		}
		t.progress(1)
	}
	return nil
}
