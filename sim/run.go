package sim

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/vec"
)

// A Run is the result of training one network. It owns all that it holds, except that
// inputs of over 64 MB are the matrix that was given. Its methods never read those, nor any edit of Data.
type Run struct {
	// Setup gives this run again.
	Setup   *Setup
	Data    *dataset.Set
	Rule    string
	Network string // in words
	Params  map[string]float64
	Options Options // with the defaults filled in
	Version string  // of rulelab

	// Weights are those at the last record, in the network's order. Biases are columns, and nil without
	// Options.Bias. State holds the rule's states by name. To change them, use [Run.Lesion].
	Weights, Biases []*mat.Dense
	State           map[string]*mat.Dense

	// Diverged is set if the run blew up, which happened within DivergedAt epochs. If the loss or a weight stopped
	// being finite, the records and Weights end one epoch before. Otherwise the loss grew to over a thousand times
	// both its first value and the targets' summed squares, and the network did not then learn after all; or it
	// grew to twice those, and the units fell silent.
	Diverged   bool
	DivergedAt int
	// Interrupted is set if training was cancelled, so that the records end early.
	Interrupted bool
	// Unsettled counts the times that a loop gave up before it had settled.
	Unsettled int

	// Epochs says after how many epochs each record was taken: 0, Every, 2·Every, and so on, and at the end.
	Epochs []int
	// Loss is the network's loss on all items at each record, or NaN if it has none. Unless
	// the network says otherwise, it is the squared error, summed over features, items and steps.
	Loss []float64
	// Records are the other series beside Epochs: see [Run.Record].
	Records []Record
	// Modes are the singular vectors and values of Y Xᵀ. There are none if they would take long to find: see
	// [Run.WithModes].
	Modes *dataset.Modes
	// Strengths has a row for each record: the diagonal of Uᵀ Ŷ Xᵀ V. It is empty if there are no modes.
	Strengths *mat.Dense
	// OutputIntegral is the integral of Ŷ over epochs, by trapezoids between the records.
	OutputIntegral *mat.Dense
	// Terms are the parts of the change to the first weights, and
	// UpdateNorm is the Frobenius norm of their sum, at each record.
	Terms      []Term
	UpdateNorm []float64
	// Snapshots are the weights at all or some of the records, as Options.Snapshots says.
	Snapshots []Snapshot

	private private
}

// private is what a run knows that no edit can reach.
type private struct {
	first        learner.Values // at the first record, if known
	checksum     uint64         // of the last weights and biases; 0 if the run was not made by training
	lastSnapshot uint64         // the same of the last snapshot
}

// A Record is a number at each of a run's Epochs.
type Record struct {
	Name   string
	Values []float64
}

// A Term is what one name given to [rule.Net.Learn] adds to the first weights.
type Term struct {
	Name string
	// Supervised is set if it depends on the targets, directly or through a state of
	// the rule. That cannot be known of a rule that is not [Setup.Portable].
	Supervised bool
	// Norm is its Frobenius norm at each record.
	Norm []float64
}

// newRun returns a run of s that has no records yet.
func (s *Setup) newRun() *Run {
	return &Run{
		Setup: s, Data: s.Data(), Rule: s.Rule(), Network: s.describeNetwork(),
		Params: s.Params(), Options: s.Options(), Version: Version,
	}
}

// HasOutput reports whether the network has an output.
func (r *Run) HasOutput() bool { return r.Setup == nil || r.Setup.template.Output != model.None }

// Layered reports whether the network is the standard feedforward one.
func (r *Run) Layered() bool { return r.Setup == nil || r.Setup.template.Standard }

// HiddenLayers counts the layers of [Run.Activity] between the inputs and the output.
func (r *Run) HiddenLayers() int {
	if r.Setup == nil {
		return len(r.Weights) - 1
	}
	return len(r.Setup.template.Activities)
}

// Classifier reports whether the network's outputs are probabilities: a softmax or a sigmoid.
func (r *Run) Classifier() bool { return r.Setup != nil && r.Setup.template.Classifier }

// RecordNames lists what [Run.Record] can give.
func (r *Run) RecordNames() (names []string) {
	if r.Setup == nil || r.Setup.template.Loss != model.None {
		names = append(names, model.LossRecord)
	}
	for _, record := range r.Records {
		names = append(names, record.Name)
	}
	return names
}

