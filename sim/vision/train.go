package vision

import (
	"fmt"
	"math"
	"slices"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
	"rulelab/sim/work"
)

// decisionNoise is the standard deviation of what is added to p before it is compared with one half.
const decisionNoise = 0.3

// A session is one learner's training.
type session struct {
	*Learner
	*study
	subject subject
}

// start returns the readout's first weights, over the view.
func (l *Learner) start() []float32 {
	w := l.view.vector(l.net.units)
	if l.Options.RandomStart {
		rng, n := stream(l.Options.Seed, forStart, 0), l.view.size(l.net.units)
		for i := range n {
			w[i] = float32((2*rng.Float64() - 1) / math.Sqrt(float64(n)))
		}
	}
	return w
}

// inPool reports whether training needs only the inner products of pooled features.
func (l *Learner) inPool() bool {
	return l.Pooled && l.view == nil && l.rule == nil && !l.Options.RandomStart
}

func (s *study) newSubject(l *Learner, team *convnet.Team) subject {
	task := s.task
	if l.inPool() {
		return &mixer{pool: l.Options.Pool, task: task, team: team, w: l.start()}
	}
	r := newReader(l.newSenses(task, team), l.start(), team)
	if l.rule != nil {
		return newFollower(task.Context(), &s.user, l, r)
	}
	return r
}

func (l *Learner) newSenses(task *work.Task, team *convnet.Team) senses {
	switch {
	case l.Pooled:
		return &pooled{pool: l.Options.Pool, task: task, team: team, view: l.view}
	case l.Options.Frozen:
		return &frozen{eye: l.net.stillEye(l.model, team), view: l.view, reference: make([]float32, l.net.units)}
	}
	l.model = l.model.Clone()
	return &plastic{l.net.newEye(l.model, convnet.Config{Input: grey, Images: 2, Learn: true}, team), l.view}
}

// stimulus returns the trained patch, turned by angle, with the noise that a random number picks.
func (l *Learner) stimulus(angle float64, random uint64) stimulus {
	g := l.Options.Stimulus.Rotated(angle)
	if pool := l.Options.Pool; pool != nil {
		return pool.stimulus(g, int(random%uint64(pool.size)))
	}
	return stimulus{Gabor: g, noise: random}
}

func (l *Learner) reference(stage int) stimulus {
	return l.stimulus(0, stream(l.Options.Seed, forReference, uint64(stage)).Uint64())
}

// A lot is what chance decides of a trial. It is the same whatever the learner does.
type lot struct {
	angle, decision float64
	clockwise       bool
	noise           uint64
}

func (l *Learner) lots(stage int) []lot {
	s, rng := l.Curriculum.Stages[stage], stream(l.Options.Seed, forTrials, uint64(stage))
	lots := make([]lot, s.Steps*l.Options.Batch)
	for i := range lots {
		lots[i] = lot{s.draw(rng), decisionNoise * rng.NormFloat64(), rng.IntN(2) == 0, rng.Uint64()}
	}
	return lots
}

func (l *Learner) target(d lot) stimulus { return l.stimulus(signed(d.angle, d.clockwise), d.noise) }

