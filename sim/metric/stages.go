package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"rulelab/sim"
)

// Stages counts stage-like transitions: the peaks of the loss's downward slope, minus one. It uses the
// stretch between 1% and 99% of the total drop, and peaks above 0.001 of the steepest slope
// that are more than rounding. It is NaN if the loss did not fall.
//
// If mini-batches or a rule's noise make the slope jitter from record to record,
// only the peaks that stand clear of the jitter count. Nor do the small, abrupt
// ones that come of a weight changing sign or a ReLU unit switching on.
func Stages(run *sim.Run) float64 {
	check(run)
	from, to, fell := learningStretch(run)
	if diverged(run) || !fell {
		return math.NaN()
	}
	slope := make([]float64, len(run.Loss)-1)
	for i := range slope {
		slope[i] = (run.Loss[i] - run.Loss[i+1]) / float64(run.Epochs[i+1]-run.Epochs[i])
	}
	found := slices.DeleteFunc(peaks(slope, from, to), func(peak int) bool {
		return !standsOut(slope, peak, slopeRounding(run, peak))
	})
	count := len(found)
	if count > 1 && run.Setup != nil && run.Setup.Switches() {
		count = len(slices.DeleteFunc(found, func(peak int) bool { return isKink(slope, peak) }))
	}
	early := run.Last()
	early.Epoch = run.Epochs[from] // for a rule whose noise follows a schedule
	if len(found) > 1 && jitters(peaks(slope, 0, len(slope))) && mayBeRandom(run, early) {
		count = lastingPeaks(slope[from:to])
	}
	return float64(max(0, count-1))
}

// learningStretch returns the last record before the loss has made 1% of its whole drop,
// and the first at which it has made 99%.
func learningStretch(run *sim.Run) (from, to int, fell bool) {
	if len(run.Loss) < 2 {
		return 0, 0, false
	}
	first := run.Loss[0]
	drop := first - run.Loss[len(run.Loss)-1]
	if !(drop > 1e-6*math.Abs(first)) {
		return 0, 0, false
	}
	reaches := func(share float64) int {
		return slices.IndexFunc(run.Loss, func(loss float64) bool { return first-loss >= share*drop })
	}
	return reaches(0.01) - 1, reaches(0.99), true
}

// peaks returns the local maxima that count in a stretch of the slope. The ends of the whole slope are never peaks.
func peaks(slope []float64, from, to int) []int {
	var found []int
	least := 0.001 * slices.Max(slope[from:to])
	for i := max(from, 1); i < min(to, len(slope)-1); i++ {
		if v := slope[i]; v > least && v > slope[i-1] && v >= slope[i+1] {
			found = append(found, i)
		}
	}
	return found
}

// slopeRounding bounds what rounding can add to the slope after a record. An output's error counts in proportion to
// how far that is from its target, so it shrinks only as the root of the loss.
func slopeRounding(run *sim.Run, record int) float64 {
	loss := math.Abs(run.Loss[record])
	size := max(loss, math.Sqrt(loss*math.Abs(run.Loss[0])))
	return lastDigits(run) * size / float64(run.Epochs[record+1]-run.Epochs[record])
}

// standsOut reports whether the slope falls by more than depth on both sides of a peak, before it is any higher.
// Of equal peaks with less between them, the first counts.
func standsOut(slope []float64, peak int, depth float64) bool {
	top := slope[peak]
	before, after := peak-1, peak+1
	for before > 0 && top-depth <= slope[before] && slope[before] < top {
		before--
	}
	for after < len(slope)-1 && top-depth <= slope[after] && slope[after] <= top {
		after++
	}
	return max(slope[before], slope[after]) < top-depth
}

// isKink reports whether only a shallow and abrupt dip parts a peak from a higher one.
func isKink(slope []float64, peak int) bool {
	const shallow = 0.1
	for _, step := range []int{-1, 1} {
		var dip, bend float64
		i := peak
		for ; i > 0 && i < len(slope)-1 && slope[i] <= slope[peak] && dip < shallow*slope[peak]; i += step {
			dip, bend = max(dip, slope[peak]-slope[i]), max(bend, math.Abs(slope[i-1]-2*slope[i]+slope[i+1]))
		}
		if slope[i] > slope[peak] && dip < min(shallow*slope[peak], 2*bend) {
			return true
		}
	}
	return false
}

