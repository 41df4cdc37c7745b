package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"rulelab/sim/rule"
)

// Limits on the size of a request.
const (
	maxStages = 100
	maxTrials = 10_000_000 // in a run
	maxTests  = 100_000
	maxSeeds  = 1000
)

// Options are the settings of training. Zero fields take the study's.
type Options struct {
	// Steps is the number of updates in each stage; 500.
	Steps int
	// Batch is the number of trials whose mean gradient makes one update; 1.
	Batch int
	// Rate is the learning rate of every layer; 1e-4.
	Rate float64
	// Momentum is 0.9, or [None].
	Momentum float64
	// Seed decides the directions, the noise and the order of shuffled angles.
	Seed int64

	// Frozen keeps the convolutions as they are, so that only the readout learns.
	Frozen bool
	// NoSkips reads out from the last tap alone.
	NoSkips bool
	// Only limits the readout to these units, such as another learner's [Learner.Top].
	Only []Unit
	// RandomStart starts the readout as PyTorch starts a linear layer, and not at zero.
	RandomStart bool
	// Rule, if set, trains the readout in place of gradient descent with
	// momentum. It sees a network of one layer: X has a column of feature
	// differences for each trial of the batch, in the order of [Learner.Weights];
	// Y is 1 for clockwise and 0 otherwise; W(1) is the readout, a row; and Time
	// counts steps. Convolutions that learn still follow the gradient.
	Rule *rule.Rule `json:"-"`
	// Pool, with Frozen, draws the noise from a fixed set of images: a quick approximation. See [Pool].
	Pool *Pool `json:"-"`

	// Stimulus is the reference patch.
	Stimulus Gabor
	// Transfer is how the test's patches differ; doubled frequency.
	Transfer Transfer
	// TestAngle is the angle of the final tests. By default it is the last
	// stage's smallest or, if that stage is adaptive, the last trial's.
	TestAngle float64
	// Tests is the number of trials in each of the two final tests; 200.
	Tests int
	// Every is the number of steps between records of weight change; 20.
	Every int

	// Seeds is the number of learners in a [Study], with seeds from Seed upwards; 20.
	Seeds int `json:"-"`
	// Dir is a folder in which finished learners are kept, so that a rerun trains only the missing ones.
	Dir string `json:"-"`
	// Context cancels the work. A finished learner has none; set one there to cancel its analyses.
	Context context.Context `json:"-"`
}

// resolved returns a checked copy of o with its defaults filled in.
func (o Options) resolved(net *Network) (Options, error) {
	o.Steps, o.Batch, o.Rate, o.Momentum = cmp.Or(o.Steps, 500), cmp.Or(o.Batch, 1), cmp.Or(o.Rate, 1e-4), cmp.Or(o.Momentum, 0.9)
	o.Tests, o.Every, o.Seeds = cmp.Or(o.Tests, 200), cmp.Or(o.Every, 20), cmp.Or(o.Seeds, 20)
	o.Stimulus, o.Transfer, o.Only = o.Stimulus.withDefaults(), o.Transfer.withDefaults(), slices.Clone(o.Only)
	for _, count := range []struct {
		name               string
		value, least, most int
	}{
		{"Steps", o.Steps, 1, maxTrials}, {"Batch", o.Batch, 1, maxTrials}, {"Every", o.Every, 1, maxTrials},
		{"Tests", o.Tests, 2, maxTests}, {"Seeds", o.Seeds, 1, maxSeeds},
	} {
		if count.value < count.least || count.value > count.most {
			return o, fmt.Errorf("%s is %d, and must be from %d to %d", count.name, count.value, count.least, count.most)
		}
	}
	switch {
	case !finite(o.Rate) || o.Rate < 0:
		return o, fmt.Errorf("the Rate is %g, and must be positive", o.Rate)
	case o.Momentum != None && !(o.Momentum > 0 && o.Momentum < 1):
		return o, fmt.Errorf("the Momentum is %g, and must be between 0 and 1, or vision.None", o.Momentum)
	case o.Only != nil && len(o.Only) == 0:
		return o, errors.New("the list of units in Only is empty")
	case o.Only != nil && o.NoSkips:
		return o, errors.New("both Only and NoSkips choose the readout's units; set one")
	case o.Pool != nil && !o.Frozen:
		return o, errors.New("a Pool holds the features of convolutions that do not learn, so it needs Frozen: true")
	case o.Pool != nil && (o.Pool.net == nil || o.Pool.net.checksum != net.checksum):
		return o, fmt.Errorf("the Pool was not made by NewPool for the backbone %s", net.name)
	}
	if err := o.Stimulus.check(); err != nil {
		return o, fmt.Errorf("in Stimulus, %w", err)
	}
	return o, checkTest(o.Stimulus, o.Transfer, cmp.Or(o.TestAngle, 1))
}

func checkTest(trained Gabor, t Transfer, angle float64) error {
	if err := cmp.Or(t.Of(trained).check(), checkAngle(angle)); err != nil {
		return fmt.Errorf("in the transfer test, %w", err)
	}
	return nil
}
