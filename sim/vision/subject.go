package vision

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
)

// A subject does the task and learns from it.
type subject interface {
	// begin starts a stage.
	begin(reference stimulus) error
	// answer returns the log odds that targets[0] is clockwise. The others are the next to come.
	answer(targets []stimulus) (float64, error)
	// learn follows answer. The step's Scale is the derivative of the loss by that answer.
	learn(step f32.Step, clockwise bool) error
	// readout returns the present weights over the view. Later learning may change them.
	readout() []float32
}

// senses turn stimuli into features.
type senses interface {
	begin(reference stimulus) error
	// compare sets d to the features of targets[0] less those of the reference.
	compare(d []float32, targets []stimulus) error
}

// frozen senses keep the reference's features, and look at several targets at once.
type frozen struct {
	eye
	view      view
	reference []float32
	shown     []stimulus
}

func (f *frozen) begin(reference stimulus) error {
	f.show(reference)
	f.read(f.reference)
	f.shown = f.shown[:0]
	return nil
}

func (f *frozen) compare(d []float32, targets []stimulus) error {
	if !slices.Contains(f.shown, targets[0]) {
		f.shown = append(f.shown[:0], targets...)
		f.show(f.shown...)
	}
	f.subtract(d, f.view, slices.Index(f.shown, targets[0]), func(s span) []float32 { return s.of(f.reference) })
	return nil
}

// plastic senses see the target as image 0 and the reference as image 1, and learn.
type plastic struct {
	eye
	view view
}

func (p *plastic) begin(reference stimulus) error {
	p.Rest()
	reference.draw(p.Image(1))
	return nil
}

func (p *plastic) compare(d []float32, targets []stimulus) error {
	targets[0].draw(p.Image(0))
	p.Forward(2)
	p.subtract(d, p.view, 0, func(s span) []float32 { return p.span(s, 1) })
	return nil
}

// learn passes back the gradient of the answer, not of the loss, which may be small enough to turn subnormal on its way.
func (p *plastic) learn(w []float32, step f32.Step) {
	p.Backward(func(layer, image int, g []float32) {
		sign := float32(1 - 2*image)
		t := slices.IndexFunc(p.taps, func(s span) bool { return s.layer == layer })
		if t >= 0 && p.view == nil {
			f32.Combine(g, sign, p.taps[t].of(w), 0, p.taps[t].of(w))
			return
		}
		if clear(g); t >= 0 {
			for i, hi := p.view.within(p.taps[t]); i < hi; i++ {
				g[p.view[i]-p.taps[t].lo] = sign * w[i]
			}
		}
	}, step)
}

// A reader is a subject that holds its readout as a vector of weights.
type reader struct {
	senses
	team           *convnet.Team
	w, velocity, d []float32
	sums           []float64
}

func newReader(s senses, w []float32, team *convnet.Team) *reader {
	return &reader{senses: s, team: team, w: w, velocity: make([]float32, len(w)), d: make([]float32, len(w)), sums: make([]float64, len(w)/pieceSize+1)}
}

func (r *reader) begin(reference stimulus) error {
	clear(r.velocity)
	return r.senses.begin(reference)
}

func (r *reader) answer(targets []stimulus) (float64, error) {
	if err := r.compare(r.d, targets); err != nil {
		return math.NaN(), err
	}
	inPieces(r.team, len(r.w), func(lo, hi int) { r.sums[lo/pieceSize] = f32.Dot(r.w[lo:hi], r.d[lo:hi]) })
	return floats.Sum(r.sums), nil
}

func (r *reader) trainSenses(step f32.Step) {
	if p, ok := r.senses.(*plastic); ok {
		p.learn(r.w, step)
	}
}

func (r *reader) learn(step f32.Step, _ bool) error {
	r.trainSenses(step)
	inPieces(r.team, len(r.w), func(lo, hi int) { step.Descend(r.w[lo:hi], r.velocity[lo:hi], r.d[lo:hi]) })
	return nil
}

func (r *reader) readout() []float32 { return r.w }
