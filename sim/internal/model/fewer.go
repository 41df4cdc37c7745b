package model

import (
	"slices"

	"rulelab/sim/internal/forest"
	"rulelab/sim/internal/graph"
)

// A layer may have as many units as there are items. So the sides of matrices that
// run over the items are told by what they are joined to, and not by their length.

// WithFewerItems returns a model of one step for about the given number of items, which is then none of its other
// sizes. It returns nil if that would be no fewer, or if the model is bound to its number of items.
func (m *Model) WithFewerItems(items int) *Model {
	nodes := slices.Clone(m.Graph.Nodes)
	for slices.ContainsFunc(nodes, func(n graph.Node) bool { return n.Rows == items || n.Cols == items }) {
		items++
	}
	inputs := m.Inputs(InputX, InputY, InputKnown)
	if items >= m.Task.Items || len(inputs) == 0 {
		return nil
	}
	s := m.joinSides()
	for _, id := range inputs {
		s.Join(colsOf(id), colsOf(inputs[0]))
	}
	overItems := func(side int) bool { return s.Root(side) == s.Root(colsOf(inputs[0])) }
	for id := range nodes {
		n := &nodes[id]
		if overItems(rowsOf(graph.ID(id))) {
			n.Rows = items
		}
		if overItems(colsOf(graph.ID(id))) {
			n.Cols = items
		}
		if len(n.Data) > 1 && len(n.Data) != n.Rows*n.Cols {
			return nil
		}
	}
	fewer := m.clone()
	fewer.Graph, fewer.Task.Items = &graph.Graph{Nodes: nodes}, items
	resized := func(v Variable) bool { return fewer.Shape(v) != m.Shape(v) }
	rowsAreItems := func(id graph.ID) bool { return overItems(rowsOf(id)) }
	if slices.ContainsFunc(m.Of(Weight), resized) || slices.ContainsFunc(inputs, rowsAreItems) {
		return nil
	}
	return fewer
}

// rowsOf and colsOf number the two sides of a node.
func rowsOf(id graph.ID) int { return 2 * int(id) }
func colsOf(id graph.ID) int { return 2*int(id) + 1 }

// sides are in one group if they must be of one length.
type sides struct {
	forest.Forest
	graph *graph.Graph
}

func (m *Model) joinSides() *sides {
	s := &sides{graph: m.Graph}
	s.Grow(2 * len(m.Graph.Nodes))
	for id := range m.Graph.Nodes {
		s.joinOperands(graph.ID(id))
	}
	for _, v := range m.Variables {
		s.joinAlike(v.Node, v.First)
		s.joinAlike(v.Node, v.Next)
	}
	return s
}

func (s *sides) joinOperands(id graph.ID) {
	switch n := s.graph.Nodes[id]; n.Op {
	case graph.Transpose:
		s.Join(rowsOf(id), colsOf(n.Args[0]))
		s.Join(colsOf(id), rowsOf(n.Args[0]))
	case graph.Product, graph.Solve:
		s.Join(rowsOf(id), rowsOf(n.Args[0]))
		s.Join(colsOf(n.Args[0]), rowsOf(n.Args[1]))
		s.Join(colsOf(id), colsOf(n.Args[1]))
		if n.Op == graph.Solve {
			s.Join(rowsOf(id), rowsOf(n.Args[1]))
		}
	case graph.Loop:
		for _, c := range n.Carries() {
			s.joinAlike(c.Node, c.Next)
		}
	default:
		for _, arg := range n.Args {
			s.joinAlike(id, arg)
		}
	}
}

// joinAlike joins the rows of two nodes and their columns, but for those that are summed or repeated.
func (s *sides) joinAlike(a, b graph.ID) {
	x, y := s.graph.Shape(a), s.graph.Shape(b)
	if x.Rows > 1 && y.Rows > 1 {
		s.Join(rowsOf(a), rowsOf(b))
	}
	if x.Cols > 1 && y.Cols > 1 {
		s.Join(colsOf(a), colsOf(b))
	}
}
