package model

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/graph"
)

// Values are what a rule made by rule.Func sees at one update. They are copies, which it may keep or change.
type Values struct {
	X, Y   *mat.Dense
	W      []*mat.Dense // W[0] is the first layer's
	Rate   float64
	Time   int // epochs done so far
	Params map[string]float64
}

// A Plain is a rule that is a plain Go function. Its terms are inputs, named by [ChangeInput].
type Plain struct {
	// Func is nil in a model that was read from a file.
	Func func(*Values) []*mat.Dense `json:"-"`
	// UnitRate is set if an optimiser wraps it.
	UnitRate bool `json:",omitempty"`
}

// ChangeInput names what a plain function adds to a weight matrix.
func ChangeInput(weight Variable) string { return "change " + weight.Name }

// AddChanges calls the rule's plain function, if it has one, and adds what it returns to the inputs.
func (m *Model) AddChanges(inputs map[string]*mat.Dense) error {
	if m.Plain == nil {
		return nil
	}
	weights, values := m.Of(Weight), m.plainValues(inputs)
	changes := slices.Clone(values.W) // a solver would fail on weights that diverged, before the run could say so
	if !slices.ContainsFunc(values.W, diverged) {
		changes = m.Plain.Func(values)
	}
	if len(changes) != len(weights) {
		return fmt.Errorf("rule %q: it returned %d changes for %d layers of weights",
			m.Rule, len(changes), len(weights))
	}
	for i, w := range weights {
		change, want := changes[i], m.Shape(w)
		if change == nil {
			change = mat.NewDense(want.Rows, want.Cols, nil)
		}
		if got := graph.ShapeOf(change); got != want {
			hint := graph.TransposeHint(got, want)
			return fmt.Errorf("rule %q: its change to %s is %v, but %[2]s is %[4]v%s", m.Rule, w.Name, got, want, hint)
		}
		inputs[ChangeInput(w)] = change
	}
	return nil
}

func diverged(w *mat.Dense) bool {
	sum := mat.Sum(w)
	return !finite.Is(sum)
}

func (m *Model) plainValues(inputs map[string]*mat.Dense) *Values {
	v := &Values{
		X: mat.DenseCopyOf(inputs[InputX]), Y: &mat.Dense{}, Params: maps.Clone(m.Params),
		Rate: inputs[InputRate].At(0, 0), Time: int(inputs[InputTime].At(0, 0)),
	}
	if m.Task.Outputs > 0 {
		v.Y = mat.DenseCopyOf(inputs[InputY])
	}
	if m.Plain.UnitRate {
		v.Rate = 1
	}
	for _, w := range m.Of(Weight) {
		v.W = append(v.W, mat.DenseCopyOf(inputs[w.Input()]))
	}
	for name := range v.Params {
		v.Params[name] = inputs[ParamInput(name)].At(0, 0)
	}
	return v
}
