package metric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
)

// updates returns what the rule would add to each layer, with the weights of a layer in one list.
func updates(run *sim.Run, s sim.Snapshot, draw int) [][]float64 {
	all, err := run.Updates(s, draw)
	if err != nil {
		panic(err)
	}
	return flatten(all)
}

// mayBeRandom reports whether the updates at a snapshot differ between draws, or might.
func mayBeRandom(run *sim.Run, s sim.Snapshot) bool {
	if run.Setup == nil || !run.Setup.Portable() {
		return true
	}
	if run.Options.Batch > 0 && run.Options.Batch < len(run.Data.Items) {
		return true
	}
	return !slices.EqualFunc(updates(run, s, 0), updates(run, s, 1), floats.Same)
}

func flatten(layers []*mat.Dense) [][]float64 {
	lists := make([][]float64, len(layers))
	for k, m := range layers {
		lists[k] = mat.DenseCopyOf(m).RawMatrix().Data
	}
	return lists
}

// solved reports whether the error is so small that the gradient is mostly rounding.
func solved(run *sim.Run, s sim.Snapshot) bool {
	rounding := resolution(run, 1e-9)
	return hasAnswers(run) && missed(run, s) < rounding*rounding
}

// angle returns the degrees between an update and the direction of steepest descent. It changes both lists.
func angle(update, gradient []float64) float64 {
	floats.Scale(1/floats.Norm(update, 2), update)
	floats.Scale(-1/floats.Norm(gradient, 2), gradient)
	// Unlike the arc cosine, this keeps its precision near 0°.
	apart := floats.Distance(update, gradient, 2)
	floats.Add(update, gradient)
	return 2 * math.Atan2(apart, floats.Norm(update, 2)) * 180 / math.Pi
}

// Angles follows, for each layer, the angle in degrees between the rule's update and steepest descent
// on the same items. Below 90° an update lowers their loss. A rule with noise or mini-batches is sampled
// once at each point. An angle is NaN where the update is zero, or the error is down to rounding.
func Angles(run *sim.Run) []Curve {
	return curves(run, layerNames(run), mostPoints, func(s sim.Snapshot) []float64 { return anglesIn(run, s) })
}

// AnglesAt is [Angles] at one epoch, with a value for each layer.
func AnglesAt(run *sim.Run, epoch int) []float64 { return anglesIn(run, snapshot(run, epoch)) }

func anglesIn(run *sim.Run, s sim.Snapshot) []float64 {
	gradient, done := flatten(run.GradientOn(s, s.Epoch)), solved(run, s)
	angles := make([]float64, len(gradient))
	for k, update := range updates(run, s, s.Epoch) {
		if angles[k] = angle(update, gradient[k]); done {
			angles[k] = math.NaN()
		}
	}
	return angles
}

// Angle is the first layer's angle to steepest descent, in degrees, averaged over the epochs in
// which the loss makes the middle 98% of its drop. If the loss did not fall, it is over the whole run.
func Angle(run *sim.Run) float64 {
	if diverged(run) || math.IsNaN(run.Loss[0]) {
		return math.NaN()
	}
	from, to, fell := learningStretch(run)
	if !fell {
		from, to = 0, len(run.Epochs)-1
	}
	const samples = 50
	var sum, count float64
	known := map[int]float64{}
	steps("Measuring", samples, func(i int) {
		s := snapshot(run, run.Epochs[from]+(run.Epochs[to]-run.Epochs[from])*(2*i+1)/(2*samples))
		if _, seen := known[s.Epoch]; !seen {
			known[s.Epoch] = anglesIn(run, s)[0]
		}
		if a := known[s.Epoch]; !math.IsNaN(a) {
			sum, count = sum+a, count+1
		}
	})
	return sum / count
}

// SignalToNoiseAt returns, for each layer, the norm of the mean update over the root of its summed variance,
// from a number of draws of the rule's noise and mini-batches at one epoch. It removes what noise adds to
// the norm of a sample's mean. A ratio near r needs well over 1/r² draws. It is +Inf for a rule with no noise.
func SignalToNoiseAt(run *sim.Run, epoch, draws int) []float64 {
	if draws < 2 {
		misuse("a signal-to-noise ratio needs at least 2 draws, not %d", draws)
	}
	s := snapshot(run, epoch)
	if !mayBeRandom(run, s) {
		draws = 2
	}
	tally := newTally(run, s)
	steps("Drawing updates", draws-1, func(i int) { tally.add(updates(run, s, i+1)) })
	return tally.ratios()
}

// SignalToNoise follows [SignalToNoiseAt] through the run, at up to 20 epochs with 100 draws each.
func SignalToNoise(run *sim.Run) []Curve {
	return curves(run, layerNames(run), 20,
		func(s sim.Snapshot) []float64 { return SignalToNoiseAt(run, s.Epoch, 100) })
}

// A tally holds each layer's mean update and summed squared deviations, by Welford's method.
type tally struct {
	n       float64
	means   [][]float64
	squares []float64
}

func newTally(run *sim.Run, s sim.Snapshot) *tally {
	return &tally{n: 1, means: updates(run, s, 0), squares: make([]float64, len(s.Weights))}
}

func (s *tally) add(layers [][]float64) {
	s.n++
	for k, update := range layers {
		for i, v := range update {
			deviation := v - s.means[k][i]
			s.means[k][i] += deviation / s.n
			s.squares[k] += deviation * (v - s.means[k][i])
		}
	}
}

func (s *tally) ratios() []float64 {
	ratios := make([]float64, len(s.means))
	for k, mean := range s.means {
		variance := s.squares[k] / (s.n - 1)
		ratios[k] = math.Sqrt(max(0, floats.Dot(mean, mean)-variance/s.n) / variance)
	}
	return ratios
}
