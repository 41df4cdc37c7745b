package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/meter"
	"rulelab/sim/work"
)

// On returns the run as measured on other items, for any metric or figure. Their inputs and features are matched by
// name. A long run that kept fewer snapshots than records then has records at its snapshots alone. It panics if the
// items do not fit.
func (r *Run) On(ds *dataset.Set) *Run {
	on, err := r.on(ds)
	if err != nil {
		panic(err)
	}
	return on
}

func (r *Run) on(ds *dataset.Set) (*Run, error) {
	if err := r.checkTrained(); err != nil {
		return nil, err
	}
	data, err := holdLike(ds, r.Setup.Data())
	if err == nil {
		err = checkTargets(data, r.Setup.options.Output)
	}
	if err != nil {
		return nil, fmt.Errorf("sim: the run cannot be measured on these items: %w", err)
	}
	s := *r.Setup
	s.phases, s.data, s.test, s.modes = s.stages(), data, nil, newModes(data)
	const quick = 0.2 // seconds
	return r.remeasure(&s, s.seconds() < quick && r.private.first != nil && s.checkRepeatable() == nil)
}

// WithModes returns the run with Modes and Strengths, however long those take to find. A run that kept
// fewer snapshots than records is trained again for them.
func (r *Run) WithModes() (*Run, error) {
	if r.Setup == nil || r.Setup.hasModes() {
		return r, r.Check()
	}
	if err := r.Check(); err != nil {
		return nil, err
	}
	s, err := r.Setup.WithModes()
	if err != nil {
		return nil, err
	}
	return r.remeasure(s, true)
}

func (r *Run) checkTrained() error {
	if err := r.Check(); err != nil {
		return err
	}
	if r.Setup == nil {
		return errNotTrained
	}
	return nil
}

// remeasure returns the run with the records that s would take: from its snapshots, unless those miss some and it may
// be replayed.
func (r *Run) remeasure(s *Setup, mayReplay bool) (run *Run, err error) {
	if mayReplay && len(r.Snapshots) < len(r.Epochs) {
		run, err = r.replay(s)
	} else {
		run, err = r.measureSnapshots(s)
	}
	if err != nil {
		return nil, err
	}
	run.Setup, run.Options, run.Version, run.Interrupted = s, s.Options(), r.Version, r.Interrupted
	run.Diverged, run.DivergedAt, run.Unsettled = r.Diverged, r.DivergedAt, max(run.Unsettled, r.Unsettled)
	return run, nil
}

func (r *Run) measureSnapshots(s *Setup) (*Run, error) {
	snapshots := r.Snapshots
	if len(snapshots) == 0 {
		if first := r.private.first; first != nil && len(r.Epochs) > 1 {
			snapshots = []Snapshot{s.snapshot(first)}
			snapshots[0].Epoch = r.Epochs[0]
		}
		snapshots = append(snapshots, r.last())
	}
	task := work.Start(context.Background(), "Measuring", int64(len(snapshots)))
	defer task.End()
	var recorder *recorder
	err := s.await(task.Context(), func() (err error) {
		recorder, err = newRecorder(s, r.private.first, r.Epochs[0], runtime.GOMAXPROCS(0))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		for _, g := range recorder.gauges {
			if err := g.measure(task.Context(), meter.View(s.values(snapshot))); err != nil {
				return nil, err
			}
		}
		recorder.appendReadings(snapshot.Epoch)
		recorder.run.copyUpdate(r, snapshot.Epoch)
		task.Add(1)
	}
	for _, snapshot := range r.Snapshots {
		recorder.run.Snapshots = append(recorder.run.Snapshots, snapshot.Copy())
	}
	return recorder.finish(s.values(r.last())), nil
}

// copyUpdate completes a record with what another run of the same training recorded of that epoch's update.
func (r *Run) copyUpdate(from *Run, epoch int) {
	at, _ := slices.BinarySearch(from.Epochs, epoch)
	r.UpdateNorm = append(r.UpdateNorm, from.UpdateNorm[at])
	for i := range r.Terms {
		r.Terms[i].Norm = append(r.Terms[i].Norm, from.Terms[i].Norm[at])
	}
	for _, record := range r.Setup.model().RuleRecords {
		r.appendRecord(record.Name, from.Records[from.findRecord(record.Name)].Values[at])
	}
}

// Lesion returns the run's last network with the changes that edit makes to a copy of its weights, biases and states.
// The result has one record, of that network, and can be measured or continued. It leaves r as it is.
func (r *Run) Lesion(edit func(s Snapshot)) (*Run, error) {
	if err := r.checkTrained(); err != nil {
		return nil, err
	}
	if err := r.Setup.checkTrainable(); err != nil {
		return nil, err
	}
	if r.Diverged || edit == nil {
		return nil, errors.New("sim: a lesion needs a run that did not diverge, and a function that edits it")
	}
	last, s := r.Last(), *r.Setup
	edit(last)
	if err := learner.CheckStart(s.model(), s.values(last)); err != nil {
		return nil, fmt.Errorf("sim: after the lesion, %w", err)
	}
	if stage, _ := s.stageAt(last.Epoch); len(s.phases) > 0 {
		s.phases, s.models = []phase{{s.phases[stage].Data, s.options.Epochs}}, s.models[stage:stage+1]
	}
	s.firstEpoch, s.end, s.resumed, s.earlier = last.Epoch, last.Epoch, s.values(last.Copy()), nil
	s.options.Start = nil
	return s.trainAsTask(context.Background())
}
