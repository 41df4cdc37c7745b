// Package iter gives cells the generic functions of the standard package.
package iter

import (
	"iter"

	"rulelab/stdlib/internal/generic/native"
)

// Pull is [iter.Pull].
func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	var latest V
	advance, stop := native.Pull(func(pause func() bool) {
		seq(func(v V) bool { latest = v; return pause() })
	})
	return func() (v V, ok bool) {
		if ok = advance(); ok {
			v = latest
		}
		return v, ok
	}, stop
}

// Pull2 is [iter.Pull2].
func Pull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	pull, stop := Pull(func(yield func(pair[K, V]) bool) {
		seq(func(k K, v V) bool { return yield(pair[K, V]{k, v}) })
	})
	return func() (K, V, bool) { p, ok := pull(); return p.key, p.value, ok }, stop
}

type pair[K, V any] struct {
	key   K
	value V
}