// Record returns a number for each of Epochs: "loss", "correct" where the targets are classes, or a record of the
// network or the rule. With Options.Test there are also "test loss", "test correct" and so on. It panics on any other
// name.
func (r *Run) Record(name string) []float64 {
	r.mustBeWhole()
	if !slices.Contains(r.RecordNames(), name) {
		panic(fmt.Errorf("sim: the run has no record %q; it has %q", name, r.RecordNames()))
	}
	if i := r.findRecord(name); i >= 0 {
		return slices.Clone(r.Records[i].Values)
	}
	return slices.Clone(r.Loss)
}

func (r *Run) findRecord(name string) int {
	return slices.IndexFunc(r.Records, func(record Record) bool { return record.Name == name })
}

func (r *Run) appendRecord(name string, value float64) {
	i := r.findRecord(name)
	if i < 0 {
		i, r.Records = len(r.Records), append(r.Records, Record{Name: name})
	}
	r.Records[i].Values = append(r.Records[i].Values, value)
}

// WeightNames returns the names of Weights, in their order.
func (r *Run) WeightNames() (names []string) {
	for _, w := range r.Setup.model().Of(model.Weight) {
		names = append(names, w.Name)
	}
	return names
}

// Weight returns a copy of one of the last weights, biases or states, by its name. It panics on any other name.
func (r *Run) Weight(name string) *mat.Dense {
	r.mustBeWhole()
	var names []string
	for _, v := range r.Setup.model().Variables {
		if v.Name == name {
			return mat.DenseCopyOf(r.Setup.values(r.last())[v.Input()])
		}
		names = append(names, v.Name)
	}
	panic(fmt.Errorf("sim: the run has no weight %q; it has %q", name, names))
}

// Last returns a copy of the network at the end. It panics if the run fails its [Run.Check].
func (r *Run) Last() Snapshot {
	r.mustBeWhole()
	return r.last().Copy()
}

func (r *Run) last() Snapshot {
	return Snapshot{Epoch: r.Epochs[len(r.Epochs)-1], Weights: r.Weights, Biases: r.Biases, State: r.State}
}

func (r *Run) setLast(s Snapshot) {
	r.Weights, r.Biases, r.State = s.Weights, s.Biases, s.State
	r.private.checksum, r.private.lastSnapshot = s.checksum(), r.lastSnapshotSum()
}

// lastSnapshotSum returns the checksum of the snapshot of the last network, or 0 if there is none.
func (r *Run) lastSnapshotSum() uint64 {
	if n := len(r.Snapshots); n > 0 && r.Snapshots[n-1].Epoch == r.last().Epoch {
		return r.Snapshots[n-1].checksum()
	}
	return 0
}

func (r *Run) edited() bool {
	if r.private.checksum == 0 {
		return false
	}
	snapshot := r.lastSnapshotSum()
	return r.private.checksum != r.last().checksum() || snapshot != 0 && snapshot != r.private.lastSnapshot
}

// Check returns an error if Weights, Biases or the last snapshot were edited,
// since the records would then be those of another network.
func (r *Run) Check() error {
	if r == nil {
		return errors.New("sim: the run is nil")
	}
	if r.edited() {
		return errors.New("sim: the run's weights were edited, so its records are those of another network; " +
			"train it again, and edit a copy with run.Lesion(func(s sim.Snapshot) { s.Weights[0].Set(0, 0, 0) })")
	}
	return nil
}

func (r *Run) mustBeWhole() {
	if err := r.Check(); err != nil {
		panic(err)
	}
}

// checksum is that of the weights and biases, and is never 0.
func (s Snapshot) checksum() uint64 {
	var sum uint32
	add := func(numbers []float64) { sum = crc32.Update(sum, crc32.IEEETable, vec.Matrix{Data: numbers}.Bytes()) }
	for _, m := range slices.Concat(s.Weights, s.Biases) {
		if m == nil {
			continue
		}
		raw := m.RawMatrix()
		if raw.Stride == raw.Cols { // which gives the same sooner
			add(raw.Data[:raw.Rows*raw.Cols])
			continue
		}
		for i := range raw.Rows {
			add(m.RawRowView(i))
		}
	}
	return uint64(sum) + 1
}
