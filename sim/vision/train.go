package vision

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"rulelab/sim/internal/f32"
	"rulelab/sim/internal/finite"
)

// decisionNoise is the standard deviation of what is added to p before it is compared with one half.
const decisionNoise = 0.3

// Training has blown up once an answer's log odds pass maxOddsPerStep for each step so far, or a convolution has
// moved by maxGrowth times its first norm. The first lets the steady growth of a Hebbian readout pass,
// and the second catches a network that is thrown so far that all its units fall silent.
const (
	maxOddsPerStep = 1e4
	maxGrowth      = 10
)

// A session is one learner's training.
type session struct {
	*Learner
	job      job
	learning readout
}

// A trialPlan is what chance decides of a trial. It is the same whatever the learner does.
type trialPlan struct {
	angle, decisionNoise float64
	positive             bool
	seed                 uint64
}

func (l *Learner) planTrials(stage int) []trialPlan {
	s, rng := l.Curriculum.Stages[stage], stream(l.Options.Seed, forTrials, uint64(stage))
	plans := make([]trialPlan, s.Steps*l.Options.Batch)
	for i := range plans {
		plans[i] = trialPlan{s.draw(rng), decisionNoise * rng.NormFloat64(), rng.IntN(2) == 0, rng.Uint64()}
	}
	return plans
}

// stimulus returns the trained patch at a difference, with the noise that a random number picks.
func (l *Learner) stimulus(difference float64, random uint64) stimulus {
	o := &l.Options
	if o.Pool != nil {
		return o.Pool.stimulus(poolKey{o.Task, o.Stimulus.patch(), difference}, int(random%uint64(o.Pool.size)))
	}
	return stimulus{patch: o.Stimulus.patch(), difference: difference, seed: random}
}

// reference returns the one reference of a stage, unless the options ask for fresh ones.
func (l *Learner) reference(stage int) stimulus {
	return l.stimulus(0, stream(l.Options.Seed, forReference, uint64(stage)).Uint64())
}

func (l *Learner) pair(plan trialPlan, reference stimulus) pair {
	difference := signed(plan.angle, plan.positive)
	if l.Options.freshReferences() {
		return l.Options.freshPair(reference.patch, difference, plan.seed, false)
	}
	return pair{l.stimulus(difference, plan.seed), reference}
}

func signed(x float64, positive bool) float64 {
	if positive {
		return x
	}
	return -x
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// crossEntropy is the loss at the given log odds of the right answer.
func crossEntropy(margin float64) float64 {
	return max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin)))
}

// blewUp reports whether an answer is beyond what the steps so far could soundly give.
func (l *Learner) blewUp(odds float64) bool {
	return !(math.Abs(odds) <= maxOddsPerStep*float64(max(len(l.Loss), 1)))
}

// train takes an untrained learner through its curriculum.
func (l *Learner) train(j job) error {
	s := &session{l, j, l.newReadout(j)}
	start := s.start()
	s.recordChange(start, start)
	for stage := range s.Curriculum.Stages {
		if err := s.trainStage(stage, start); err != nil || s.Diverged {
			return err
		}
		s.StageEnds = append(s.StageEnds, len(s.Loss))
		s.readouts = append(s.readouts, slices.Clone(s.learning.weights()))
	}
	s.Angle = cmp.Or(s.plannedAngle(), s.Trials[len(s.Trials)-1].Angle)
	return nil
}

func (s *session) trainStage(stage int, start []float32) error {
	s.learning.clearMomentum()
	plans, reference, batch := s.planTrials(stage), s.reference(stage), s.Options.Batch
	var loss float64
	for i := range plans {
		trials, err := s.upcoming(stage, plans[i:], reference)
		if err == nil {
			err = s.trial(stage, plans[i], trials)
		}
		if err != nil || s.Diverged {
			return err
		}
		loss += s.Trials[len(s.Trials)-1].Loss
		if (i+1)%batch != 0 {
			continue
		}
		s.Loss, loss = append(s.Loss, loss/float64(batch)), 0
		// A gramReadout is costly to write out, so it is recorded at the ends of stages alone.
		if i == len(plans)-1 || len(s.Loss)%s.Options.Every == 0 && !s.usesGram() {
			s.recordChange(start, s.learning.weights())
		}
		if s.Diverged {
			return nil
		}
	}
	return nil
}

// upcoming returns the images of the first plan, and of those that can be run along with it.
// If the stage is adaptive, it first fills in that plan's angle.
func (s *session) upcoming(stage int, plans []trialPlan, reference stimulus) (trials []pair, err error) {
	if err := s.job.err(); err != nil {
		return nil, err
	}
	count := 1
	if s.Curriculum.Stages[stage].Next != nil {
		err = s.job.alone(func() (err error) {
			plans[0].angle, err = s.chooseAngle(stage, s.Trials)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("the curriculum %q, at trial %d: %w", s.Curriculum.Name, len(s.Trials)+1, err)
		}
	} else if s.Options.Frozen && !s.Pooled {
		count = min(imagesPerPass, len(plans))
	}
	for _, plan := range plans[:count] {
		trials = append(trials, s.pair(plan, reference))
	}
	return trials, nil
}

// trial answers the first of the trials, and learns from it.
func (s *session) trial(stage int, plan trialPlan, trials []pair) error {
	odds, err := s.learning.answer(trials)
	if err != nil {
		return err
	}
	if s.blewUp(odds) {
		s.Diverged = true
		return nil
	}
	o, margin := &s.Options, signed(odds, plan.positive)
	place := len(s.Trials) % o.Batch
	s.Trials = append(s.Trials, Trial{
		Stage: stage, Angle: plan.angle, Clockwise: plan.positive,
		P: sigmoid(odds), Loss: crossEntropy(margin), Correct: sigmoid(margin)+plan.decisionNoise > 0.5,
	})

	// A batch's gradients add up in the velocity, which decays at its first trial and moves the weights at its last.
	step := f32.Step{Momentum: 1}
	if margin < 50 { // Beyond that the error is under 1e-21, and its products would be subnormal.
		step.Scale = float32(signed(-sigmoid(-margin), plan.positive) / float64(o.Batch))
	}
	if place == 0 {
		step.Momentum = float32(o.momentum())
	}
	if place == o.Batch-1 {
		step.Rate = float32(o.Rate)
	}
	if !s.usesGram() {
		s.job.add(1)
	}
	return s.learning.learn(lesson{plan.positive, sigmoid(odds), step})
}

// recordChange adds a point to each layer's Change, unless the weights have blown up.
func (s *session) recordChange(start, now []float32) {
	var points []Change
	measure := func(name string, skip bool, start, now []float32) {
		var moved, before, after float64
		for i, w := range now {
			a, b := float64(start[i]), float64(w)
			moved, before, after = moved+(b-a)*(b-a), before+a*a, after+b*b
		}
		moved, before, after = math.Sqrt(moved), math.Sqrt(before), math.Sqrt(after)
		if !finite.Is(moved) || !skip && moved > maxGrowth*before {
			s.Diverged = true
		}
		points = append(points, Change{name, skip, []int{len(s.Loss)}, []float64{moved}, []float64{after - before}})
	}
	for _, tap := range s.subset.Taps {
		if lo, hi := s.subset.Within(tap); lo < hi {
			measure(tap.Name, true, start[lo:hi], now[lo:hi])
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
		c.Steps = append(c.Steps, p.Steps...)
		c.Distance = append(c.Distance, p.Distance...)
		c.Growth = append(c.Growth, p.Growth...)
	}
}
