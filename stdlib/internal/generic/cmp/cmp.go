// Package cmp gives cells the generic functions of the standard package.
package cmp

import (
	"cmp"
)

// Less is [cmp.Less].
func Less[T cmp.Ordered](x, y T) bool { return Compare(x, y) < 0 }

// Compare is [cmp.Compare].
func Compare[T cmp.Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	}
	return rank(x) - rank(y)
}

// rank puts NaN, which differs from itself, before all else.
func rank[T cmp.Ordered](x T) int {
	if self := x; x != self {
		return 0
	}
	return 1
}

// Or is [cmp.Or].
func Or[T comparable](values ...T) (first T) {
	for i := range values {
		if values[i] != first {
			return values[i]
		}
	}
	return first
}
