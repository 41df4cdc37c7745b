package model

import "rulelab/sim/internal/graph"

// The probabilities of a confident classifier round to 0 and 1, which hides their order and their logarithms.

// Logits returns a classifier's output as it is before its sigmoid or softmax. A softmax's are shifted
// so that each item's largest is zero. It may add a node to g, which is m's graph or a clone of that.
func (m *Model) Logits(g *graph.Graph) graph.ID { return logitsOf(g, m.Output) }

func logitsOf(g *graph.Graph, output graph.ID) graph.ID {
	switch n := g.Nodes[output]; n.Op {
	case graph.Stack:
		return g.Apply(graph.Stack, n.Args[0], logitsOf(g, n.Args[1]))
	case graph.Div: // of exponentials by their sum
		return logitsOf(g, n.Args[0])
	case graph.Sigmoid, graph.Exp:
		return n.Args[0]
	}
	return output
}

// Sigmoidal reports whether the output of a model of one step is a sigmoid.
func (m *Model) Sigmoidal() bool {
	return m.Output != None && m.Graph.Nodes[m.Output].Op == graph.Sigmoid
}
