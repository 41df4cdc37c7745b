package sim

import (
	"slices"

	"rulelab/sim/internal/graph"
)

// Switches reports whether the rule's update may jump as single weights or activities cross a
// threshold, as it does with Sign, Step or ReLU units. It is true of any rule made by rule.Func.
func (s *Setup) Switches() bool {
	nodes := s.traces[0].Graph.Nodes
	return !s.Portable() || slices.ContainsFunc(nodes, func(n graph.Node) bool {
		return n.Op == graph.Select && !nodes[n.Args[0]].Scalar()
	})
}
