package model

import "rulelab/sim/internal/graph"

// The probabilities of a confident classifier round to 0 and 1, which hides their order and their logarithms.

// Logits returns the output as it is before its sigmoid or softmax, or None if it has neither. A softmax's
// are shifted so that each item's largest is zero. It may add a node to g, which is m's graph or a clone of that.
func (m *Model) Logits(g *graph.Graph) graph.ID {
	if !m.Classifier || m.Output == None {
		return None
	}
	output := g.Nodes[m.Output]
	if output.Op != graph.Stack {
		return logitsOf(g, output)
	}
	if step := logitsOf(g, g.Nodes[output.Args[1]]); step != None {
		return g.Apply(graph.Stack, output.Args[0], step)
	}
	return None
}

func logitsOf(g *graph.Graph, output graph.Node) graph.ID {
	switch {
	case output.Op == graph.Sigmoid:
		return output.Args[0]
	case output.Op == graph.Div && g.Nodes[output.Args[0]].Op == graph.Exp:
		return g.Nodes[output.Args[0]].Args[0]
	}
	return None
}

// Sigmoidal reports whether the output of a model of one step is a sigmoid.
func (m *Model) Sigmoidal() bool {
	return m.Output != None && m.Graph.Nodes[m.Output].Op == graph.Sigmoid
}
