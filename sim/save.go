package sim

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/npz"
	"rulelab/sim/internal/tidy"
)

var runFormat = npz.Format{Kind: "run", Version: 1}

// aboutRun is the part of a saved run that is not arrays.
type aboutRun struct {
	Rule                    string
	Params                  map[string]float64
	Options                 Options
	Version                 string
	Data                    string
	Items, Features, Inputs []string
	Diverged                bool
	DivergedAt              int
	Terms                   []Term // without their norms
	States                  []string
}

// Save writes the whole run as a NumPy .npz archive, which [Load] reopens.
// If path ends in .csv, it writes the table of [Run.WriteCSV] instead. A failed save leaves the old file as it was.
func (r *Run) Save(path string) error {
	if r.Setup == nil {
		return errNotTrained
	}
	return tidy.Save(path, r.WriteCSV, runFormat, r.write)
}

var errNotTrained = errors.New("sim: the run is empty; runs come from Train or Load")

// Load reopens a run that [Run.Save] wrote. It can be measured, drawn and continued like the original,
// except that a rule made by [rule.Func] cannot train again.
func Load(path string) (*Run, error) {
	r := &Run{}
	if err := npz.Open(path, runFormat, r.read); err != nil {
		return nil, err
	}
	return r, nil
}

// MarshalBinary returns the archive that [Run.Save] writes.
func (r *Run) MarshalBinary() ([]byte, error) {
	if r.Setup == nil {
		return nil, errNotTrained
	}
	var archive bytes.Buffer
	err := npz.Write(&archive, runFormat, r.write)
	return archive.Bytes(), err
}

// UnmarshalBinary reads what [Run.MarshalBinary] returned.
func (r *Run) UnmarshalBinary(data []byte) error {
	return npz.Read(bytes.NewReader(data), int64(len(data)), runFormat, r.read)
}

func (r *Run) write(w *npz.Writer) {
	about := aboutRun{
		Rule: r.Rule, Params: r.Params, Options: r.Options, Version: r.Version,
		Data: r.Data.Name, Items: r.Data.Items, Features: r.Data.Features, Inputs: r.Data.Inputs,
		Diverged: r.Diverged, DivergedAt: r.DivergedAt, States: slices.Sorted(maps.Keys(r.State)),
	}
	var norms []float64
	for _, t := range r.Terms {
		norms, t.Norm = append(norms, t.Norm...), nil
		about.Terms = append(about.Terms, t)
	}
	w.JSON("about.json", about)
	w.JSON("setup.json", r.Setup)
	w.Matrix("X", r.Data.X)
	w.Matrix("Y", r.Data.Y)
	w.Ints("epochs", r.Epochs)
	w.Floats("loss", r.Loss)
	w.Floats("update_norm", r.UpdateNorm)
	w.Floats("term_norms", norms, len(r.Terms), len(r.Epochs))
	w.Matrix("U", r.Modes.U)
	w.Floats("S", r.Modes.S)
	w.Matrix("V", r.Modes.V)
	w.Matrix("strengths", r.Strengths)
	w.Matrix("output_integral", r.OutputIntegral)

	epochs := make([]int, len(r.Snapshots))
	for i, s := range r.Snapshots {
		epochs[i] = s.Epoch
	}
	w.Ints("snapshot_epochs", epochs)
	last := r.Last()
	for _, part := range about.parts() {
		w.Matrix(part.name, part.get(last))
		stack := make([]*mat.Dense, len(r.Snapshots))
		for i, s := range r.Snapshots {
			stack[i] = part.get(s)
		}
		w.Stack("snapshot_"+part.name, stack)
	}
}

func (r *Run) read(in *npz.Reader) error {
	var (
		about aboutRun
		setup Setup
	)
	in.JSON("about.json", &about)
	in.JSON("setup.json", &setup)
	*r = Run{
		Setup: &setup, Data: setup.data, Rule: about.Rule, Params: about.Params, Options: setup.Options(), Version: about.Version,
		Diverged: about.Diverged, DivergedAt: about.DivergedAt, Terms: about.Terms, Epochs: in.Ints("epochs", -1),
		Modes:     &dataset.Modes{U: in.Matrix("U"), S: in.Floats("S", -1), V: in.Matrix("V")},
		Strengths: in.Matrix("strengths"), OutputIntegral: in.Matrix("output_integral"),
	}
	records := len(r.Epochs)
	r.Loss, r.UpdateNorm = in.Floats("loss", records), in.Floats("update_norm", records)
	norms := in.Floats("term_norms", len(r.Terms), records)
	if in.Err() != nil || records == 0 {
		return errors.New("it holds no records")
	}
	for i := range r.Terms {
		r.Terms[i].Norm = slices.Clone(norms[i*records:][:records])
	}

	for _, epoch := range in.Ints("snapshot_epochs", -1) {
		r.Snapshots = append(r.Snapshots, Snapshot{Epoch: epoch})
	}
	var last Snapshot
	for _, part := range about.parts() {
		part.add(&last, in.Matrix(part.name))
		for i, m := range in.Stack("snapshot_"+part.name, len(r.Snapshots)) {
			part.add(&r.Snapshots[i], m)
		}
	}
	r.Weights, r.Biases, r.State = last.Weights, last.Biases, last.State
	return nil
}

// A part is one matrix of a network, with the name of its array.
type part struct {
	name string
	get  func(Snapshot) *mat.Dense
	add  func(*Snapshot, *mat.Dense) // in the order of the parts
}

// parts numbers the states, since their names are the user's text.
func (a aboutRun) parts() (parts []part) {
	for k := range len(a.Options.Hidden) + 1 {
		parts = append(parts, part{fmt.Sprint("W", k+1),
			func(s Snapshot) *mat.Dense { return s.Weights[k] },
			func(s *Snapshot, m *mat.Dense) { s.Weights = append(s.Weights, m) }})
		if a.Options.Bias {
			parts = append(parts, part{fmt.Sprint("b", k+1),
				func(s Snapshot) *mat.Dense { return s.Biases[k] },
				func(s *Snapshot, m *mat.Dense) { s.Biases = append(s.Biases, m) }})
		}
	}
	for i, name := range a.States {
		parts = append(parts, part{fmt.Sprint("state", i+1),
			func(s Snapshot) *mat.Dense { return s.State[name] },
			func(s *Snapshot, m *mat.Dense) {
				if s.State == nil {
					s.State = map[string]*mat.Dense{}
				}
				s.State[name] = m
			}})
	}
	return parts
}
