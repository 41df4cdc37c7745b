package sim

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/rule"
)

// Func returns the function of a rule made by [rule.Func], which is the part of a Setup that is not stored.
func (s *Setup) Func() any { return s.traces[0].Source }

// WithFunc returns a copy of a stored Setup that has its function back, and so can train again.
func (s *Setup) WithFunc(f any) (*Setup, error) {
	change, ok := f.(func(*rule.Values) []*mat.Dense)
	if !ok || s.Portable() {
		return nil, fmt.Errorf("sim: the rule %q was not made from a %T", s.Rule(), f)
	}
	with := *s
	with.traces = nil
	for _, stored := range s.traces {
		plain, err := rule.Func(s.Rule(), s.params, change).Trace(stored.Network)
		if err != nil {
			return nil, err
		}
		revived := *stored
		revived.Func, revived.Source = plain.Func, f
		with.traces = append(with.traces, &revived)
	}
	return &with, nil
}
