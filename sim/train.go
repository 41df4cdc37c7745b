package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
	"rulelab/sim/rule"
	"rulelab/sim/work"
)

// Train trains one network on ds by the rule r. A large one uses all cores.
// A run that diverges is a result, not an error: see [Run.Diverged].
// If it is interrupted, it returns the run up to its last record along with the error, and [Last] returns that again.
func Train(ds *dataset.Set, r *rule.Rule, o Options) (*Run, error) {
	s, err := Prepare(ds, r, o)
	if err != nil {
		return nil, err
	}
	return keep(s.trainAsTask(o.Context))
}

var interrupted atomic.Pointer[Run]

// Last returns the run that Train or Continue last left unfinished.
func Last() (*Run, error) {
	if run := interrupted.Load(); run != nil {
		return run, nil
	}
	return nil, errors.New("sim: no run has been interrupted")
}

// keep holds an unfinished run for [Last].
func keep(run *Run, err error) (*Run, error) {
	if run != nil && err != nil {
		interrupted.Store(run)
	}
	return run, err
}

func (s *Setup) trainAsTask(ctx context.Context) (*Run, error) {
	task := work.Start(ctx, "Training "+s.Rule(), int64(s.end-s.firstEpoch))
	defer task.End()
	return s.train(task.Context(), runtime.GOMAXPROCS(0), task.Add, nil, s.firstEpoch)
}

// Train trains the network on one core, and reports no progress. The numbers are those of the function [Train].
func (s *Setup) Train(ctx context.Context) (*Run, error) {
	if err := s.checkTrainable(); err != nil {
		return nil, err
	}
	run, err := s.train(ctx, 1, func(int64) {}, nil, s.firstEpoch)
	if err != nil {
		return nil, err
	}
	return run, nil
}

// firstValues returns the weights, biases and states with which training begins.
func (s *Setup) firstValues() (learner.Values, error) {
	if len(s.resumed) > 0 {
		return s.resumed, nil
	}
	m, seed, inputs := s.model(), s.options.Seed, s.settings().Values()
	inputs[model.InputTime] = learner.Scalar(0)
	for i, w := range s.options.Start {
		inputs[m.Of(model.Weight)[i].Input()] = w
	}
	values, err := learner.FirstValues(m, inputs, seed, func(values learner.Values) {
		picked := s.pick(0, learner.NewStream(seed, learner.ItemOrder, 0))
		if s.options.InOrder {
			picked = items.InOrder(m.Task.Items)
		}
		s.addItems(values, 0, picked)
	})
	if err != nil {
		return nil, fmt.Errorf("rule %q: %w", s.Rule(), err)
	}
	return values, nil
}

// A trainer is a run in progress.
type trainer struct {
	*Setup
	stepper
	recorder *recorder
	cores    int
	// good is the network when it was last seen to be finite, after goodEpoch epochs of the present phase.
	good      *plan.State
	goodEpoch int
}

