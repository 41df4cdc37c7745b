package rule

import (
	"cmp"
	"errors"
	"fmt"

	"rulelab/sim/internal/graph"
	"rulelab/sim/rule/internal/latex"
)

// LaTeX returns the rule's equations, as the body of one displayed formula.
// They are those for a linear network with one hidden layer, or else for the
// nearest depth that the rule accepts. Shapes are not checked until training.
func (r *Rule) LaTeX() (string, error) {
	if r == nil {
		return "", errors.New("rule: the rule is nil")
	}
	var first error
	for _, hidden := range [][]int{{32}, {32, 32}, {}, {32, 32, 32}, {32, 32, 32, 32}} {
		traced, err := r.trace(graph.Network{Sizes: append(append([]int{8}, hidden...), 15), Items: 8}, true)
		if err == nil {
			return latex.Equations(traced), nil
		}
		first = cmp.Or(first, err)
	}
	return "", fmt.Errorf("rule %q: %w", r.name, first)
}
