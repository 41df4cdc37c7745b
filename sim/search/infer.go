package search

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/internal/engine"
	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/training"
	"rulelab/sim/rule"
)

// Infer returns the posterior over the ranges, given observed data: all the rules that could have produced them.
//
// The function measure says what the experiment would show of a trained network,
// in the order and the units of observed.
// Options.Noise is then added. Each simulated subject has a seed of its own, so the answer allows for the chance in
// first weights as well. A NaN in observed marks a missing value. A run that diverged, or whose measurements are
// undefined where the observed ones are not, cannot have produced them.
//
// After an interrupt, Infer returns the posterior of the finished rounds, if there is one, along with the error.
func Infer(
	ds *dataset.Set, r *rule.Rule, measure func(*sim.Run) []float64, observed []float64, o Options, ranges ...Range,
) (*Posterior, error) {
	return named(infer(ds, r, measure, slices.Clone(observed), o, slices.Clone(ranges)))
}

func infer(
	ds *dataset.Set, r *rule.Rule, measure func(*sim.Run) []float64, observed []float64, o Options, s space,
) (*Posterior, error) {
	infinite := slices.Contains(observed, math.Inf(1)) || slices.Contains(observed, math.Inf(-1))
	if infinite || !slices.ContainsFunc(observed, finite.Is) {
		return nil, errors.New("the observed data need at least one number, and none that is infinite")
	}
	o.Rounds, o.Studies = cmp.Or(o.Rounds, 3), 0
	if o.Noise != nil { // a mistake in it is better found before any training
		zeroed := slices.Clone(observed)
		for i, v := range zeroed {
			if math.IsNaN(v) {
				zeroed[i] = 0
			}
		}
		if _, err := o.noisy(zeroed, o.random(0)); err != nil {
			return nil, err
		}
	}
	l, err := newLab(ds, r, measure, o, s)
	if err != nil {
		return nil, err
	}
	l.size = len(observed)
	only := &study{observed: observed}
	err = l.conduct([]*study{only})
	if err = l.session.Finish(err); only.sample == nil {
		return nil, err
	} else if err != nil {
		err = fmt.Errorf("%w\nthe posterior of the rounds that were finished is returned", err)
	}
	p := l.posterior(only)
	p.Notes = append(p.Notes, l.session.Notes()...)
	if p.Misfit {
		log.Print("search: ", misfitNote)
	}
	return p, err
}

// A lab simulates experiments.
type lab struct {
	Options
	name       string
	space      space
	experiment *training.Experiment
	session    *engine.Session
	perRound   int // points
	size       int // of one data set, once it is known
	drawn      int // points so far, each of which has had seeds of its own
	priors     *rand.Rand
	noises     *rand.Rand
}

// A simulation is one simulated experiment.
type simulation struct {
	place []float64
	// data are its noisy measurements, and again are the same with other noise. Both are nil if a run diverged.
	data, again []float64
	learned     float64
}

func newLab(ds *dataset.Set, r *rule.Rule, measure func(*sim.Run) []float64, o Options, s space) (*lab, error) {
	const defaultRuns, mostRounds = 3000, 20
	if o.Noise == nil {
		return nil, errors.New("Options.Noise must say how noisy the measurements are, as search.Gaussian(0.1) does")
	}
	if o.Rounds < 1 || o.Rounds > mostRounds {
		return nil, fmt.Errorf("Options.Rounds is %d, and must be from 1 to %d", o.Rounds, mostRounds)
	}
	points, err := o.points(defaultRuns, 2*fewestSimulations*o.Rounds)
	if err != nil {
		return nil, err
	}
	statistics, err := identify(measure, o)
	if err != nil {
		return nil, err
	}
	e, where, err := prepare(ds, r, training.Measures{Statistics: statistics}, o, s)
	if err != nil {
		return nil, err
	}
	l := &lab{Options: o, name: "rules", space: s, experiment: e, perRound: points / o.Rounds}
	l.priors, l.noises, l.Seeds = o.random(1), o.random(2), cmp.Or(o.Seeds, 1)
	if r != nil {
		l.name = r.Name()
	}
	laterRounds := float64(o.Rounds-1) * float64(max(o.Studies, 1))
	total := float64(l.Seeds) * (float64(o.Studies) + float64(l.perRound)*(1+laterRounds))
	if total > MaxRuns {
		return nil, fmt.Errorf("these studies and rounds need %.0f runs, and the limit is %d", total, MaxRuns)
	}
	l.session, err = engine.Start(where, "Simulating "+l.name, int64(total))
	return l, err
}