// train goes from the given values at the epoch from, or from the first values if they are nil, to the end.
// After a cancel it returns the run so far, if that has a record, along with the cause.
func (s *Setup) train(
	ctx context.Context, cores int, progress func(int64), values learner.Values, from int,
) (*Run, error) {
	t := &trainer{Setup: s, stepper: stepper{ctx: ctx, progress: progress, epoch: from}, cores: cores}
	err := t.await(ctx, func() (err error) {
		if values == nil {
			values, err = s.firstValues()
		}
		if err == nil {
			t.recorder, err = newRecorder(s, values, from, cores)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for done := false; !done; done = t.epoch == s.end || t.recorder.run.Diverged {
		if values, err = t.trainPhase(values); err != nil {
			return t.salvage(err)
		}
	}
	return t.recorder.finish(values), nil
}

// await does what cannot be interrupted, such as finding modes or compiling. That takes seconds for large data.
func (s *Setup) await(ctx context.Context, job func() error) error {
	if s.small() {
		return job()
	}
	return work.Await(ctx, job)
}

// small reports whether s is ready to train within milliseconds.
func (s *Setup) small() bool {
	const side, nodes = 128, 500
	large := func(n graph.Node) bool { return n.Rows > side || n.Cols > side }
	for _, m := range s.models {
		if len(m.Graph.Nodes) > nodes || slices.ContainsFunc(m.Graph.Nodes, large) {
			return false
		}
	}
	return !slices.ContainsFunc(s.sets(), func(data *items.Set) bool { return data.Len() > side })
}

// trainPhase goes from one record to the next, through a phase, and returns the network at its end.
func (t *trainer) trainPhase(values learner.Values) (learner.Values, error) {
	stage, end := t.stageAt(t.epoch)
	t.good = nil
	compile := func() error { return t.begin(t.Setup, stage, values, t.cores, t.recorder.watch(stage)) }
	if err := t.await(t.ctx, compile); err != nil {
		return nil, err
	}
	var here *plan.State
	for {
		here = t.net.Save(here)
		ok, err := t.observe(here)
		if err != nil {
			return nil, err
		}
		if !ok {
			return t.findDivergence()
		}
		here, t.good, t.goodEpoch = t.good, here, t.epoch
		if last := t.epoch == t.end; last || t.epoch < end && t.recorder.due(t.epoch) {
			t.recorder.record(t.net, t.epoch, t.good, last)
		}
		if t.epoch == end {
			return t.leave(), nil
		}
		if err := t.advance(min(t.options.Every-t.epoch%t.options.Every, end-t.epoch)); err != nil {
			return nil, err
		}
	}
}

// observe makes the first update of an epoch, and reports whether the network, as saved before it, was finite.
func (t *trainer) observe(saved *plan.State) (bool, error) {
	if err := t.prepare(0); err != nil {
		return false, err
	}
	if err := t.net.Observe(t.ctx); err != nil {
		return false, err
	}
	return t.recorder.read(t.ctx, t.net, saved)
}

// leave ends a phase with the network that was last seen to be finite.
func (t *trainer) leave() learner.Values {
	t.recorder.run.Unsettled += t.net.Unsettled()
	t.net.Restore(t.good)
	return t.net.Values()
}

// findDivergence goes again from the last network seen to be finite, an epoch
// at a time. It records the last finite one, and returns it.
func (t *trainer) findDivergence() (learner.Values, error) {
	if t.good == nil {
		message := "sim: the loss at the first weights is not a finite number; " +
			"they may be too large, or the network may divide by zero, take the log of zero, or blow up as it settles"
		if t.options.Float32 {
			message += float32Range
		}
		return nil, errors.New(message)
	}
	seenAt := t.epoch
	t.net.Restore(t.good)
	for t.epoch = t.goodEpoch; t.epoch < seenAt; {
		here := t.net.Save(nil)
		ok, err := t.observe(here)
		if err == nil && ok {
			t.good, t.goodEpoch = here, t.epoch
			err = t.advance(1)
		}
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}
	}
	t.recorder.run.Diverged, t.recorder.run.DivergedAt = true, t.goodEpoch+1
	return t.stopAtGood()
}

// stopAtGood ends the records with the network that was last seen to be finite, and returns it.
func (t *trainer) stopAtGood() (learner.Values, error) {
	if t.epoch = t.goodEpoch; !t.recorder.has(t.epoch) {
		t.net.Restore(t.good)
		if _, err := t.observe(t.good); err != nil {
			return nil, err
		}
	}
	t.recorder.record(t.net, t.epoch, t.good, true)
	return t.leave(), nil
}

// salvage returns what there is of a run that was cancelled, with the cause.
func (t *trainer) salvage(cause error) (*Run, error) {
	if t.ctx.Err() == nil || t.good == nil {
		return nil, cause
	}
	t.ctx = context.WithoutCancel(t.ctx)
	values, err := t.stopAtGood()
	if err != nil {
		return nil, cause
	}
	short := *t.Setup
	short.end = t.epoch
	run := t.recorder.finish(values)
	run.Setup, run.Interrupted = &short, true
	return run, cause
}
