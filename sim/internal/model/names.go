package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rulelab/sim/internal/finite"
)

// CheckParams returns an error unless each of given is a finite value for one of params.
func CheckParams(params, given map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := params[name]; !ok {
			if len(params) == 0 {
				return fmt.Errorf("there is no parameter %q; it has none", name)
			}
			return fmt.Errorf("there is no parameter %q; it has %q", name, slices.Sorted(maps.Keys(params)))
		}
		if x := given[name]; !finite.Is(x) {
			return fmt.Errorf("the parameter %q is %g, and must be finite", name, x)
		}
	}
	return nil
}

// DescribeParams returns what follows a name to show parameters, such as " (eta = 0.1, gamma = 1)".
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

// The records that every run may have. Those of the test set have the prefix TestPrefix.
const (
	LossRecord    = "loss"
	CorrectRecord = "correct"
	TestPrefix    = "test "
)

// MayRecord reports whether a network or a rule may give a record the name.
func MayRecord(name string) bool {
	return name != "" && name != LossRecord && name != CorrectRecord && !strings.HasPrefix(name, TestPrefix)
}
