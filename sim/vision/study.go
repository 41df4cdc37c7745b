package vision

import (
	"errors"
	"fmt"

	"rulelab/sim"
)

var errNoNetwork = errors.New("vision: there is no network; get one from vision.Backbone")

// Train trains a copy of net through the curriculum, on all cores, and tests it.
// A run that diverges is a result, not an error.
func Train(net *Network, curriculum Schedule, o Options) (*Learner, error) {
	if o.Seeds > 1 {
		return nil, fmt.Errorf("vision: Train makes one learner; for %d seeds call vision.Study", o.Seeds)
	}
	o.Seeds = 1
	cohort, err := Study(net, curriculum, o)
	if cohort == nil || len(cohort.Learners) == 0 {
		return nil, err
	}
	return cohort.Learners[0], err
}

// Study trains a learner for each of o.Seeds seeds, in parallel. Each has the
// numbers that [Train] gives for its seed. After an interrupt or another
// error, the cohort holds the learners that were finished.
func Study(net *Network, curriculum Schedule, o Options) (*Cohort, error) {
	first, err := newLearner(net, curriculum, o)
	if err != nil {
		return nil, err
	}
	learners := make([]*Learner, first.Options.Seeds)
	for i := range learners {
		l := *first
		l.Options.Seed += int64(i)
		learners[i] = &l
	}
	return trainAll(learners)
}

// Limit trains, for each of c's learners, a fresh one with the same options
// whose readout is limited to that learner's n top units. Only the choice of units is passed on.
func (c *Cohort) Limit(n int, curriculum Schedule) (*Cohort, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	learners := make([]*Learner, len(c.Learners))
	for i, source := range c.Learners {
		o := source.Options
		o.Only, o.NoSkips = source.Top(n), false
		var err error
		if learners[i], err = newLearner(source.net, curriculum.Named(curriculum.Name+", limited"), o); err != nil {
			return nil, err
		}
	}
	return trainAll(learners)
}

// newLearner returns an untrained learner, if the request is sound.
func newLearner(net *Network, curriculum Schedule, o Options) (*Learner, error) {
	if net == nil || net.model == nil {
		return nil, errNoNetwork
	}
	o, err := o.resolved(net)
	if err == nil {
		curriculum, err = curriculum.resolved(o.Steps)
	}
	if err != nil {
		return nil, fmt.Errorf("vision: %w", err)
	}
	l := &Learner{Backbone: net.name, Version: sim.Version, Curriculum: curriculum, Options: o, Pooled: o.Pool != nil, net: net, model: net.model}
	if l.trials() > maxTrials {
		return nil, fmt.Errorf("vision: the run has %d trials, and the limit is %d", l.trials(), maxTrials)
	}
	if l.view, err = net.newView(o); err != nil || o.Rule == nil {
		return l, err
	}
	return l, l.traceRule()
}

func (l *Learner) trials() (n int) {
	for _, stage := range l.Curriculum.Stages {
		n += stage.Steps * l.Options.Batch
	}
	return n
}

// patches lists what a pool must hold for the stages whose angles are known beforehand.
func (l *Learner) patches() []patchKey {
	reference := l.Options.Stimulus
	keys := []patchKey{{reference, reference}}
	for _, stage := range l.Curriculum.Stages {
		for _, angle := range stage.Angles {
			keys = append(keys, patchKey{reference.Rotated(angle), reference}, patchKey{reference.Rotated(-angle), reference})
		}
	}
	return keys
}