// conduct finds each study's posterior. All share the first round, and each later round is one batch for them all.
func (l *lab) conduct(studies []*study) error {
	whole := newBox(len(l.space))
	shared, err := l.simulate(whole.draw(l.perRound, l.priors))
	if err != nil {
		return err
	}
	for _, s := range studies {
		s.box, s.simulations = whole, slices.Clip(shared)
	}
	for round := 1; ; round++ {
		if err := l.session.Each(len(studies), func(_ *engine.Worker, i int) error {
			return studies[i].update(l.space)
		}); err != nil {
			return err
		}
		if round == l.Rounds {
			return nil
		}
		var places [][]float64
		for _, s := range studies {
			s.narrow(l.space)
			places = append(places, s.box.draw(l.perRound, l.priors)...)
		}
		more, err := l.simulate(places)
		if err != nil {
			return err
		}
		for i, s := range studies {
			s.simulations = append(s.simulations, more[i*l.perRound:][:l.perRound]...)
		}
	}
}

// simulate runs an experiment at each place.
func (l *lab) simulate(places [][]float64) ([]simulation, error) {
	const mostNumbers = 1 << 27
	seeds, err := engine.Seeds(l.Train.Seed+int64(l.drawn*l.Seeds), l.Seeds)
	if err != nil {
		return nil, err
	}
	if l.drawn += len(places); l.drawn*l.Seeds*l.size > mostNumbers {
		return nil, fmt.Errorf("%d runs of %d measurements would take over a gigabyte; measure fewer things",
			l.drawn*l.Seeds, l.size)
	}
	design := training.Design(l.space.axes(), seeds)
	design.Axes, design.Stride = nil, int64(l.Seeds)
	for _, place := range places {
		design.Points = append(design.Points, l.space.point(place))
	}
	outcomes := make([]engine.Outcome, design.Runs())
	var sizing sync.Mutex
	err = l.session.Measure(l.experiment, design, func(run int, o engine.Outcome) {
		sizing.Lock()
		defer sizing.Unlock()
		if outcomes[run] = o; !o.Diverged {
			l.checkSize(len(o.Values[1]))
		}
	})
	simulations := make([]simulation, len(places))
	for i, place := range places {
		if err = cmp.Or(err, l.session.Task.Err()); err != nil {
			return nil, err
		}
		simulations[i].place = place
		err = l.observe(&simulations[i], outcomes[i*l.Seeds:][:l.Seeds])
	}
	return simulations, err
}

// checkSize stops all work unless a run gave as many measurements as the data have.
func (l *lab) checkSize(size int) {
	if l.size = cmp.Or(l.size, size); size != l.size || size == 0 {
		l.session.Task.Cancel(fmt.Errorf("%s gave %d numbers, and the data have %d; give NaN for one that is undefined",
			training.UsersFunction, size, l.size))
	}
}

// observe gives s the mean of its subjects' measurements, with noise.
func (l *lab) observe(s *simulation, subjects []engine.Outcome) (err error) {
	clean := make([]float64, l.size)
	for _, o := range subjects {
		if o.Diverged {
			return nil
		}
		floats.AddScaled(clean, 1/float64(len(subjects)), o.Values[1])
		s.learned += o.Learned / float64(len(subjects))
	}
	if s.data, err = l.noisy(slices.Clone(clean), l.noises); err == nil {
		s.again, err = l.noisy(clean, l.noises)
	}
	return err
}

// noisy calls Noise, which may change clean.
func (o Options) noisy(clean []float64, random *rand.Rand) (data []float64, err error) {
	err = engine.Guard("Options.Noise", func() error {
		if data = slices.Clone(o.Noise(clean, random)); len(data) != len(clean) {
			return fmt.Errorf("Options.Noise gave %d numbers for %d measurements", len(data), len(clean))
		}
		return nil
	})
	return data, err
}
