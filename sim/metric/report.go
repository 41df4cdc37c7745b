package metric

import (
	"context"
	"errors"
	"slices"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
	"rulelab/sim/work"
)

// paperScale is the SD of the paper's first weights, from which gradient descent shows its hallmarks most clearly.
const paperScale = 1e-10

// Report trains a rule and the five named ones with the same options, from five seeds that start at
// o.Seed, and says which hallmarks of human semantic development each shows. They train the rule's own network, if it
// is not one of layers. If they cannot, backpropagation takes their place.
//
// Three defaults give way where they would decide the verdicts. The hidden layer has a unit for each
// of the data's modes, if 32 are too few. The first weights are as small as the network can learn from.
// And a run that learns within a few records is recorded at every epoch.
func Report(ds *dataset.Set, r *rule.Rule, o sim.Options) (*Card, error) {
	if o.Snapshots < 0 {
		return nil, errors.New("metric: a report card needs snapshots, so Options.Snapshots cannot be negative")
	}
	own, err := sim.Prepare(ds, r, o)
	if err != nil {
		return nil, err
	}
	card := &Card{Data: ds.Name, Seeds: reportSeeds, Params: own.Params()}
	modes, err := modesFor(o.Context, own.Data())
	if err != nil {
		return nil, err
	}
	hidden := own.Options().Hidden // nil unless the network is one of layers
	if o.Hidden == nil && len(o.Start) == 0 && hidden != nil && len(modes.S) > hidden[0] {
		o.Hidden = []int{len(modes.S)}
		card.note("The networks have %d hidden units, one for each mode of the data", len(modes.S))
	}
	setups, err := card.enrol(ds, r, o)
	if err != nil {
		return nil, err
	}
	if o.Scale == 0 && len(o.Start) == 0 && hidden != nil && !startsSmall(own) {
		if setups, err = card.shrink(o.Context, setups); err != nil {
			return nil, err
		}
	}
	levels := len(levelsOf(modes))
	if own.Options().Output != sim.Linear {
		levels-- // see Lag
	}
	card.Hallmarks = hallmarks(levels)
	if err := card.examine(o, setups); err != nil {
		return nil, err
	}
	if len(setups) > 1 && !startsSmall(setups[0]) {
		card.excuse(1)
	}
	card.explain()
	return card, nil
}

// modesFor returns the modes of a task. Sequences have none.
func modesFor(ctx context.Context, ds *dataset.Set) (*dataset.Modes, error) {
	switch _, features, _ := ds.Sizes(); {
	case features == 0:
		return nil, errors.New("metric: a report card is about learning a task, and the data have no targets")
	case ds.Steps > 0:
		return &dataset.Modes{}, nil
	}
	task := work.Start(ctx, "Finding modes", 0)
	defer task.End()
	var modes *dataset.Modes
	err := work.Await(task.Context(), func() (err error) {
		modes, err = ds.Modes()
		return err
	})
	if err != nil {
		return nil, err
	}
	return modes, nil
}

// startsSmall reports whether the first weights are known to be as small as the paper's.
func startsSmall(s *sim.Setup) bool {
	o := s.Options()
	return len(o.Start) == 0 && o.Scale > 0 && o.Scale <= paperScale
}

// enrol returns a setup for each column of the card. The second is that of gradient descent.
func (c *Card) enrol(ds *dataset.Set, r *rule.Rule, o sim.Options) ([]*sim.Setup, error) {
	own, err := sim.Prepare(ds, r, o)
	if err != nil {
		return nil, err
	}
	if o.Network == nil && own.Options().Hidden == nil {
		o.Network = r.Network()
	}
	o.Rate, o.Scale = own.Options().Rate, own.Options().Scale // a rule may have defaults of its own
	rules := rule.Named()
	if _, err := sim.Prepare(ds, rules[0], o); err != nil {
		rules = []*rule.Rule{rule.Backprop()}
		c.note("The paper's five rules cannot train this network")
	}
	setups := []*sim.Setup{own}
	for _, named := range rules {
		if setup, err := sim.Prepare(ds, named, o); err != nil {
			c.note("%s is left out: %v", named.Name(), err)
		} else {
			setups = append(setups, setup)
		}
	}
	for i, setup := range setups {
		c.Rules = append(c.Rules, setup.Rule())
		if with, err := setup.WithModes(); err == nil { // a network may have no output
			setups[i] = with
		}
	}
	return setups, nil
}

// shrink gives the setups the smallest first weights from which both the rule and gradient descent
// learn as much as they do from the default ones.
func (c *Card) shrink(ctx context.Context, setups []*sim.Setup) ([]*sim.Setup, error) {
	const slack = 0.01
	deciding := setups[:min(2, len(setups))]
	usual, err := learnedBy(ctx, deciding)
	if err != nil {
		return nil, err
	}
	for _, scale := range []float64{paperScale, 1e-3, 1e-2} {
		if usual := setups[0].Options().Scale; usual > 0 && scale >= usual {
			break
		}
		small := make([]*sim.Setup, len(setups))
		for i, setup := range setups {
			o := setup.Options()
			o.Scale = scale
			if small[i], err = setup.Vary(o, nil); err != nil {
				return nil, err
			}
		}
		learned, err := learnedBy(ctx, small[:len(deciding)])
		if err != nil {
			return nil, err
		}
		if slices.EqualFunc(learned, usual, func(now, before float64) bool { return now >= before-slack }) {
			c.note("The first weights have an SD of %g, since the usual ones hide the hallmarks", scale)
			return small, nil
		}
	}
	return setups, nil
}

// learnedBy returns how much each setup learns from its first seed.
func learnedBy(ctx context.Context, setups []*sim.Setup) ([]float64, error) {
	learned := make([]float64, len(setups))
	err := trainSeeds(ctx, "Choosing first weights", setups, 1, func(_ context.Context, i int, run *sim.Run) error {
		learned[i] = Learned(run)
		return nil
	})
	return learned, err
}

// examine trains every setup from every seed, and fills in the scores.
func (c *Card) examine(o sim.Options, setups []*sim.Setup) error {
	trials := make([]trial, len(setups)*reportSeeds)
	measure := func(ctx context.Context, i int, run *sim.Run) (err error) {
		if o.Every == 0 {
			if run, err = resolved(ctx, run); err != nil {
				return err
			}
		}
		if i == 0 {
			c.Network = run.Network
		}
		trials[i].diverged = diverged(run)
		for _, h := range c.Hallmarks {
			trials[i].values = append(trials[i].values, h.measure(run))
		}
		return nil
	}
	if err := trainSeeds(o.Context, "Report card", setups, reportSeeds, measure); err != nil {
		return err
	}
	for seeds := range slices.Chunk(trials, reportSeeds) {
		c.add(seeds)
	}
	return nil
}

// resolved returns the run, trained again with closer records if its levels all start within the first few.
func resolved(ctx context.Context, run *sim.Run) (*sim.Run, error) {
	const fewRecords, mostRecords = 20, 10_000
	o := run.Options
	every := max(1, o.Epochs/mostRecords)
	if _, last, _ := meanGap(run); !(last < float64(fewRecords*o.Every)) || every >= o.Every {
		return run, nil
	}
	o.Every, o.Snapshots = every, len(run.Snapshots)
	setup, err := run.Setup.Vary(o, nil)
	if err != nil {
		return nil, err
	}
	return setup.Train(ctx)
}
