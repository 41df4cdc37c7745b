package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/model"
)

// The limits of a run.
const (
	maxEpochs   = math.MaxInt32
	maxDepth    = 100
	maxWeights  = 1 << 27
	maxRecorded = 1 << 27 // numbers in all its records, and again in its snapshots
)

// resolveShape fills in and checks the settings on which a trace depends.
func (s *Setup) resolveShape(standard bool) error {
	o := &s.options
	o.Hidden = slices.Clone(o.Hidden)
	if err := s.resolveStart(standard); err != nil {
		return err
	}
	if o.Hidden == nil {
		o.Hidden = []int{32}
	}
	if o.Output != Linear && s.data.Len() > 1000 {
		o.Batch = cmp.Or(o.Batch, 64)
	}
	switch {
	case o.Units < Linear || o.Units > Sigmoid:
		return fmt.Errorf("the option Units is %d; use sim.Linear, sim.Tanh, sim.ReLU or sim.Sigmoid", o.Units)
	case o.Output != Linear && o.Output != Softmax && o.Output != Sigmoid:
		return fmt.Errorf("the option Output is %v; use sim.Linear, sim.Softmax or sim.Sigmoid", o.Output)
	case o.Batch < 0:
		return fmt.Errorf("the option Batch is %d, and cannot be negative", o.Batch)
	case o.Online && s.data.Steps == 0:
		return errors.New("the option Online is for sequences; to learn from one item at a time, set Batch to 1")
	}
	for _, data := range s.sets() {
		if err := checkTargets(data, o.Output); err != nil {
			return err
		}
	}
	inputs, outputs := s.data.Sizes()
	return checkSizes(inputs, o.Hidden, outputs)
}

// checkTargets refuses targets that the outputs could never be.
func checkTargets(data *items.Set, output Activation) error {
	switch {
	case output == Softmax && !data.Shares():
		return fmt.Errorf("with softmax outputs each item's targets must be shares of 1 among two or more classes, "+
			"and those of %q are not; for features that are each present or absent, use sim.Sigmoid", data.Name)
	case output == Sigmoid && !data.Bounded():
		return fmt.Errorf("with sigmoid outputs the targets must lie from 0 to 1, and those of %q do not", data.Name)
	}
	return nil
}

// resolveStart copies the first weights, and takes the hidden layers from them.
func (s *Setup) resolveStart(standard bool) error {
	o := &s.options
	if len(o.Start) == 0 {
		o.Start = nil
		return nil
	}
	var hidden []int
	for i, w := range o.Start {
		if w == nil || w.IsEmpty() {
			return fmt.Errorf("the option Start[%d] is nil or empty", i)
		}
		if !finite.Is(mat.Sum(w)) {
			return fmt.Errorf("the option Start[%d] holds a number that is not finite", i)
		}
		hidden = append(hidden, graph.ShapeOf(w).Rows)
	}
	o.Start, hidden = copyAll(o.Start), hidden[:len(hidden)-1]
	if o.Hidden == nil {
		o.Hidden = hidden
	} else if standard && !slices.Equal(o.Hidden, hidden) {
		return fmt.Errorf("the option Hidden is %v, but Start has hidden layers of %v", o.Hidden, hidden)
	}
	return nil
}

func checkSizes(inputs int, hidden []int, outputs int) error {
	if len(hidden)+1 > maxDepth {
		return fmt.Errorf("the network has %d layers, and the limit is %d", len(hidden)+1, maxDepth)
	}
	if len(hidden) > 0 && slices.Min(hidden) < 1 {
		return errors.New("each layer in the option Hidden needs at least 1 unit")
	}
	weights, below := 0.0, inputs
	for _, size := range append(slices.Clip(hidden), outputs) {
		weights, below = weights+float64(size)*float64(below), size
	}
	if weights > maxWeights {
		return fmt.Errorf("the network has %.0f weights, and the limit is %d", weights, maxWeights)
	}
	return nil
}

