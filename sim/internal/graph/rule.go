package graph

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// A Rule is a learning rule traced for one network. It does not change once traced.
type Rule struct {
	Name    string
	Network Network
	Graph   *Graph
	Params  map[string]float64
	Terms   []Term
	States  []State `json:",omitempty"`
	// Noise lists the inputs that get fresh standard normal numbers for each update.
	Noise []ID `json:",omitempty"`
	// Opaque is set for a rule that no graph describes. Its terms are inputs,
	// which take what Func returns for the inputs that it is given by name.
	Opaque bool                                                     `json:",omitempty"`
	Func   func(inputs map[string]*mat.Dense) ([]*mat.Dense, error) `json:"-"`
	// Source is the user's own function, which Func calls.
	Source any `json:"-"`
}

// A Term is one part of the change to a layer's weights or biases.
type Term struct {
	Layer int
	Bias  bool `json:",omitempty"`
	Name  string
	Node  ID
}

// A State is a value that a rule carries from one update to the next.
type State struct {
	Name string
	// Node is the input that holds it. Next is Node itself if it never changes.
	Node, First, Next ID
}

// Change returns, within g, the sum of the terms for a layer's weights or biases.
// The graph must be a clone of the rule's.
func (r *Rule) Change(g *Graph, layer int, bias bool) ID {
	var terms []ID
	for _, t := range r.Terms {
		if t.Layer == layer && t.Bias == bias {
			terms = append(terms, t.Node)
		}
	}
	return g.Total(g.Shape(r.Network.Learned(g, layer, bias)), terms)
}

// Learned returns a layer's weights, or its biases.
func (n Network) Learned(g *Graph, layer int, bias bool) ID {
	if bias {
		return n.B(g, layer)
	}
	return n.W(g, layer)
}

// Check returns an error if r, which was read from a file, could not have been traced.
func (r *Rule) Check() (err error) {
	defer Catch(&err)
	malformed := errors.New("the rule is malformed")
	if r == nil || r.Graph == nil || r.Network.Depth() < 1 {
		return malformed
	}
	if err := r.Graph.Check(); err != nil {
		return err
	}
	g := r.Graph.Clone()
	is := func(id ID, ok func(Node) bool) bool {
		return 0 <= id && int(id) < len(r.Graph.Nodes) && ok(g.Nodes[id])
	}
	isInput := func(id ID) bool { return is(id, func(n Node) bool { return n.Op == Input }) }
	like := func(id, other ID) bool { return is(id, func(n Node) bool { return n.Shape == g.Shape(other) }) }
	badTerm := func(t Term) bool {
		return t.Layer < 1 || t.Layer > r.Network.Depth() || !like(t.Node, r.Network.Learned(g, t.Layer, t.Bias))
	}
	badState := func(s State) bool { return !isInput(s.Node) || !like(s.First, s.Node) || !like(s.Next, s.Node) }
	badNoise := func(id ID) bool { return !isInput(id) }
	if slices.ContainsFunc(r.Terms, badTerm) || slices.ContainsFunc(r.States, badState) || slices.ContainsFunc(r.Noise, badNoise) {
		return malformed
	}
	return r.checkInputs(g)
}

// checkInputs returns an error unless each input of the rule is one that training supplies. It adds nodes to g, a clone.
func (r *Rule) checkInputs(g *Graph) error {
	n, scalar := r.Network, Shape{1, 1}
	supplied := map[ID]bool{n.X(g): true, n.Y(g): true, g.Input(InputRate, scalar): true, g.Input(InputTime, scalar): true}
	for k := 1; k <= n.Depth(); k++ {
		supplied[n.W(g, k)], supplied[n.B(g, k)] = true, true
		supplied[g.Input(ChangeInput(k), g.Shape(n.W(g, k)))] = r.Opaque
	}
	for name := range r.Params {
		supplied[g.Input(ParamInput(name), scalar)] = true
	}
	for _, s := range r.States {
		supplied[g.Input(StateInput(s.Name), g.Shape(s.Node))] = true
	}
	for i, id := range r.Noise {
		supplied[g.Input(NoiseInput(i+1), g.Shape(id))] = true
	}
	for id, node := range r.Graph.Nodes {
		if node.Op == Input && !supplied[ID(id)] {
			return fmt.Errorf("the rule is malformed: nothing supplies its %v input %q", node.Shape, node.Name)
		}
	}
	return nil
}

// CheckParams returns an error unless each of given is a finite value for one of a rule's params.
func CheckParams(params, given map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := params[name]; !ok {
			if len(params) == 0 {
				return fmt.Errorf("there is no parameter %q; the rule has none", name)
			}
			return fmt.Errorf("there is no parameter %q; the rule has %q", name, slices.Sorted(maps.Keys(params)))
		}
		if x := given[name]; math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("the parameter %q is %g, and must be finite", name, x)
		}
	}
	return nil
}

// DescribeParams returns what follows a rule's name to show its parameters, such as " (eta = 0.1, gamma = 1)".
func DescribeParams(params map[string]float64) string {
	if len(params) == 0 {
		return ""
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		settings = append(settings, fmt.Sprintf("%s = %g", name, params[name]))
	}
	return " (" + strings.Join(settings, ", ") + ")"
}

// Supervised reports, for each node, whether it depends on the targets: directly or through a state, but not through the weights.
func (r *Rule) Supervised() []bool {
	depends := make([]bool, len(r.Graph.Nodes))
	for again := true; again; {
		again = false
		for id, n := range r.Graph.Nodes {
			depends[id] = depends[id] || n.Name == InputY || slices.ContainsFunc(n.Args, func(arg ID) bool { return depends[arg] })
		}
		for _, s := range r.States {
			if !depends[s.Node] && (depends[s.First] || depends[s.Next]) {
				depends[s.Node], again = true, true
			}
		}
	}
	return depends
}
