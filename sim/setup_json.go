package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/learner"
)

// setupFormat is the version of a stored Setup.
const setupFormat = 1

type storedSetup struct {
	Format     int
	Params     map[string]float64
	Options    Options
	Start      []storedMatrix          `json:",omitempty"`
	Phases     []storedPhase           `json:",omitempty"`
	FirstEpoch int                     `json:",omitempty"`
	Resumed    map[string]storedMatrix `json:",omitempty"`
	Earlier    []*Setup                `json:",omitempty"`
	Data       storedSet
	Traces     []*graph.Rule
}

type storedPhase struct {
	Data   storedSet
	Epochs int
}

type storedSet struct {
	Name                    string
	Items, Features, Inputs []string
	X, Y                    storedMatrix
}

type storedMatrix struct {
	graph.Shape
	Data graph.Floats
}

func storeMatrix(m *mat.Dense) storedMatrix {
	return storedMatrix{graph.ShapeOf(m), mat.DenseCopyOf(m).RawMatrix().Data}
}

// dense returns an empty matrix, which later checks refuse, if m is malformed.
func (m storedMatrix) dense() *mat.Dense {
	if m.Check() != nil || len(m.Data) != m.Rows*m.Cols {
		return &mat.Dense{}
	}
	return mat.NewDense(m.Rows, m.Cols, m.Data)
}

func storeSet(ds *dataset.Set) storedSet {
	return storedSet{ds.Name, ds.Items, ds.Features, ds.Inputs, storeMatrix(ds.X), storeMatrix(ds.Y)}
}

func (s storedSet) set() *dataset.Set {
	return &dataset.Set{Name: s.Name, Items: s.Items, Features: s.Features, Inputs: s.Inputs, X: s.X.dense(), Y: s.Y.dense()}
}

// MarshalJSON stores all of s, in bytes that are the same for equal setups.
// Unless s is [Setup.Portable], what is read back can be examined but not trained.
func (s *Setup) MarshalJSON() ([]byte, error) {
	stored := storedSetup{
		Format: setupFormat, Params: s.params, Options: s.options, Data: storeSet(s.data), Traces: s.traces,
		FirstEpoch: s.firstEpoch, Resumed: map[string]storedMatrix{}, Earlier: s.earlier,
	}
	for _, w := range s.options.Start {
		stored.Start = append(stored.Start, storeMatrix(w))
	}
	for _, p := range s.options.Phases {
		stored.Phases = append(stored.Phases, storedPhase{storeSet(p.Data), p.Epochs})
	}
	for name, m := range s.resumed {
		stored.Resumed[name] = storeMatrix(m)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Setup) UnmarshalJSON(data []byte) error {
	var stored storedSetup
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Format != setupFormat {
		return fmt.Errorf("sim: the settings are in format %d, and rulelab %s reads format %d", stored.Format, Version, setupFormat)
	}
	for _, t := range stored.Traces {
		if err := t.Check(); err != nil {
			return fmt.Errorf("sim: %w", err)
		}
	}
	o := stored.Options
	for _, w := range stored.Start {
		o.Start = append(o.Start, w.dense())
	}
	for _, p := range stored.Phases {
		o.Phases = append(o.Phases, Phase{p.Data.set(), p.Epochs})
	}
	read, err := prepare(stored.Data.set(), nil, o, func(network graph.Network) (*graph.Rule, error) {
		return findTrace(stored.Traces, network, func(graph.Network) (*graph.Rule, error) {
			return nil, errors.New("sim: the stored rule does not fit the stored network")
		})
	})
	if err == nil {
		read, err = read.Vary(o, stored.Params)
	}
	if err != nil {
		return err
	}
	if len(stored.Params) != len(read.params) {
		return errors.New("sim: the stored settings lack a parameter of the rule")
	}
	if err := read.resume(&stored); err != nil {
		return fmt.Errorf("sim: the stored settings are malformed: %w", err)
	}
	*s = *read
	return nil
}

// resume gives s what it takes over from the run that it continues, if there is one.
func (s *Setup) resume(stored *storedSetup) error {
	if stored.FirstEpoch == 0 && len(stored.Resumed) == 0 {
		return nil
	}
	if stored.FirstEpoch < 1 || stored.FirstEpoch > math.MaxInt/2 || slices.Contains(stored.Earlier, nil) {
		return fmt.Errorf("they cannot continue from epoch %d", stored.FirstEpoch)
	}
	s.firstEpoch, s.resumed, s.earlier = stored.FirstEpoch, learner.Values{}, stored.Earlier
	for name, m := range stored.Resumed {
		s.resumed[name] = m.dense()
	}
	return learner.CheckStart(s.traces[0], s.resumed)
}
