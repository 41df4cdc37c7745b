// Package native is the compiled part of the generic functions that cells call.
// Its sibling packages are evaluated as source, and hand it what must be fast
// or cannot be written without the runtime.
package native

import (
	"iter"
	"slices"
)

// Sort sorts a slice of one of the common ordered types, and reports whether it is one.
func Sort(slice any) bool {
	switch s := slice.(type) {
	case []int:
		slices.Sort(s)
	case []float64:
		slices.Sort(s)
	case []string:
		slices.Sort(s)
	default:
		return false
	}
	return true
}

// Pull is [iter.Pull] for a sequence that passes its values some other way.
func Pull(seq func(yield func() bool)) (next func() bool, stop func()) {
	pull, stop := iter.Pull(func(yield func(struct{}) bool) {
		seq(func() bool { return yield(struct{}{}) })
	})
	return func() bool { _, ok := pull(); return ok }, stop
}
