package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
	"rulelab/sim/work"
)

// The same seed gives the same numbers, so what a run did not keep can be had by going through its epochs again.

// At returns a copy of the network after exactly that many epochs, or at the nearer end of the run if they lie outside
// it. Between snapshots it trains on from the one before. It panics if the rule cannot train again, or on an interrupt.
func (r *Run) At(epoch int) Snapshot {
	r.mustBeWhole()
	if epoch = max(epoch, r.Epochs[0]); epoch >= r.last().Epoch {
		return r.Last()
	}
	i, kept := slices.BinarySearchFunc(r.Snapshots, epoch, func(s Snapshot, epoch int) int { return s.Epoch - epoch })
	if kept {
		return r.Snapshots[i].Copy()
	}
	values, from := r.private.first, r.Epochs[0]
	if i > 0 {
		values, from = r.Setup.values(r.Snapshots[i-1]), r.Snapshots[i-1].Epoch
	}
	if s := r.Setup; values == nil && epoch >= s.firstEpoch {
		values, from = s.resumed, s.firstEpoch
	}
	values, err := r.retrain(values, from, epoch, nil, (*stepper).skip)
	if err != nil {
		panic(fmt.Errorf("the weights at epoch %d were not kept: %w", epoch, err))
	}
	snapshot := r.Setup.snapshot(values).Copy()
	snapshot.Epoch = epoch
	return snapshot
}

var errNoBeginning = errors.New("sim: the run continues another and has no snapshots, so its beginning is not known")

// retrain takes values from one epoch to another. For each phase it compiles what watch adds, if that is not nil, and
// calls through.
func (r *Run) retrain(
	values learner.Values, from, to int,
	watch func(*model.Model, *plan.Spec), through func(t *stepper, epochs int) error,
) (learner.Values, error) {
	if values == nil {
		return nil, errNoBeginning
	}
	task := work.Start(context.Background(), "Training "+r.Rule+" again", int64(to-from))
	defer task.End()
	t := &stepper{ctx: task.Context(), progress: task.Add, epoch: from}
	for t.epoch < to {
		s := r.Setup.at(t.epoch)
		if err := s.checkRepeatable(); err != nil {
			return nil, err
		}
		stage, end := s.stageAt(t.epoch)
		extend := func(spec *plan.Spec) {
			s.watchPeak(spec, stage) // so that the update is compiled as it was
			if watch != nil {
				watch(s.models[stage], spec)
			}
		}
		if err := t.begin(s, stage, values, runtime.GOMAXPROCS(0), extend); err != nil {
			return nil, err
		}
		if err := through(t, min(end, to)-t.epoch); err != nil {
			return nil, err
		}
		values = t.net.Values()
	}
	return values, nil
}

// skip trains for some epochs without observing.
func (t *stepper) skip(epochs int) error {
	if err := t.update(0); err != nil {
		return err
	}
	return t.advance(epochs)
}

// replay goes through the whole run again, measuring it as s does.
func (r *Run) replay(s *Setup) (*Run, error) {
	values, from, to := r.private.first, r.Epochs[0], r.last().Epoch
	if values == nil {
		return nil, errNoBeginning
	}
	task := work.Start(context.Background(), "Training "+r.Rule+" again", int64(to-from))
	defer task.End()
	var whole *Run
	for whole == nil || from < to && !whole.Diverged {
		stretch := *r.Setup.at(from)
		if err := stretch.checkRepeatable(); err != nil {
			return nil, err
		}
		stretch.phases, stretch.data, stretch.test, stretch.modes = stretch.stages(), s.data, s.test, s.modes
		stretch.end = min(stretch.end, to)
		next, err := stretch.train(task.Context(), runtime.GOMAXPROCS(0), task.Add, values, from)
		if err != nil {
			return nil, err
		}
		if whole != nil {
			next.prepend(whole)
		}
		whole, values, from = next, s.values(next.last()), next.last().Epoch
	}
	return whole, nil
}
