package vision

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/work"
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
	l := &Learner{Backbone: net.name, Version: version, Curriculum: curriculum, Options: o, Pooled: o.Pool != nil, net: net, model: net.model}
	if l.trials() > maxTrials {
		return nil, fmt.Errorf("vision: the run has %d trials, and the limit is %d", l.trials(), maxTrials)
	}
	l.view, err = net.newView(o)
	return l, err
}

const version = "0.1.0"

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

// A study is the training of learners that differ in their seeds and units.
type study struct {
	task *work.Task
	// busy counts the goroutines that are training. As they finish, the others take over their cores.
	busy atomic.Int32
	// user lets one goroutine at a time into a curriculum's function.
	user     sync.Mutex
	finished sync.Map
}

// pooledClass is how many pooled learners take their tests together, before any is kept.
const pooledClass = 32

func trainAll(learners []*Learner) (*Cohort, error) {
	first, s := learners[0], new(study)
	o := first.Options
	perLearner, perClass, class, images := first.trials(), 2*o.Tests, 1, 0
	if o.Pool != nil {
		// The heap may double before Go collects it, which a pool's gigabytes cannot afford.
		defer runtime.GC()
		var err error
		if images, err = o.Pool.missing(first.patches()...); err != nil {
			return nil, err
		}
		if class = pooledClass; first.inPool() {
			perLearner = 0
		}
	}
	total := int64(images + len(learners)*perLearner + (len(learners)+class-1)/class*perClass)
	s.task = work.Start(o.Context, fmt.Sprintf("Training %s on %s", first.Curriculum.Name, first.Backbone), total)
	defer s.task.End()

	err := s.trainMissing(learners, class)
	learners = slices.DeleteFunc(learners, func(l *Learner) bool {
		_, ok := s.finished.Load(l)
		return !ok
	})
	return &Cohort{first.Curriculum.Name, learners}, err
}

func (s *study) trainMissing(learners []*Learner, class int) error {
	pool := learners[0].Options.Pool
	if pool == nil {
		return s.each(learners, func(l *Learner, team *convnet.Team) error {
			if err := s.train(l, team); err != nil {
				return err
			}
			return s.finish(team, l)
		})
	}
	for _, key := range learners[0].patches() {
		if _, err := pool.set(s.task, key, s.task.Add); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(learners, class) {
		if err := s.each(some, s.train); err != nil {
			return err
		}
		if err := s.finish(new(convnet.Team), some...); err != nil {
			return err
		}
	}
	return nil
}

func (s *study) train(l *Learner, team *convnet.Team) error {
	return (&session{l, l.newSubject(s.task, team), s.task, s.choose}).train()
}

func (s *study) finish(team *convnet.Team, learners ...*Learner) error {
	if err := examine(s.task, team, learners); err != nil {
		return err
	}
	for _, l := range learners {
		s.finished.Store(l, true)
	}
	return nil
}

// each runs job on every learner, one to a core. The first error stops them all.
func (s *study) each(learners []*Learner, job func(*Learner, *convnet.Team) error) error {
	var next atomic.Int32
	var workers sync.WaitGroup
	count := min(len(learners), runtime.GOMAXPROCS(0))
	s.busy.Store(int32(count))
	for range count {
		workers.Go(func() {
			defer s.busy.Add(-1)
			team := &convnet.Team{Rivals: &s.busy}
			for i := int(next.Add(1)); i <= len(learners) && s.task.Err() == nil; i = int(next.Add(1)) {
				if err := guarded(func() error { return job(learners[i-1], team) }); err != nil {
					s.task.Cancel(err)
				}
			}
		})
	}
	workers.Wait()
	return s.task.Err()
}

// guarded returns a panic in f as an error, since f may call a user's function.
func guarded(f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("panic: %w", r)
		default:
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return f()
}

// choose asks a curriculum's function for the next angle.
func (s *study) choose(next func([]Trial) float64, past []Trial) (angle float64, err error) {
	s.user.Lock()
	defer s.user.Unlock()
	err = guarded(func() error {
		angle = next(slices.Clip(past))
		return checkAngle(angle)
	})
	return angle, err
}
