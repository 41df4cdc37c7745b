package learner

import (
	"fmt"
	"maps"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/plan"
)

// Values are the inputs of a graph, by name.
type Values = map[string]*mat.Dense

// A Purpose tells apart the streams of random numbers that one seed gives.
type Purpose uint64

// The purposes.
const (
	FirstWeights Purpose = iota + 1
	FirstState
	UpdateNoise
	ItemOrder
	Probe
)

// A Stream is a generator that can jump to any of a seed's streams.
type Stream struct {
	*rand.Rand
	source *rand.PCG
}

// NewStream returns the stream of a seed for a purpose and an index, such as a layer or an epoch.
func NewStream(seed int64, purpose Purpose, index int) Stream {
	source := new(rand.PCG)
	s := Stream{rand.New(source), source}
	s.Jump(seed, purpose, index)
	return s
}

// Jump restarts s as [NewStream] would start it.
func (s Stream) Jump(seed int64, purpose Purpose, index int) {
	// Nearby seeds are nearby states of the generator, so its own output spreads them apart.
	s.source.Seed(uint64(seed), uint64(purpose)<<56^uint64(index))
	s.source.Uint64()
	s.source.Seed(s.source.Uint64(), s.source.Uint64())
}

// Normal returns a matrix of normal numbers with the standard deviation sd.
func (s Stream) Normal(shape graph.Shape, sd float64) *mat.Dense {
	data := make([]float64, shape.Rows*shape.Cols)
	for i := range data {
		data[i] = sd * s.NormFloat64()
	}
	return mat.NewDense(shape.Rows, shape.Cols, data)
}

// Scalar returns x as a matrix.
func Scalar(x float64) *mat.Dense { return mat.NewDense(1, 1, []float64{x}) }

// Settings returns the rate and parameters as inputs.
func Settings(rate float64, params map[string]float64) Values {
	values := Values{graph.InputRate: Scalar(rate)}
	for name, x := range params {
		values[graph.ParamInput(name)] = Scalar(x)
	}
	return values
}

// WithNoise returns values, with a draw of each of the rule's noises added.
func WithNoise(r *graph.Rule, values Values, random Stream) Values {
	values = maps.Clone(values)
	for _, id := range r.Noise {
		values[r.Graph.Nodes[id].Name] = random.Normal(r.Graph.Shape(id), 1)
	}
	return values
}

// FirstStates computes the rule's states as training begins, by their input
// names. The values hold the settings, time, weights and first items.
func FirstStates(r *graph.Rule, values Values, seed int64) (Values, error) {
	states := Values{}
	if len(r.States) > 0 {
		values = WithNoise(r, values, NewStream(seed, FirstState, 0))
	}
	for _, s := range r.States {
		first, err := plan.Evaluate(r.Graph, values, []graph.ID{s.First})
		if err != nil {
			return nil, err
		}
		name := graph.StateInput(s.Name)
		values[name], states[name] = first[0], first[0]
	}
	return states, nil
}

// Kept returns the inputs that last from one update to the next: the weights, then any biases, then the states.
func Kept(r *graph.Rule) (kept []graph.Node) {
	sizes := r.Network.Sizes
	for k := 1; k < len(sizes); k++ {
		kept = append(kept, graph.Node{Name: graph.WeightInput(k), Shape: graph.Shape{Rows: sizes[k], Cols: sizes[k-1]}})
	}
	for k := 1; k < len(sizes) && r.Network.Bias; k++ {
		kept = append(kept, graph.Node{Name: graph.BiasInput(k), Shape: graph.Shape{Rows: sizes[k], Cols: 1}})
	}
	for _, s := range r.States {
		kept = append(kept, r.Graph.Nodes[s.Node])
	}
	return kept
}

// CheckStart returns an error unless values holds all that [Kept] lists, in its shapes.
func CheckStart(r *graph.Rule, values Values) error {
	for _, n := range Kept(r) {
		if values[n.Name] == nil {
			return fmt.Errorf("the rule needs %s, which the network so far does not have", n.Name)
		}
		if got := graph.ShapeOf(values[n.Name]); got != n.Shape {
			return fmt.Errorf("%s is %v, but the rule needs it %v", n.Name, got, n.Shape)
		}
	}
	return nil
}

// AddChanges calls the rule's plain Go function, if it has one, and adds what it returns to values.
func AddChanges(r *graph.Rule, values Values) error {
	if r.Func == nil {
		return nil
	}
	changes, err := r.Func(values)
	for i, change := range changes {
		values[graph.ChangeInput(i+1)] = change
	}
	return err
}
