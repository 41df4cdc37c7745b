// Package plan compiles a graph into fixed sequences of vector kernels on fixed memory.
//
// The stages, each in its own file:
//
//   - translate and expr share equal subexpressions, compute what is constant,
//     and drop identities, zeros and branches not taken;
//   - rewrite and chain reuse products, take out common factors and order chains;
//   - lower folds scaling and summing into the operation before;
//   - layout chooses which matrices are stored transposed;
//   - schedule and memory order the operations and let them work in place.
//
// The rewriting is that of real numbers, so rounding may differ from the
// expression as written. A matrix times a constant zero is zero even if some
// of its elements are not finite.
package plan

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/isa"
	"rulelab/sim/internal/vec"
)

// maxElements bounds the memory of a plan: 16 GB.
const maxElements = 1 << 31

// A Spec says what to compile. The graph's inputs that are not among Constants are variables.
type Spec struct {
	Graph     *graph.Graph
	Constants map[string]*mat.Dense
	// Updates are all computed from the same old values, and applied together.
	Updates []Update
	// Outputs are computed by [Plan.Observe] alone.
	Outputs []graph.ID
	// Cores is the most goroutines that share one large operation.
	Cores int
}

// An Update gives the next value of a variable.
type Update struct{ Variable, Next graph.ID }

// A Plan is a compiled Spec with the values of its variables, which begin as
// zero. It is not safe for concurrent use, and allocates nothing as it runs on one core.
type Plan struct {
	// Outputs holds the outputs from one Observe until the plan next runs.
	Outputs []Matrix

	variables     map[string]Matrix
	offsets       map[string]int // of the updated variables, within state
	step, observe *vec.Program
	cores         int
	state         []float64 // the memory of the updated variables
}

// Compile compiles s for the instruction set in use. The constants are copied.
func Compile(s Spec) (p *Plan, err error) {
	defer graph.Catch(&err)
	set := isa.Current()
	t := newTranslator(s.Graph, s.Constants)
	l := &lowering{uses: uses{}, done: map[term]ref{}}
	passes := []*pass{newPass(t.algebra, reuseProducts), newPass(t.algebra, regroup)}
	lower := func(nodes []graph.ID, weight float64) []ref {
		terms := t.all(nodes)
		for _, p := range passes {
			terms = p.run(terms)
		}
		return l.results(terms, weight)
	}

	// Updates come first, so that outputs reuse their work and cannot change it.
	var variables, next []graph.ID
	for _, u := range s.Updates {
		variables, next = append(variables, u.Variable), append(next, u.Next)
	}
	var updates []link
	for i, r := range lower(next, 1) {
		updates = append(updates, link{l.lower(t.all(variables[i : i+1])[0]).value, r})
	}
	outputs := lower(s.Outputs, 0.1)
	memory := &store{set: set, lasting: map[storageKey]*buffer{}, ones: l.lower(t.fill(graph.Shape{Rows: 1, Cols: 1}, 1))}
	chooseLayout(l.values, updates, vec.Lanes(set))
	return build(memory, l.values, updates, outputs, s.Cores)
}

// build schedules both programs and gives them their memory.
func build(memory *store, values []*value, updates []link, outputs []ref, cores int) (*Plan, error) {
	for _, u := range updates {
		memory.stored(storageKey{ref: ref{u.from, u.from.flipped}})
	}
	step, _ := newSchedule(memory, nil, updates)
	observe, results := newSchedule(memory, outputs, updates)
	size, stateSize := 0, 0
	for i, b := range memory.order {
		if b.offset, size = size, size+vec.RoundUp(b.size(), cacheLine); i < len(updates) {
			stateSize = size
		}
	}
	size = max(step.place(size, nil), observe.place(size, results))
	if size > maxElements {
		return nil, fmt.Errorf("training would need %d GB of memory, and the limit is %d", size>>27, maxElements>>27)
	}

	a := newArena(size)
	for _, b := range memory.order {
		if b.content.expr != nil {
			b.content.copyTo(a.matrix(b.view(false)), b.Rows, b.Cols)
		}
	}
	p := &Plan{variables: map[string]Matrix{}, offsets: map[string]int{}, step: a.assemble(step), observe: a.assemble(observe), cores: cores, state: a[:stateSize]}
	for i, v := range results {
		p.Outputs = append(p.Outputs, Matrix{a.matrix(v), outputs[i].shape()})
	}
	for _, v := range values {
		if b := memory.lasting[storageKey{ref: ref{v, v.flipped}}]; b != nil && !v.fixed() {
			p.variables[v.source.name] = Matrix{a.matrix(b.view(v.flipped)), v.Shape}
			if b.offset < stateSize {
				p.offsets[v.source.name] = b.offset
			}
		}
	}
	return p, nil
}

// Variable returns the memory of the named variable. It has no Data if the plan never reads it.
func (p *Plan) Variable(name string) Matrix { return p.variables[name] }

// Step applies the updates the given number of times. If ctx is cancelled it
// soon returns the cause, and the variables are then of no use.
func (p *Plan) Step(ctx context.Context, times int) error { return p.step.Run(ctx, times, p.cores) }

// Observe computes the outputs from the variables as they are, and then does exactly what one Step does.
func (p *Plan) Observe(ctx context.Context) error { return p.observe.Run(ctx, 1, p.cores) }

// Save returns the values of the updated variables, in dst if it is large enough.
func (p *Plan) Save(dst []float64) []float64 {
	return append(dst[:0], p.state...)
}

// Saved returns an updated variable as it is within what Save gave. It has no Data for any other name.
func (p *Plan) Saved(saved []float64, name string) Matrix {
	offset, ok := p.offsets[name]
	if !ok {
		return Matrix{}
	}
	m := p.variables[name]
	m.Data = saved[offset:]
	return m
}

// Restore returns the updated variables to what Save gave.
func (p *Plan) Restore(saved []float64) { copy(p.state, saved) }

// A Matrix is a variable or an output, within a plan's memory.
type Matrix struct {
	vec.Matrix
	graph.Shape
}

// NewMatrix returns a matrix of zeros that belongs to no plan.
func NewMatrix(s graph.Shape) Matrix {
	return Matrix{vec.Matrix{Data: make([]float64, s.Rows*s.Cols), Row: s.Cols, Col: 1}, s}
}

// Set sets an element.
func (m Matrix) Set(i, j int, x float64) { m.Data[i*m.Row+j*m.Col] = x }

// Load copies src, which has m's shape, into m.
func (m Matrix) Load(src *mat.Dense) {
	for i := range m.Rows {
		for j, x := range src.RawRowView(i) {
			m.Set(i, j, x)
		}
	}
}

// AppendTo appends the elements to dst, row by row.
func (m Matrix) AppendTo(dst []float64) []float64 {
	first := len(dst)
	dst = slices.Grow(dst, m.Rows*m.Cols)[:first+m.Rows*m.Cols]
	for i := range m.Rows {
		from, to := m.Data[i*m.Row:], dst[first+i*m.Cols:][:m.Cols]
		if m.Col == 1 {
			copy(to, from)
			continue
		}
		for j := range to {
			to[j] = from[j*m.Col]
		}
	}
	return dst
}

// Dense returns a copy of m.
func (m Matrix) Dense() *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, m.AppendTo(make([]float64, 0, m.Rows*m.Cols)))
}
