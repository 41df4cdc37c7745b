package rule

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
)

// Values are what a rule made by [Func] sees at one update. They are copies, which it may keep or change.
type Values struct {
	X, Y   *mat.Dense
	W      []*mat.Dense // W[0] is the first layer's
	Rate   float64
	Time   int // epochs done so far
	Params map[string]float64
}

// Func returns a rule for what no graph can say, such as an inverse or a sort.
// At each update, change returns what to add to each layer's weights, or nil
// for a layer that does not learn. Its one term is named "update". The params
// are its parameters with their usual values, and may be nil. Records and metrics
// call change too, so what it returns must depend on its Values alone.
//
// Such a rule is much slower than one made by [New], and a sweep gives it one core
// unless its Workers option is set. It cannot learn biases, and a saved run cannot train it again.
func Func(name string, params map[string]float64, change func(v *Values) []*mat.Dense) *Rule {
	params = maps.Clone(params)
	return New(name, func(n *Net) {
		if change == nil || n.rule.Func != nil {
			graph.Fail("a rule needs exactly one plain Go function")
		}
		for _, param := range slices.Sorted(maps.Keys(params)) {
			n.Param(param, params[param])
		}
		depth := n.Depth()
		for k := 1; k <= depth; k++ {
			n.Learn(k, "update", n.input(graph.ChangeInput(k), n.W(k).shape()))
		}
		n.rule.Opaque, n.rule.Source = true, change
		n.rule.Func = func(inputs map[string]*mat.Dense) ([]*mat.Dense, error) {
			weights := make([]*mat.Dense, depth)
			for i := range weights {
				weights[i] = inputs[graph.WeightInput(i+1)]
			}
			if slices.ContainsFunc(weights, diverged) {
				return weights, nil // a solver would fail on them before the run could say that it diverged
			}
			return checkChanges(name, change(newValues(inputs, weights, params)), weights)
		}
	})
}

func diverged(w *mat.Dense) bool {
	sum := mat.Sum(w)
	return math.IsNaN(sum) || math.IsInf(sum, 0)
}

func newValues(inputs map[string]*mat.Dense, weights []*mat.Dense, params map[string]float64) *Values {
	v := &Values{
		X: mat.DenseCopyOf(inputs[graph.InputX]), Y: mat.DenseCopyOf(inputs[graph.InputY]), Params: make(map[string]float64, len(params)),
		Rate: inputs[graph.InputRate].At(0, 0), Time: int(inputs[graph.InputTime].At(0, 0)),
	}
	for _, w := range weights {
		v.W = append(v.W, mat.DenseCopyOf(w))
	}
	for name := range params {
		v.Params[name] = inputs[graph.ParamInput(name)].At(0, 0)
	}
	return v
}

// checkChanges returns a change of the right shape for each layer.
func checkChanges(name string, changes, weights []*mat.Dense) ([]*mat.Dense, error) {
	if len(changes) != len(weights) {
		return nil, fmt.Errorf("rule %q: it returned %d changes for %d layers of weights", name, len(changes), len(weights))
	}
	changes = slices.Clone(changes)
	for i, w := range weights {
		want := graph.ShapeOf(w)
		if changes[i] == nil {
			changes[i] = mat.NewDense(want.Rows, want.Cols, nil)
		}
		if got := graph.ShapeOf(changes[i]); got != want {
			return nil, fmt.Errorf("rule %q: its change to W%d is %v, but W%[2]d is %[4]v%s", name, i+1, got, want, graph.TransposeHint(got, want))
		}
	}
	return changes, nil
}
