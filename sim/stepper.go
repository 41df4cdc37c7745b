package sim

import (
	"context"
	"fmt"

	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/plan"
)

// A stepper takes a network through the epochs of one phase.
type stepper struct {
	ctx      context.Context
	progress func(epochs int64)
	epoch    int // how many are done
	net      *learner.Learner
	feeder   *feeder // nil if each update sees all items
}

// begin compiles a phase of s, from the given values. The function extend adds what is to be observed.
func (t *stepper) begin(s *Setup, stage int, values learner.Values, cores int, extend func(*plan.Spec)) (err error) {
	m, data := s.models[stage], s.stages()[stage].Data
	constants := s.settings().Values()
	if t.feeder = nil; m.Task.Items < data.Len() {
		t.feeder = newFeeder(data, m.Task.Items, s.options)
	} else {
		s.addItems(constants, stage, nil)
	}
	t.net, err = learner.New(learner.Config{
		Model: m, Constants: constants, Start: values, Extend: extend, Zeros: data.X.Zeros(),
		Ahead: ceilDiv(data.Len(), m.Task.Items), Seed: s.options.Seed, Cores: cores, Float32: s.options.Float32,
	})
	if err != nil {
		return fmt.Errorf("sim: %w", err)
	}
	return nil
}

// steady reports whether updates need nothing new.
func (t *stepper) steady() bool { return t.feeder == nil && t.net.Steady() }

// prepare gives the network all that it needs for one of the epoch's updates.
func (t *stepper) prepare(update int) error {
	if t.steady() {
		return nil
	}
	if update == 0 {
		t.net.Begin(t.epoch)
		if t.feeder != nil {
			t.feeder.begin(t.epoch)
		}
	}
	if t.feeder != nil {
		if err := t.feeder.show(t.ctx, t.net, update); err != nil {
			return err
		}
	}
	return t.net.Prepare()
}

// advance completes the given number of epochs, the first of which observe has begun.
func (t *stepper) advance(epochs int) error {
	if t.steady() {
		const stretch = 1000 // between reports of progress
		t.progress(1)
		for left := epochs - 1; left > 0; left -= stretch {
			if err := t.net.Step(t.ctx, min(left, stretch)); err != nil {
				return err
			}
			t.progress(int64(min(left, stretch)))
		}
		t.epoch += epochs
		return nil
	}
	for i := range epochs {
		if i > 0 {
			if err := t.update(0); err != nil {
				return err
			}
		}
		if err := t.finishEpoch(); err != nil {
			return err
		}
		t.epoch++
		t.progress(1)
	}
	return nil
}

// update makes one of the epoch's updates.
func (t *stepper) update(n int) error {
	if err := t.prepare(n); err != nil {
		return err
	}
	return t.net.Step(t.ctx, 1)
}

// finishEpoch makes the updates that follow an epoch's first.
func (t *stepper) finishEpoch() error {
	if t.feeder == nil {
		return nil
	}
	if t.net.Prepared() && t.net.Window == nil {
		gather := func(n int) { t.feeder.gather(t.net, n+1) }
		return t.net.StepThrough(t.ctx, t.feeder.updates()-1, gather)
	}
	for n := 0; ; n++ {
		if last, err := t.feeder.done(t.ctx, t.net, n); last || err != nil {
			return err
		}
		if err := t.update(n + 1); err != nil {
			return err
		}
	}
}