// lastingPeaks counts the peaks of a noisy slope. Smoothing brings out slow stages and merges quick ones, so it
// takes the scale that shows the most. Noise that a trace has smoothed can pass for
// stages, but melts away from each scale to the next, and those scales do not count.
func lastingPeaks(slope []float64) int {
	var counts []int
	for ; len(slope) >= 8; slope = coarsen(slope) {
		counts = append(counts, clearPeaks(slope))
	}
	most := 0
	for i, count := range counts {
		melting := i+1 < len(counts) && counts[i+1] < count-1 && (i == 0 || counts[i-1] > count)
		if !melting {
			most = max(most, count)
		}
	}
	return most
}

// jitters reports whether several peaks are as close together as those of noise are.
func jitters(peaks []int) bool {
	const near, several = 4, 3
	crowded := 0
	for i := 1; i < len(peaks); i++ {
		if peaks[i]-peaks[i-1] <= near {
			crowded++
		}
	}
	return crowded >= several
}

// clearPeaks counts the peaks that exceed the valleys between them by four standard deviations of the noise at each.
func clearPeaks(slope []float64) int {
	const margin = 4
	noise, least := localNoise(slope), 0.001*slices.Max(slope)
	count, rising := 0, true
	extreme := math.Inf(-1) // while rising, the surest height so far; while falling, the surest depth
	for i, v := range slope {
		low, high := v-margin*noise[i], v+margin*noise[i]
		switch {
		case rising && high < extreme && extreme > least:
			count, rising, extreme = count+1, false, high
		case rising:
			extreme = max(extreme, low)
		case low > extreme:
			rising, extreme = true, low
		default:
			extreme = min(extreme, high)
		}
	}
	if rising && extreme > least {
		count++
	}
	return count
}

// localNoise estimates the standard deviation of the noise near each value, from
// fourth differences, which leave little of a smooth curve.
func localNoise(values []float64) []float64 {
	const reach, gain = 10, 1 + 16 + 36 + 16 + 1
	rough := make([]float64, len(values)-4)
	for i := range rough {
		rough[i] = values[i] - 4*values[i+1] + 6*values[i+2] - 4*values[i+3] + values[i+4]
	}
	noise := make([]float64, len(values))
	for i := range noise {
		near := rough[max(0, i-2-reach):min(len(rough), i-1+reach)]
		noise[i] = math.Sqrt(floats.Dot(near, near) / float64(len(near)) / gain)
	}
	return noise
}

// coarsen returns the slope that the loss would have if its records were averaged in pairs.
func coarsen(slope []float64) []float64 {
	half := make([]float64, (len(slope)-1)/2)
	for i := range half {
		half[i] = (slope[2*i] + 2*slope[2*i+1] + slope[2*i+2]) / 4
	}
	return half
}

// ErrorShare says what drove the first layer's learning: (∫‖ΔW₁ error‖ − ∫‖ΔW₁ other‖) / ∫‖ΔW₁‖. The
// error terms are the rule's terms that depend on the targets, and the others are its Hebbian terms, decay
// and the like. It is 1 for a purely error-driven rule and −1 for a purely unsupervised one, and may pass
// either where terms cancel. It is NaN if the first layer never changed, and if both kinds of term
// acted but the loss did not fall, since the paper leaves out networks that do not converge.
// It is also NaN for a rule.Func, whose update has no terms to tell apart, and for data without targets.
func ErrorShare(run *sim.Run) float64 {
	if check(run); run.Setup != nil && (!run.Setup.Portable() || !hasTargets(run)) {
		return math.NaN()
	}
	var supervised, other float64
	for _, term := range run.Terms {
		if term.Supervised {
			supervised += integral(run.Epochs, term.Norm)
		} else {
			other += integral(run.Epochs, term.Norm)
		}
	}
	total := integral(run.Epochs, run.UpdateNorm)
	if _, _, fell := learningStretch(run); diverged(run) || total == 0 || (!fell && supervised > 0 && other > 0) {
		return math.NaN()
	}
	return (supervised - other) / total
}

// integral applies the trapezoid rule.
func integral(epochs []int, values []float64) (sum float64) {
	for i := 1; i < len(values); i++ {
		sum += float64(epochs[i]-epochs[i-1]) * (values[i] + values[i-1]) / 2
	}
	return sum
}
