package model

import (
	"bytes"
	"encoding/json"
	"slices"

	"rulelab/sim/internal/graph"
)

// Resize returns the model for another number of items. No other size in m may equal its present number.
func (m *Model) Resize(items int) *Model {
	resize := func(s *graph.Shape) {
		if s.Rows == m.Task.Items {
			s.Rows = items
		}
		if s.Cols == m.Task.Items {
			s.Cols = items
		}
	}
	c := m.copyWith(func(n *graph.Node) {
		if resize(&n.Shape); m.countsItems(n) {
			n.Data = graph.Floats{float64(items)}
		}
	})
	for i := range c.Noise {
		resize(&c.Noise[i].Shape)
	}
	c.Task.Items = items
	return c
}

func (m *Model) countsItems(n *graph.Node) bool {
	return n.Op == graph.Constant && n.Name != "" && n.Data[0] == float64(m.Task.Items)
}

// For returns the model of a network for some items, which are sequences if steps is above 0. It needs what Resize
// does.
func (m *Model) For(items, steps int) *Model {
	sized := m.Resize(items)
	sized.Task.Steps, sized.Task.Online = steps, false
	return sized.OverTime()
}

// Equal reports whether two models compute the same, in the same way.
func (m *Model) Equal(other *Model) bool {
	a, errA := json.Marshal(m)
	b, errB := json.Marshal(other)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// An involvement says how a value depends on the items.
type involvement int

const (
	unrelated involvement = iota
	perItem               // it has a row or column for each, from that item alone
	summed                // it is a sum of one part from each
	entangled
)

// Separable reports whether a network can be measured on a few items at a time: each item's activity depends on no
// other item, and its loss and records are sums over items. It needs what Resize does.
func (m *Model) Separable() bool {
	kinds := m.involvements()
	is := func(id graph.ID, kind involvement) bool { return id == None || kinds[id] == kind }
	ok := is(m.Output, perItem) && is(m.Loss, summed) && is(m.Objective, summed)
	for _, v := range m.Of(Trace) {
		ok = ok && is(v.First, perItem) && is(v.Next, perItem)
	}
	for _, a := range m.Activities {
		ok = ok && is(a.Node, perItem)
	}
	for _, r := range m.Records {
		ok = ok && is(r.Node, summed)
	}
	return ok
}

// PerItem reports whether each item's part of some values comes from that item alone, and no loop or solve
// mixes the items. It needs what Resize does.
func (m *Model) PerItem(ids ...graph.ID) bool {
	kinds := m.involvements()
	for id, n := range m.Graph.Nodes {
		if (n.Op == graph.Loop || n.Op == graph.Solve) && kinds[id] == entangled {
			return false
		}
	}
	return !slices.ContainsFunc(ids, func(id graph.ID) bool { return kinds[id] != perItem })
}

func (m *Model) involvements() []involvement {
	kinds := make([]involvement, len(m.Graph.Nodes))
	for id := range m.Graph.Nodes {
		kinds[id] = m.involvement(&m.Graph.Nodes[id], kinds)
	}
	return kinds
}

func (m *Model) involvement(n *graph.Node, kinds []involvement) involvement {
	rows, cols := n.Rows == m.Task.Items, n.Cols == m.Task.Items
	var args []involvement
	for _, arg := range n.Args {
		args = append(args, kinds[arg])
	}
	switch {
	case rows && cols, m.countsItems(n), (rows || cols) && (n.Op == graph.Eye || n.Op == graph.Lower):
		return entangled
	case n.Op == graph.Loop: // its test decides only how closely it settles
		carried := args[:2*len(n.Carries())]
		if slices.Contains(carried, summed) || slices.Contains(carried, entangled) {
			return entangled
		}
		return unrelated
	case slices.Contains(args, entangled):
		return entangled
	case slices.Contains(args, summed):
		return ofSums(n.Op, args, rows || cols)
	case rows || cols:
		return perItem
	case !slices.Contains(args, perItem):
		return unrelated
	case n.Op == graph.ColMax:
		return entangled
	}
	return summed
}

// ofSums returns the involvement of an operation on some sum over items.
func ofSums(op graph.Op, args []involvement, hasItems bool) involvement {
	linear := false
	switch op {
	case graph.Sum, graph.RowSums, graph.ColSums, graph.Transpose, graph.Fixed:
		linear = true
	case graph.Add, graph.Sub:
		linear = args[0] == args[1]
	case graph.Mul, graph.Product:
		linear = slices.Contains(args, unrelated)
	case graph.Div:
		linear = args[1] == unrelated
	}
	if linear && !hasItems {
		return summed
	}
	return entangled
}
