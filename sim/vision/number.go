package vision

import (
	"math"
	"reflect"
)

// A Number is a setting in which 0 means zero, and only leaving it out gives the default. It holds any Go number.
// In the options of a trained learner it holds a float64.
type Number any

// None is another way to write zero in Gabor.Noise and Options.Momentum.
const None = -1

// valueOr returns n, or otherwise if it was left out. What is no number gives NaN, which every check refuses.
func valueOr(n Number, otherwise float64) float64 {
	switch v := reflect.ValueOf(n); {
	case n == nil:
		return otherwise
	case v.CanFloat():
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	return math.NaN()
}

func zeroIfNone(x float64) float64 {
	if x == None {
		return 0
	}
	return x
}
