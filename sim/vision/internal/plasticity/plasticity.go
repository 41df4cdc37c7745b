// Package plasticity applies users' learning rules to a readout and to convolutions.
package plasticity

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
)

// FeedbackState is the name of the state through which a rule sends errors back, in place of the weights' transpose.
const FeedbackState = "feedback"

// Settings are what a rule takes from the training options.
type Settings struct {
	Rate float64
	Seed int64
}

// feedback returns a rule's feedback weights, if it has any.
func feedback(m *model.Model) (model.Variable, bool) {
	states := m.Of(model.State)
	if i := slices.IndexFunc(states, func(v model.Variable) bool { return v.Name == FeedbackState }); i >= 0 {
		return states[i], true
	}
	return model.Variable{}, false
}

// HasFeedback reports whether a rule, which may be nil, has feedback weights.
func HasFeedback(m *model.Model) bool {
	if m == nil {
		return false
	}
	_, ok := feedback(m)
	return ok
}

// weights returns the layer that the rule trains.
func weights(m *model.Model) model.Variable { return m.Of(model.Weight)[0] }

// acting marks the nodes that bear on that layer's weights, biases and feedback, at this update or a later one.
func acting(m *model.Model) graph.Marks {
	var roots []graph.ID
	for _, v := range m.Variables {
		if v.Node == weights(m).Node || v.Kind == model.Bias && v.Name == "b1" || v.Name == FeedbackState {
			roots = append(roots, v.Node)
		}
	}
	for {
		marks, count := m.Graph.Needed(roots...), len(roots)
		for _, v := range m.Variables {
			if marks.Has(v.Node) && (!marks.Has(v.Next) || !marks.Has(v.First)) {
				roots = append(roots, v.Next, v.First)
			}
		}
		if len(roots) == count {
			return marks
		}
	}
}

// Uses reports whether a parameter makes any difference to what a rule, which may be nil, does.
func Uses(m *model.Model, param string) bool {
	if m == nil {
		return false
	}
	if _, ok := m.Params[param]; !ok {
		return false
	}
	return m.Plain != nil || slices.Contains(m.Sizes, param) ||
		slices.ContainsFunc(m.Inputs(model.ParamInput(param)), acting(m).Has)
}

// compile returns a learner whose first variables are in known, along with any inputs from which its states begin.
func compile(m *model.Model, s Settings, known learner.Values, single bool) (*learner.Learner, error) {
	constants := learner.Settings{Rate: s.Rate, Params: m.Params, Float32: single}.Values()
	inputs := maps.Clone(constants)
	maps.Copy(inputs, known)
	inputs[model.InputTime] = learner.Scalar(0)
	start, err := learner.FirstValues(m, inputs, s.Seed, func(learner.Values) {})
	if err != nil {
		return nil, err
	}
	return learner.New(learner.Config{
		Model: m, Constants: constants, Start: start, Seed: s.Seed, Cores: 1, Float32: single,
		Zeros: 0.5, // the inputs are mostly those of rectifiers
	})
}

func update(ctx context.Context, l *learner.Learner, step int) error {
	l.Begin(step)
	return l.Update(ctx)
}

func widened(rows, cols int, data []float32) *mat.Dense {
	wide := make([]float64, rows*cols)
	for i := range wide {
		wide[i] = float64(data[i])
	}
	return mat.NewDense(rows, cols, wide)
}
