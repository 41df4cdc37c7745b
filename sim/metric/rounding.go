package metric

import "rulelab/sim"

// lastDigits returns the share of a number that a few roundings can change, in the run's precision.
func lastDigits(run *sim.Run) float64 {
	if run.Options.Float32 {
		return 0x1p-21
	}
	return 0x1p-50
}

// resolution returns the share of a number that rounding can change over a whole run: the given one in float64.
func resolution(run *sim.Run, double float64) float64 {
	if run.Options.Float32 {
		return 1e-5
	}
	return double
}
