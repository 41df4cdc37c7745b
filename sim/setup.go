package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/trace"
	"rulelab/sim/network"
	"rulelab/sim/rule"
)

// A Setup is everything that determines a run: copies of the data and options,
// and the network and rule as they were traced. Later edits of a notebook's variables do not
// reach it. It never changes, and is safe across goroutines.
type Setup struct {
	data, test *items.Set // on which it is measured; test may be nil
	phases     []phase    // from which it learns, if not from data
	options    Options    // without their data sets
	params     map[string]float64

	models   []*model.Model // of the rule's updates, one for each phase
	template *model.Model   // of the network alone, for any number of items
	source   *source        // nil once stored
	modes    *modes

	// Training goes from firstEpoch to end. A run that continues another begins with that one's values.
	firstEpoch, end int
	resumed         learner.Values
	// earlier are the setups, with other settings, of the records that it took over.
	earlier []*Setup
}

type phase struct {
	Data   *items.Set
	Epochs int
}

// Prepare checks the data and options and traces the network and the rule, without training.
func Prepare(ds *dataset.Set, r *rule.Rule, o Options) (*Setup, error) {
	return new(Preparer).Prepare(ds, r, o)
}

// Prepare is like the function [Prepare].
func (p *Preparer) Prepare(ds *dataset.Set, r *rule.Rule, o Options) (*Setup, error) {
	data, err := p.hold(ds, ds)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("rule: the rule is nil")
	}
	net := o.Network
	if net == nil {
		net = r.Network()
	}
	if net == nil {
		net = network.Layered()
	}
	s := &Setup{data: data, options: o, source: &source{network: (*trace.Source)(net), rule: (*trace.Source)(r)}}
	s.modes = &modes{basis: p.modes[data].basis}
	if err := s.holdSets(ds, p); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	if err := s.resolveShape(s.source.network.IsStandard()); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	if err := s.traceAll(s.source.within(o.Context)); err != nil {
		return nil, err
	}
	if err := s.checkNetwork(o); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	if err := s.resolveNumbers(); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	return s, s.source.remember(s)
}

// holdSets takes the data sets out of the options, with their inputs and features in the order of those of main.
func (s *Setup) holdSets(main *dataset.Set, sets *Preparer) (err error) {
	o := &s.options
	for i, p := range o.Phases {
		if p.Epochs < 1 || p.Epochs > maxEpochs {
			return fmt.Errorf("the option Phases[%d] has %d epochs, and must have from 1 to %d", i, p.Epochs, maxEpochs)
		}
		data := s.data
		if p.Data != main {
			if data, err = sets.hold(p.Data, main); err != nil {
				return fmt.Errorf("the option Phases[%d]: %w", i, err)
			}
		}
		s.phases = append(s.phases, phase{data, p.Epochs})
	}
	if o.Test != nil {
		if s.test, err = sets.hold(o.Test, main); err != nil {
			return fmt.Errorf("the option Test: %w", err)
		}
	}
	o.Phases, o.Test, o.Context = nil, nil, nil
	return nil
}

// holdLike returns a copy of ds whose inputs and features are matched by name with those of main.
func holdLike(ds, main *dataset.Set) (*items.Set, error) {
	ordered, err := ds.Like(main) // which checks the shapes
	if err != nil {
		return nil, err
	}
	held := items.Hold(ordered)
	if finite.Is(held.ValueSum()) { // which is quicker to tell of the copy
		return held, nil
	}
	if err := ds.Check(); err != nil {
		return nil, err
	}
	return held, nil
}

// model returns the first phase's model. All phases have the same variables, parameters and records.
func (s *Setup) model() *model.Model { return s.models[0] }

// stages returns the phases, or one that stands for the whole run.
func (s *Setup) stages() []phase {
	if len(s.phases) > 0 {
		return s.phases
	}
	return []phase{{s.data, s.options.Epochs}}
}

// stageAt returns the phase in which the network learns next, after the given number of epochs, and when that ends.
func (s *Setup) stageAt(epoch int) (stage, end int) {
	stages, end := s.stages(), s.firstEpoch
	for i, p := range stages[:len(stages)-1] {
		if end += p.Epochs; epoch < end {
			return i, min(end, s.end)
		}
	}
	return len(stages) - 1, s.end
}

// at returns the setup under which the network learns next, after the given number of epochs.
func (s *Setup) at(epoch int) *Setup {
	for _, e := range s.earlier {
		if epoch < e.end {
			return e
		}
	}
	return s
}

// sets returns all of the data sets.
func (s *Setup) sets() []*items.Set {
	sets := []*items.Set{s.data}
	for _, p := range s.phases {
		sets = append(sets, p.Data)
	}
	if s.test != nil {
		sets = append(sets, s.test)
	}
	return sets
}

func (s *Setup) settings() learner.Settings {
	return learner.Settings{Rate: s.options.Rate, Scale: s.options.Scale, Params: s.params, Float32: s.options.Float32}
}

// Params returns the parameters of the rule and the network, with their values.
func (s *Setup) Params() map[string]float64 { return maps.Clone(s.params) }

// Sizes reports whether a parameter is a size or a count of steps.
func (s *Setup) Sizes(param string) bool { return slices.Contains(s.model().Sizes, param) }

// Options returns a copy of the options, with their defaults filled in.
func (s *Setup) Options() Options {
	o := s.options
	o.Hidden, o.Start = slices.Clone(o.Hidden), copyAll(o.Start)
	for _, p := range s.phases {
		o.Phases = append(o.Phases, Phase{p.Data.Copy(), p.Epochs})
	}
	if s.test != nil {
		o.Test = s.test.Copy()
	}
	return o
}

// Data returns a copy of the data set on which runs are measured.
func (s *Setup) Data() *dataset.Set { return s.data.Copy() }

// Rule returns the rule's name.
func (s *Setup) Rule() string { return s.model().Rule }

// Portable reports whether the rule is a graph, and so is stored with the
// Setup. A rule made by [rule.Func] is not.
func (s *Setup) Portable() bool { return s.model().Plain == nil }

// Vary returns a Setup with other values for some parameters, and with the Epochs, Rate, Seed, Scale, Every
// and Snapshots of o. Nothing is traced again unless one of those parameters [Setup.Sizes] the network or the rule.
func (s *Setup) Vary(o Options, params map[string]float64) (*Setup, error) {
	if err := model.CheckParams(s.params, params); err != nil {
		return nil, fmt.Errorf("rule %q: %w", s.Rule(), err)
	}
	v, resized := *s, false
	v.params = maps.Clone(s.params)
	for name, x := range params {
		resized = resized || x != s.params[name] && s.Sizes(name)
		v.params[name] = x
	}
	if resized {
		v.template = nil
		if err := v.traceAll(s.traceAgain); err != nil {
			return nil, err
		}
		if err := v.checkNetwork(v.options); err != nil {
			return nil, fmt.Errorf("sim: %w", err)
		}
	}
	if !maps.Equal(v.params, s.params) {
		if err := trace.Recheck(o.Context, v.model(), v.params); err != nil {
			return nil, fmt.Errorf("rule %q: %w", s.Rule(), err)
		}
	}
	to := &v.options
	to.Epochs, to.Rate, to.Seed, to.Scale = o.Epochs, o.Rate, o.Seed, o.Scale
	to.Every, to.Snapshots = o.Every, o.Snapshots
	if err := v.resolveNumbers(); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	return &v, nil
}