func signed(x float64, clockwise bool) float64 {
	if clockwise {
		return x
	}
	return -x
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// crossEntropy is the loss at the given log odds of the right answer.
func crossEntropy(margin float64) float64 {
	return max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
}

func (s *session) trainStages() error {
	start := s.start()
	s.recordChange(start, start)
	for stage := range s.Curriculum.Stages {
		if err := s.trainStage(stage, start); err != nil || s.Diverged {
			return err
		}
		s.StageEnds = append(s.StageEnds, len(s.Loss))
		s.readouts = append(s.readouts, slices.Clone(s.subject.readout()))
	}
	s.Angle = s.Options.TestAngle
	if last := s.Curriculum.Stages[len(s.Curriculum.Stages)-1]; s.Angle == 0 && last.Next == nil {
		s.Angle = slices.Min(last.Angles)
	} else if s.Angle == 0 {
		s.Angle = s.Trials[len(s.Trials)-1].Angle
	}
	return nil
}

func (s *session) trainStage(stage int, start []float32) error {
	if err := s.subject.begin(s.reference(stage)); err != nil {
		return err
	}
	lots, batch := s.lots(stage), s.Options.Batch
	var loss float64
	for i := range lots {
		if err := s.trial(stage, lots[i:], i%batch); err != nil || s.Diverged {
			return err
		}
		if loss += s.Trials[len(s.Trials)-1].Loss; (i+1)%batch != 0 {
			continue
		}
		s.Loss, loss = append(s.Loss, loss/float64(batch)), 0
		// A mixer's readout is costly to write out, so it is recorded at the ends of stages alone.
		if i == len(lots)-1 || len(s.Loss)%s.Options.Every == 0 && !s.inPool() {
			s.recordChange(start, s.subject.readout())
		}
	}
	return nil
}

// trial does the first of the lots, which has the given place in its batch.
func (s *session) trial(stage int, lots []lot, place int) (err error) {
	if err := s.task.Err(); err != nil {
		return err
	}
	if next := s.Curriculum.Stages[stage].Next; next != nil {
		lots = lots[:1]
		if lots[0].angle, err = s.choose(next, s.Trials); err != nil {
			return fmt.Errorf("vision: the curriculum %q, at trial %d: %w", s.Curriculum.Name, len(s.Trials)+1, err)
		}
	}
	ahead := 1
	if s.Options.Frozen && s.Options.Pool == nil {
		ahead = min(glance, len(lots))
	}
	targets := make([]stimulus, ahead)
	for i := range targets {
		targets[i] = s.target(lots[i])
	}
	odds, err := s.subject.answer(targets)
	if err != nil {
		return err
	}
	if !finite(odds) {
		s.Diverged = true
		return nil
	}
	d := lots[0]
	margin := signed(odds, d.clockwise)
	s.Trials = append(s.Trials, Trial{stage, d.angle, d.clockwise, sigmoid(odds), crossEntropy(margin), sigmoid(margin)+d.decision > 0.5})

	// A batch's gradients add up in the velocity, which decays at its first trial and moves the weights at its last.
	o := s.Options
	step := f32.Step{Momentum: 1}
	if margin < 50 { // Beyond that the error is under 1e-21, and its products would be subnormal.
		step.Scale = float32(signed(-sigmoid(-margin), d.clockwise) / float64(o.Batch))
	}
	if place == 0 {
		step.Momentum = float32(max(o.Momentum, 0))
	}
	if place == o.Batch-1 {
		step.Rate = float32(o.Rate)
	}
	if !s.inPool() {
		s.task.Add(1)
	}
	return s.subject.learn(step, d.clockwise)
}

// recordChange adds a point to each layer's Change, unless the weights are no longer finite.
func (s *session) recordChange(start, now []float32) {
	var points []Change
	measure := func(name string, skip bool, start, now []float32) {
		var moved, before, after float64
		for i, w := range now {
			a, b := float64(start[i]), float64(w)
			moved, before, after = moved+(b-a)*(b-a), before+a*a, after+b*b
		}
		s.Diverged = s.Diverged || !finite(moved)
		points = append(points, Change{name, skip, []int{len(s.Loss)}, []float64{math.Sqrt(moved)}, []float64{math.Sqrt(after) - math.Sqrt(before)}})
	}
	for _, tap := range s.net.taps {
		if lo, hi := s.view.within(tap); lo < hi {
			measure(tap.name, true, start[lo:hi], now[lo:hi])
		}
	}
	for i, l := range s.model.Layers {
		if l.Name != "" && !s.Options.Frozen {
			measure(l.Label(), false, s.net.model.Params[i].Weights, s.model.Params[i].Weights)
		}
	}
	if s.Changes == nil {
		s.Changes = points
		return
	}
	for i := 0; i < len(points) && !s.Diverged; i++ {
		c, p := &s.Changes[i], points[i]
		c.Steps, c.Distance, c.Growth = append(c.Steps, p.Steps...), append(c.Distance, p.Distance...), append(c.Growth, p.Growth...)
	}
}
