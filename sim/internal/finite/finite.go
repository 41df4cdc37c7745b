// Package finite tells ordinary numbers from NaN and the infinities.
package finite

import "math"

// Is reports whether x is a finite number.
func Is(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
