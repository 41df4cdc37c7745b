package rule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"rulelab/sim/internal/graph"
	"rulelab/sim/rule/internal/latex"
)

// LaTeX returns the rule's equations, as the body of one displayed formula.
// They are those for a linear network with one hidden layer, or else for the nearest depth that the
// rule accepts. The first line names the rule, and says which of those choices matter. Shapes are not checked until training.
func (r *Rule) LaTeX() (string, error) {
	if r == nil {
		return "", errors.New("rule: the rule is nil")
	}
	var first error
	for _, hidden := range [][]int{{32}, {32, 32}, {}, {32, 32, 32}, {32, 32, 32, 32}} {
		traced, err := r.trace(graph.Network{Sizes: slices.Concat([]int{8}, hidden, []int{15}), Items: 10}, true)
		if err == nil {
			return latex.Aligned(r.name, r.assumptions(traced), latex.Equations(traced)), nil
		}
		first = cmp.Or(first, err)
	}
	return "", fmt.Errorf("rule %q: %w", r.name, first)
}

// assumptions lists the features of the network without which the rule's equations would be others than those shown.
func (r *Rule) assumptions(shown *graph.Rule) (features []string) {
	network := shown.Network
	bent, biased, larger := network, network, graph.Network{Items: network.Items + 1}
	bent.Units, biased.Bias = graph.TanhUnits, true
	for _, size := range network.Sizes {
		larger.Sizes = append(larger.Sizes, size+1)
	}
	if other, err := r.trace(bent, true); err == nil && len(other.Graph.Nodes) != len(shown.Graph.Nodes) {
		features = append(features, "linear units")
	}
	if _, err := r.trace(biased, true); err == nil {
		features = append(features, "no biases")
	}
	if other, err := r.trace(larger, true); err == nil && !slices.Equal(latex.Equations(other), latex.Equations(shown)) {
		features = append(features, fmt.Sprintf("layers of %v units, %d items", network.Sizes, network.Items))
	}
	return features
}
