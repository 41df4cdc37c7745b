package rule

import (
	"slices"

	"rulelab/sim/internal/graph"
)

var unitNames = []string{graph.LinearUnits: "Linear", graph.TanhUnits: "Tanh", graph.ReLUUnits: "ReLU", graph.SigmoidUnits: "Sigmoid"}

// checkUnits refuses a rule that spells out the feedforward sweep of one kind
// of network, while the records would measure another kind.
func (n *Net) checkUnits() {
	if n.Depth() < 2 || n.sweeps(n.network.Units) {
		return
	}
	for units, name := range unitNames {
		if n.sweeps(graph.Units(units)) {
			graph.Fail("it computes the activity of %s units, but the loss and metrics would be those of %s units; "+
				"set the option Units to sim.%[1]s, or write the rule for any units with Activate, or act in equations", name, unitNames[n.network.Units])
		}
	}
}

// sweeps reports whether the rule sends the first hidden layer's activity, with the given units, on through the second weights.
func (n *Net) sweeps(units graph.Units) bool {
	g, network := n.g.Clone(), n.network
	network.Units = units
	has := func(left, right graph.ID) bool { return int(g.Apply(graph.Product, left, right)) < len(n.g.Nodes) }
	x, w1, w2 := network.X(g), network.W(g, 1), network.W(g, 2)
	if has(w2, network.Activate(g, 1, network.Drive(g, 1, x))) || has(w2, network.Activate(g, 1, g.Apply(graph.Product, w1, x))) {
		return true
	}
	if units != graph.LinearUnits || n.Size(n.Depth()) > graph.MaxElements/slices.Max(network.Sizes) {
		return false
	}
	// Equations multiply from the left, so W2*W1*X never forms the activity itself.
	all := network.W(g, n.Depth())
	for k := n.Depth() - 1; k >= 1; k-- {
		all = g.Apply(graph.Product, all, network.W(g, k))
	}
	return has(all, x)
}
