// Package errors gives cells the generic functions of the standard package.
package errors

import (
	"errors"
)

// AsType is [errors.AsType].
func AsType[E error](err error) (found E, ok bool) {
	ok = errors.As(err, &found)
	return found, ok
}
