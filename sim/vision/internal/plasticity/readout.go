package plasticity

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/trace"
	"rulelab/sim/network"
	"rulelab/sim/rule"
)

// TraceReadout returns a rule's updates for the standard network with no hidden layer and one sigmoid output.
func TraceReadout(r *rule.Rule, features, batch int) (*model.Model, error) {
	if on := r.Network(); on != nil && !(*trace.Source)(on).IsStandard() {
		return nil, fmt.Errorf("rule %q: it is for the network %q", r.Name(), on.Name())
	}
	task := model.Task{Inputs: features, Outputs: 1, Items: batch, Layout: model.Layout{Output: model.Sigmoid}}
	m, err := trace.Job{Network: (*trace.Source)(network.Layered()), Rule: (*trace.Source)(r), Task: task}.Trace()
	if err != nil {
		return nil, err
	}
	if problem := feedbackProblem(m); problem != "" {
		return nil, fmt.Errorf("rule %q: %s", r.Name(), problem)
	}
	return m, nil
}

// A Readout is a vector of weights that learns by a rule. The rule keeps them in float64, and in an order of its own.
type Readout struct {
	Model    *model.Model
	Settings Settings
	// Ranks has the rule's place for each weight.
	Ranks []int32
	// Weights are read at the first update, and written at each.
	Weights []float32
	// Feedback is written along with them, if the rule has feedback weights.
	Feedback []float32

	learner *learner.Learner
	x, y    *mat.Dense // the first batch, with a row for each trial
	ordered []float64
	trials  int
}

// Show gives the rule a trial's features and right answer, and reports whether that completes a batch.
func (r *Readout) Show(features []float32, right float64) (complete bool, err error) {
	batch, item := r.Model.Task.Items, r.trials%r.Model.Task.Items
	if r.trials == 0 {
		r.x, r.y = mat.NewDense(batch, len(r.Ranks), nil), mat.NewDense(batch, 1, nil)
		r.ordered = make([]float64, len(r.Ranks))
	}
	r.trials++
	r.order(features)
	if r.learner != nil {
		r.set(item, r.ordered, right)
		return item == batch-1, nil
	}
	r.x.SetRow(item, r.ordered)
	r.y.Set(item, 0, right)
	if item < batch-1 {
		return false, nil
	}
	return true, r.begin()
}

func (r *Readout) order(x []float32) {
	for i, rank := range r.Ranks {
		r.ordered[rank] = float64(x[i])
	}
}

func (r *Readout) set(item int, features []float64, right float64) {
	if x := r.learner.X; x.Exists() {
		x.SetColumn(item, features)
	}
	if y := r.learner.Y; y.Exists() {
		y.Set(0, item, right)
	}
}

// begin follows the first batch, from which the rule's states may begin.
func (r *Readout) begin() (err error) {
	r.order(r.Weights)
	known := learner.Values{
		weights(r.Model).Input(): mat.DenseCopyOf(mat.NewDense(1, len(r.ordered), r.ordered)),
		model.InputX:             mat.DenseCopyOf(r.x.T()),
		model.InputY:             mat.DenseCopyOf(r.y.T()),
	}
	if r.learner, err = compile(r.Model, r.Settings, known, false); err != nil {
		return err
	}
	for item := range r.Model.Task.Items {
		r.set(item, r.x.RawRowView(item), r.y.At(item, 0))
	}
	r.x, r.y = nil, nil
	if b, ok := feedback(r.Model); ok {
		r.Feedback = make([]float32, len(r.Weights))
		r.unorder(r.Feedback, mat.Col(r.ordered, 0, r.learner.Value(b.Input())))
	}
	return nil
}

func (r *Readout) unorder(dst []float32, ordered []float64) {
	for i, rank := range r.Ranks {
		dst[i] = float32(ordered[rank])
	}
}

// Update learns from a complete batch.
func (r *Readout) Update(ctx context.Context) error {
	if err := update(ctx, r.learner, r.trials/r.Model.Task.Items-1); err != nil {
		return err
	}
	w := r.learner.Current(weights(r.Model).Input())
	r.unorder(r.Weights, w.AppendTo(r.ordered[:0]))
	if b, ok := feedback(r.Model); ok && b.Next != b.Node {
		back := r.learner.Current(b.Input())
		r.unorder(r.Feedback, back.AppendTo(r.ordered[:0]))
	}
	return nil
}
