// Package sample summarises one number for each seed, leaving out the NaN that marks an undefined one.
package sample

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Defined returns a copy of values without their NaN.
func Defined(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// Mean returns the mean of the defined values.
func Mean(values []float64) float64 { return stat.Mean(Defined(values), nil) }

// SD returns the sample standard deviation of the defined values, or NaN if there are fewer than two.
func SD(values []float64) float64 {
	defined := Defined(values)
	if len(defined) < 2 {
		return math.NaN()
	}
	return stat.StdDev(defined, nil)
}
