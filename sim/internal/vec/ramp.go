package vec

import "math"

// A ramp gives evenly spaced values from their numbers, in float32. Vectors can do that, but cannot look them up.
// It is the sum of a coarse line, on which nothing is rounded, and a fine one.
type ramp struct{ start, slope, fineStart, fineSlope float32 }

// newRamp returns the ramp that gives each of the values to its last bit, or nil if there is none.
func newRamp(values []float64) *ramp {
	first, last := values[0], values[len(values)-1]
	slope := (last - first) / float64(len(values)-1)
	if !(slope > 1e-20) { // the kernels would drop the fine line
		return nil
	}
	_, exponent := math.Frexp(math.Abs(first) + math.Abs(last))
	unit := math.Ldexp(1, exponent-23)
	fineStart, fineSlope := math.Remainder(first, unit), math.Remainder(slope, unit)
	r := &ramp{float32(first - fineStart), float32(slope - fineSlope), float32(fineStart), float32(fineSlope)}
	for n, value := range values {
		line := func(start, slope float32) float32 { return float32(float64(start) + float64(n)*float64(slope)) }
		got := line(r.start, r.slope) + line(r.fineStart, r.fineSlope)
		if math.Float32bits(got) != math.Float32bits(float32(value)) {
			return nil
		}
	}
	return r
}
