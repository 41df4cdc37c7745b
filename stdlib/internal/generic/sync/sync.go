// Package sync gives cells the generic functions of the standard package.
package sync

import (
	"sync"
)

// OnceValue is [sync.OnceValue].
func OnceValue[T any](f func() T) func() T {
	var result T
	compute := sync.OnceFunc(func() { result = f() })
	return func() T { compute(); return result }
}

// OnceValues is [sync.OnceValues].
func OnceValues[A, B any](f func() (A, B)) func() (A, B) {
	var a A
	var b B
	compute := sync.OnceFunc(func() { a, b = f() })
	return func() (A, B) { compute(); return a, b }
}