// checkNetwork returns an error unless the traced network heeds all that the options, as given, say of it.
func (s *Setup) checkNetwork(given Options) error {
	m := s.model()
	if !m.ReadsLayout {
		if given.Hidden != nil || given.Units != Linear || given.Output != Linear || given.Bias {
			return fmt.Errorf("the options Hidden, Units, Output and Bias shape the standard network, "+
				"and would do nothing to "+
				"the network %q; leave them out, and set its parameters with With", m.Network)
		}
		s.options.Hidden = nil
	}
	weights := m.Of(model.Weight)
	if s.options.Start != nil && len(s.options.Start) != len(weights) {
		return fmt.Errorf("the option Start has %d matrices, but the network %q has %d",
			len(s.options.Start), m.Network, len(weights))
	}
	for i, w := range s.options.Start {
		if got, want := graph.ShapeOf(w), m.Shape(weights[i]); got != want {
			return fmt.Errorf("the option Start[%d] is %v, but %s must be %v, "+
				"with a row for each of its units and a column "+
				"for each unit below%s", i, got, weights[i].Name, want, graph.TransposeHint(got, want))
		}
	}
	return nil
}

// resolveNumbers fills in and checks the settings on which no trace depends.
func (s *Setup) resolveNumbers() error {
	o, m := &s.options, s.model()
	total := 0
	for _, p := range s.phases {
		total += p.Epochs
	}
	epochs, every := 10_000, 10
	if m.Classifier {
		epochs = ceilDiv(epochs, ceilDiv(s.data.Len(), m.Task.Items))
	}
	if m.Classifier || s.test != nil {
		every = 1
	}
	o.Epochs, o.Every = cmp.Or(o.Epochs, total, epochs), cmp.Or(o.Every, every)
	o.Rate, o.Scale = cmp.Or(o.Rate, m.UsualRate, 0.005), cmp.Or(o.Scale, m.UsualScale)
	switch {
	case o.Epochs < 0 || o.Epochs > maxEpochs:
		return fmt.Errorf("the option Epochs is %d, and must be from 1 to %d", o.Epochs, maxEpochs)
	case total > 0 && o.Epochs != total:
		return fmt.Errorf("the option Epochs is %d, but the Phases add up to %d; leave it out", o.Epochs, total)
	case o.Every < 0:
		return fmt.Errorf("the option Every is %d, and cannot be negative", o.Every)
	case !(o.Rate > 0) || math.IsInf(o.Rate, 0):
		return fmt.Errorf("the option Rate is %g, and must be a positive number", o.Rate)
	case !(o.Scale >= 0) || math.IsInf(o.Scale, 0):
		return fmt.Errorf("the option Scale is %g, and must be a positive number", o.Scale)
	case o.Scale > 0 && len(m.Inputs(model.InputScale)) == 0:
		return fmt.Errorf("the option Scale would do nothing, since the network %q gives its own first weights",
			m.Network)
	}
	s.end = s.firstEpoch + o.Epochs
	return s.checkRecords()
}

// records returns the most records that a run can have.
func (s *Setup) records() int { return (s.end-s.firstEpoch)/s.options.Every + 3 }

func (s *Setup) checkRecords() error {
	m := s.model()
	width := 7 + len(m.Terms) + 2*len(m.Records) + len(m.RuleRecords)
	if s.hasModes() {
		width += min(m.Task.Inputs, m.Task.Outputs, s.data.Len())
	}
	if s.records() > maxRecorded/width {
		return fmt.Errorf("a record every %d of %d epochs would take over a gigabyte; raise the option Every",
			s.options.Every, s.options.Epochs)
	}
	return nil
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func copyAll(matrices []*mat.Dense) []*mat.Dense {
	copies := slices.Clone(matrices)
	for i, m := range copies {
		copies[i] = mat.DenseCopyOf(m)
	}
	return copies
}
