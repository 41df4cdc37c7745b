// Package reflect gives cells the generic functions of the standard package.
package reflect

import (
	"reflect"
)

// TypeFor is [reflect.TypeFor].
func TypeFor[T any]() reflect.Type { return reflect.TypeOf(new(T)).Elem() }

// TypeAssert is [reflect.TypeAssert].
func TypeAssert[T any](v reflect.Value) (T, bool) {
	held, ok := v.Interface().(T)
	return held, ok
}
