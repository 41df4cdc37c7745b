package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"rulelab/sim/internal/engine"
	"rulelab/sim/internal/finite"
	"rulelab/sim/rule"
	"rulelab/sim/sweep"
	"rulelab/sim/vision/internal/render"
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
	// Momentum is that of gradient descent. Left out, it is 0.9.
	Momentum Number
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
	// Rule, if set, trains the readout in place of gradient descent and its Momentum. It sees the standard network
	// with no hidden layer and a sigmoid output: X has a column of feature differences for each trial of the batch,
	// in the order of [Learner.Weights]; Y is 1 for a positive difference and 0 otherwise; and W1 is the readout.
	// Time counts steps.
	Rule *rule.Rule `json:"-"`
	// ConvRule, if set, trains each convolution in place of gradient descent and its Momentum. It sees the
	// convolution as the hidden layer of the standard network: X has a column for each patch of the target and
	// the reference, W1 a row for each channel, H1 is the activity, and delta1 the error that comes back to it.
	// What the rule does to W2 is left out. In either rule, a state named "feedback" carries errors
	// back in place of the transpose of W1.
	ConvRule *rule.Rule `json:"-"`
	// Pool, with Frozen, draws the noise from a fixed set of images: a quick approximation. See [Pool].
	Pool *Pool `json:"-"`

	// Task is the judgement to learn; [Orientation].
	Task Task `json:"-"`
	// Stimulus is the reference patch.
	Stimulus Gabor
	// Jitter makes its phase and position vary from trial to trial.
	Jitter Jitter
	// Transfer is how the second final test's stimuli differ. If it sets no field at all, the frequency is doubled.
	Transfer Transfer
	// TestAngle is the angle of the final tests. By default it is the last
	// stage's smallest or, if that stage is adaptive, the last trial's.
	// A Study then tests all its learners at the median of those.
	TestAngle float64
	// Tests is the number of trials in each of the two final tests, and for each threshold; 200.
	Tests int
	// Every is the number of steps between records of weight change; 20.
	Every int

	// Seeds is the number of learners in a [Study], or at each point of a [Sweep], with seeds from Seed upwards; 20.
	Seeds int `json:"-"`
	// Dir is a folder in which finished learners are kept, so that a rerun trains only the missing ones.
	Dir string `json:"-"`
	// Slurm, if set, trains the learners on a cluster. Dir must then be a folder that the nodes share.
	Slurm *sweep.Slurm `json:"-"`
	// Workers is the most learners trained at once; one for each core.
	Workers int `json:"-"`
	// Stamp is as in sweep.Options: it lets Dir keep the results of a drawing function, a plain rule or
	// a metric that is compiled code, and not typed in a cell.
	Stamp string `json:"-"`
	// Metrics are for [Sweep] and [Search].
	Metrics Metrics `json:"-"`
	// Context cancels the work. A finished learner has none; set one there to cancel its analyses.
	Context context.Context `json:"-"`
}

func (o Options) withDefaults() Options {
	o.Steps, o.Batch, o.Rate = cmp.Or(o.Steps, 500), cmp.Or(o.Batch, 1), cmp.Or(o.Rate, 1e-4)
	o.Tests, o.Every, o.Seeds = cmp.Or(o.Tests, 200), cmp.Or(o.Every, 20), cmp.Or(o.Seeds, 20)
	o.Momentum = o.momentum()
	if o.Task.kind == contrastTask {
		o.Stimulus.Contrast = valueOr(o.Stimulus.Contrast, 0.5)
	}
	o.Stimulus, o.Transfer, o.Only = gaborOf(o.Stimulus.patch()), o.Transfer.resolved(), slices.Clone(o.Only)
	if d := o.Task.drawing; d != nil {
		// Variables that the function reads may have changed since it drew the pictures that it kept.
		o.Task.drawing = &drawing{function: d.function}
	}
	return o
}

func (o Options) engine() engine.Options {
	return engine.Options{Context: o.Context, Workers: o.Workers, Dir: o.Dir, Stamp: o.Stamp, Slurm: o.Slurm}
}

func (o Options) momentum() float64 { return zeroIfNone(valueOr(o.Momentum, 0.9)) }

func (o Options) transferPatch() render.Patch { return o.Transfer.of(o.Stimulus.patch()) }

// check takes options that have their defaults.
func (o Options) check(net *Network) error {
	for _, count := range []struct {
		name               string
		value, least, most int
	}{
		{"Steps", o.Steps, 1, maxTrials}, {"Batch", o.Batch, 1, maxTrials}, {"Every", o.Every, 1, maxTrials},
		{"Tests", o.Tests, 2, maxTests}, {"Seeds", o.Seeds, 1, maxSeeds},
	} {
		if count.value < count.least || count.value > count.most {
			return fmt.Errorf("%s is %d, and must be from %d to %d", count.name, count.value, count.least, count.most)
		}
	}
	switch {
	case !finite.Is(o.Rate) || o.Rate < 0:
		return fmt.Errorf("the Rate is %g, and must be positive", o.Rate)
	case !(o.momentum() >= 0 && o.momentum() < 1):
		return fmt.Errorf("the Momentum is %g, and must be a number from 0 to below 1", o.momentum())
	case o.Only != nil && len(o.Only) == 0:
		return errors.New("the list of units in Only is empty")
	case o.Only != nil && o.NoSkips:
		return errors.New("both Only and NoSkips choose the readout's units; set one")
	case o.Pool != nil && !o.Frozen:
		return errors.New("a Pool holds the features of convolutions that do not learn, so it needs Frozen: true")
	case o.Pool != nil && (o.Pool.net == nil || o.Pool.net.checksum != net.checksum):
		return fmt.Errorf("the Pool was not made by NewPool for the backbone %s", net.name)
	case o.Pool != nil && o.freshReferences():
		return errors.New("a Pool's images differ only in their noise, " +
			"so it cannot stand in for Jitter or for stimuli of your own; leave it out")
	}
	return o.checkStimuli()
}

func (o Options) checkStimuli() error {
	if err := checkPatch(o.Stimulus.patch()); err != nil {
		return fmt.Errorf("in Stimulus, %w", err)
	}
	if j := o.Jitter; !finite.Is(j.Phase+j.X+j.Y) || min(j.Phase, j.X, j.Y) < 0 {
		return fmt.Errorf("the Jitter is %v, and its amounts must be finite and not negative", j)
	}
	if o.Task.kind == folderTask && o.Jitter.Phase != 0 {
		return errors.New("a folder's images have no Phase to jitter")
	}
	return nil
}

// checkTest returns an error unless there can be a test on the patch at the angle.
func (o Options) checkTest(patch render.Patch, angle float64) error {
	if err := cmp.Or(o.Task.check(patch, angle), o.Task.checkChange(o.Stimulus.patch(), patch)); err != nil {
		return fmt.Errorf("in the transfer test, %w", err)
	}
	return nil
}

// checkAngle returns an error unless there can be a trial at the angle.
func (o Options) checkAngle(angle float64) error { return o.Task.check(o.Stimulus.patch(), angle) }
