package sim

import (
	"maps"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// A Snapshot is a network after some number of epochs.
type Snapshot struct {
	Epoch           int
	Weights, Biases []*mat.Dense
	State           map[string]*mat.Dense
}

// Copy returns a snapshot that shares nothing with s.
func (s Snapshot) Copy() Snapshot {
	s.Weights, s.Biases, s.State = copyAll(s.Weights), copyAll(s.Biases), maps.Clone(s.State)
	for name, m := range s.State {
		s.State[name] = mat.DenseCopyOf(m)
	}
	return s
}

// add gives the snapshot the value of its next variable.
func (s *Snapshot) add(v model.Variable, value *mat.Dense) {
	switch v.Kind {
	case model.Weight:
		s.Weights = append(s.Weights, value)
	case model.Bias:
		s.Biases = append(s.Biases, value)
	default:
		if s.State == nil {
			s.State = map[string]*mat.Dense{}
		}
		s.State[v.Name] = value
	}
}

// snapshot returns the network whose variables have the given values.
func (s *Setup) snapshot(values learner.Values) (snapshot Snapshot) {
	for _, v := range s.model().Variables {
		snapshot.add(v, values[v.Input()])
	}
	return snapshot
}

// values returns a snapshot as the inputs of a graph. It leaves out what the snapshot lacks.
func (s *Setup) values(snapshot Snapshot) learner.Values {
	values, m := learner.Values{}, s.model()
	byKind := map[model.Kind][]*mat.Dense{model.Weight: snapshot.Weights, model.Bias: snapshot.Biases}
	for kind, matrices := range byKind {
		for i, v := range m.Of(kind) {
			if i < len(matrices) {
				values[v.Input()] = matrices[i]
			}
		}
	}
	for _, v := range m.Of(model.State) {
		values[v.Input()] = snapshot.State[v.Name]
	}
	maps.DeleteFunc(values, func(_ string, m *mat.Dense) bool { return m == nil })
	return values
}

const (
	// snapshotBudget is how many numbers the snapshots of a run hold by default: 128 MB.
	snapshotBudget = 1 << 24
	// slabSize is how many numbers of small snapshots are allocated at once.
	slabSize = 1 << 15
	// leastAside is the size of matrix that is worth copying on another core.
	leastAside = 1 << 16
)

// mostSnapshots returns how many snapshots a run may keep.
func (s *Setup) mostSnapshots() int {
	size := 0
	for _, v := range s.model().Variables {
		size += s.model().Shape(v).Rows * s.model().Shape(v).Cols
	}
	switch asked := s.options.Snapshots; {
	case asked < 0:
		return 0
	case asked == 0:
		return max(2, snapshotBudget/size)
	default:
		return max(2, min(asked, maxRecorded/size))
	}
}

// An album takes the snapshots of a run.
type album struct {
	variables []model.Variable
	inputs    []string
	weights   int
	stride    int          // records between snapshots; 0 for no snapshots
	count     int          // about how many there will be
	slabs     [][]float64  // for each variable, memory for the next snapshots
	unchanged []*mat.Dense // the run's one copy of each that never changes
	// aside is set if records have so many outputs that other cores can copy large matrices meanwhile.
	aside   bool
	copying sync.WaitGroup
}

func newAlbum(s *Setup, from, cores int) *album {
	m := s.model()
	a := &album{variables: m.Variables, weights: len(m.Of(model.Weight))}
	a.aside = cores > 1 && s.data.Y.Rows*s.data.Len() >= leastAside
	a.slabs, a.unchanged = make([][]float64, len(a.variables)), make([]*mat.Dense, len(a.variables))
	for _, v := range a.variables {
		a.inputs = append(a.inputs, v.Input())
	}
	if most := s.mostSnapshots(); most > 0 {
		// The first and last networks are always kept, so the stride spans the gaps between.
		gaps := max(1, ceilDiv(s.end-from+from%s.options.Every, s.options.Every))
		a.stride = ceilDiv(gaps, most-1)
		a.count = gaps/a.stride + 2
	}
	return a
}

func (a *album) wants(record int, last bool) bool {
	return a.stride > 0 && (last || record%a.stride == 0)
}

// take returns a copy of a saved network, which is complete after [album.wait].
func (a *album) take(net *learner.Learner, saved *plan.State, epoch int) Snapshot {
	snapshot := Snapshot{Epoch: epoch, Weights: make([]*mat.Dense, 0, a.weights)}
	headers := make([]mat.Dense, len(a.variables))
	for i, v := range a.variables {
		m := net.Saved(saved, a.inputs[i])
		if !m.Exists() {
			if a.unchanged[i] == nil {
				a.unchanged[i] = mat.DenseCopyOf(net.Value(a.inputs[i]))
			}
			snapshot.add(v, a.unchanged[i])
			continue
		}
		size := m.Rows * m.Cols
		if len(a.slabs[i]) == 0 {
			a.slabs[i] = make([]float64, size*max(1, min(slabSize/size, a.count)))
		}
		data := a.slabs[i][:size:size]
		headers[i].SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols, Data: data})
		a.slabs[i] = a.slabs[i][size:]
		snapshot.add(v, &headers[i])
		if a.aside && size >= leastAside {
			a.copyAside(&headers[i], m)
		} else {
			m.AppendTo(data[:0])
		}
	}
	return snapshot
}

// copyAside copies on another goroutine. Memory that is new to the process can be slow to fill.
func (a *album) copyAside(dst *mat.Dense, src plan.Matrix) { a.copying.Go(func() { src.CopyTo(dst) }) }

func (a *album) wait() { a.copying.Wait() }

// thin returns at most the given number of snapshots, which is at least 2: the first, the last, and others about evenly
// spaced.
func thin(snapshots []Snapshot, most int) []Snapshot {
	if len(snapshots) <= most {
		return snapshots
	}
	first, last := snapshots[0], snapshots[len(snapshots)-1]
	// The spacing doubles as a run grows, so that those kept before still lie near its multiples.
	spacing := 1
	for (last.Epoch-first.Epoch-1)/spacing > most-2 {
		spacing *= 2
	}
	stretch := func(s Snapshot) int { return (s.Epoch - first.Epoch) / spacing }
	together := func(a, b Snapshot) bool { return stretch(a) == stretch(b) }
	kept := slices.CompactFunc(snapshots[:len(snapshots)-1], together)
	return append(kept, last)
}
