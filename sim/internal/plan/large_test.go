package plan

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
)

func newMaker(seed int) *maker {
	return &maker{
		Rand: rand.New(rand.NewPCG(uint64(seed), 0)), g: &graph.Graph{}, made: map[graph.Shape][]graph.ID{},
		values: map[string]*mat.Dense{}, constants: map[string]*mat.Dense{},
	}
}

// share returns one in n of the graphs to try, and fewer still in a short test.
func share(n int) int {
	if testing.Short() {
		n *= 5
	}
	return *graphs / n
}

// compiled returns the plan of s, with its variables set to values.
func compiled(t *testing.T, s Spec, values map[string]*mat.Dense) *Plan {
	t.Helper()
	p, err := Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range values {
		if m := p.Variable(name); m.Exists() {
			m.Load(value)
		}
	}
	return p
}

// Equal sides let operations be cut either way, and leave the most room for pieces to collide.
func TestLargeGraphsGiveTheSameNumbersOnAnyCores(t *testing.T) {
	trials, split := share(10), 0
	for seed := range trials {
		m := newMaker(seed)
		side := 33 + m.IntN(200)
		m.sizes = []int{1, 1 + m.IntN(20), side, side, []int{side, 33 + m.IntN(200)}[seed%2]}
		m.loops = seed % 3
		s := m.spec()
		s.Float32 = seed%5 == 0
		want, ids := plainly(s.Graph, m.values), slices.Clone(s.Outputs)
		for _, u := range s.Updates {
			ids = append(ids, u.Next)
		}
		var first []*mat.Dense
		for _, s.Cores = range []int{1, 2, 7} {
			p := compiled(t, s, m.values)
			got, err := observed(t.Context(), s, p)
			if err != nil {
				t.Fatalf("seed %d on %d cores: %v", seed, s.Cores, err)
			}
			if first == nil {
				first = got
			}
			for i, id := range ids {
				if !s.Float32 && !s.near(got[i], want(id)) || !mat.Equal(got[i], first[i]) {
					t.Fatalf("seed %d: result %d differs on %d cores", seed, i, s.Cores)
				}
			}
			if s.Cores == 2 && p.sides != nil {
				split++
			}
		}
	}
	if split < trials/20 {
		t.Errorf("only %d of %d plans have two sides", split, trials)
	}
}

// The loop works in the state's own memory, which two sides must then hold alike.
func TestAStateThatSettlesInPlaceIsTheSameOnAnyCores(t *testing.T) {
	m := newMaker(0)
	apply, weights := m.g.Apply, m.random(graph.Shape{Rows: 256, Cols: 256}, 1)
	weights.Scale(0.05, weights)
	state, open := m.variable(256, 16), m.g.Open(20)
	moved := apply(graph.Tanh, apply(graph.Product, m.input(weights, true), open.Carry(state)))
	next := apply(graph.Add, m.g.Ends(open.Close([]graph.ID{moved}))[0], apply(graph.Abs, m.variable(256, 16)))
	s := Spec{Graph: m.g, Constants: m.constants, Updates: []Update{{Variable: state, Next: next}}}
	for _, s.Cores = range []int{1, 2} {
		got, err := observed(t.Context(), s, compiled(t, s, m.values))
		if err != nil || !s.near(got[0], plainly(m.g, m.values)(next)) {
			t.Errorf("the state differs from gonum's on %d cores (error: %v)", s.Cores, err)
		}
	}
}

// observed returns the outputs and then the variables after one update, which a plain step must match.
func observed(ctx context.Context, s Spec, p *Plan) (results []*mat.Dense, err error) {
	current := func() (values []*mat.Dense) {
		for _, u := range s.Updates {
			values = append(values, p.Current(s.Graph.Nodes[u.Variable].Name).Dense())
		}
		return values
	}
	start := p.Save(nil)
	err = p.Step(ctx, 1)
	p.Restore(start)
	err = errors.Join(err, p.Step(ctx, 1)) // two sides exchange their sums the other way round
	stepped := current()
	p.Restore(start)
	err = errors.Join(err, p.Observe(ctx))
	if !slices.EqualFunc(stepped, current(), func(a, b *mat.Dense) bool { return mat.Equal(a, b) }) {
		return nil, errors.New("observing an update changes it")
	}
	for _, out := range p.Outputs {
		results = append(results, out.Dense())
	}
	return append(results, stepped...), err
}

// wideSpec returns a random rule for weights with more inputs than items. Most, but not all, have a dual form.
// The items are constant unless some are known ahead.
func (m *maker) wideSpec(items, ahead int) Spec {
	hidden := 21 + m.IntN(20)
	inputs := 200 + m.IntN(50)
	apply, number := m.g.Apply, m.g.Number
	data := m.random(graph.Shape{Rows: inputs, Cols: items}, 1)
	if data.Scale(0.1, data); m.IntN(3) == 0 {
		data.SetCol(0, mat.Col(nil, items-1, data))
	}
	x, first := m.input(data, ahead == 0), m.random(graph.Shape{Rows: hidden, Cols: inputs}, float64(m.IntN(8)))
	w, xt := m.input(first, false), apply(graph.Transpose, x)
	square := m.input(m.random(graph.Shape{Rows: hidden, Cols: hidden}, 1), false)
	drive := []graph.ID{
		apply(graph.Product, w, x),
		apply(graph.Transpose, apply(graph.Product, xt, apply(graph.Transpose, w))),
		apply(graph.Product, apply(graph.Product, square, w), x),
		apply(graph.Product, apply(graph.Mul, number(-2), w), m.g.Matrix(m.random(m.g.Shape(x), 1))),
		apply(graph.Product, apply(graph.Tanh, w), x),
	}[m.IntN(5)]
	m.sizes = []int{1, hidden, items}
	activity := graph.Shape{Rows: hidden, Cols: items}
	m.made = map[graph.Shape][]graph.ID{activity: {drive}, m.g.Shape(square): {square}}
	if m.IntN(3) == 0 { // the activity settles between the drive and the change
		open := m.g.Open(3)
		h := open.Carry(m.g.Fill(activity, 0))
		settled := apply(graph.Sub, drive, apply(graph.Product, square, apply(graph.Tanh, h)))
		drive = m.g.Ends(open.Close([]graph.ID{settled}))[0]
	}
	next, last := w, w
	for range 1 + m.IntN(3) {
		errors := apply(graph.Tanh, apply(graph.Sub, m.expr(activity, 2), drive))
		plain := apply(graph.Product, errors, xt)
		change := []graph.ID{
			plain, plain,
			apply(graph.Transpose, apply(graph.Product, x, apply(graph.Transpose, errors))),
			apply(graph.Product, square, plain),
			apply(graph.Mul, m.expr(graph.Shape{Rows: hidden, Cols: 1}, 1), plain),
			apply(graph.Sub, plain, w),
			apply(graph.Sub, plain, apply(graph.Mul, apply(graph.RowSums, errors), w)),
			apply(graph.Mul, apply(graph.ColSums, w), plain),
			apply(graph.Add, plain, number(1)),
		}[m.IntN(9)]
		last = apply(graph.Mul, number(0.1*m.NormFloat64()), change)
		next = apply(graph.Add, next, last)
	}
	turned := apply(graph.Product, apply(graph.Tanh, drive), apply(graph.Transpose, drive))
	return Spec{
		Graph: m.g, Constants: m.constants, Ahead: ahead, Items: x,
		Outputs: []graph.ID{m.g.Sum(w), drive, m.g.SumSquares(next), m.g.SumSquares(last)},
		Updates: []Update{{Variable: square, Next: apply(graph.Mul, number(0.1), turned)}, {w, next, first}},
	}
}

func TestDualFormAgreesWithGonum(t *testing.T) {
	trials, duals, decaying := share(25), 0, 0
	for seed := range trials {
		m := newMaker(seed)
		s := m.wideSpec(8+m.IntN(12), 0)
		s.Float32, s.Cores = seed%4 == 0, 1+seed%3
		p := compiled(t, s, m.values)
		if p.dual != nil {
			duals++
			decaying += len(p.dual.whole.variables) - 2
		}
		name := s.Graph.Nodes[s.Updates[1].Variable].Name
		start := p.Save(nil)
		for round := range 4 {
			want := plainly(s.Graph, m.values)
			if err := p.Observe(t.Context()); err != nil {
				t.Fatal(err)
			}
			for i, id := range s.Outputs {
				if !s.near(p.Outputs[i].Dense(), want(id)) {
					t.Fatalf("seed %d, round %d: output %d differs", seed, round, i)
				}
			}
			for _, u := range s.Updates {
				name := s.Graph.Nodes[u.Variable].Name
				if m.values[name] = want(u.Next); !s.near(p.Current(name).Dense(), want(u.Next)) {
					t.Fatalf("seed %d, round %d: %s differs", seed, round, name)
				}
			}
		}
		if !s.near(p.Saved(start, name).Dense(), s.Updates[1].First) {
			t.Fatalf("seed %d: the saved weights are not the first ones", seed)
		}
	}
	if duals < trials/5 || duals > trials*4/5 || decaying == 0 && !testing.Short() {
		t.Errorf("%d of %d plans are in dual form, and %d decay; the test needs some of each", duals, trials, decaying)
	}
}

func TestWindowsAgreeWithGonum(t *testing.T) {
	trials, windows := share(25), 0
	for seed := range trials {
		m := newMaker(seed)
		s := m.wideSpec(1+seed%3/2, 10+m.IntN(8))
		s.Float32, s.Cores = seed%4 == 0, 1+seed%3
		p := compiled(t, s, m.values)
		if p.Window == nil {
			continue
		}
		windows++
		// The second window is left unfinished, and the third shows what the others left behind.
		for _, updates := range []int{p.Window.Updates, 2, 1} {
			items := m.random(p.Window.Items.Shape, 1)
			items.Scale(0.1, items)
			if err := passWindow(t.Context(), m, s, p, items, updates); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
	if windows < trials/10 {
		t.Errorf("only %d of %d plans have a window", windows, trials)
	}
}

func passWindow(ctx context.Context, m *maker, s Spec, p *Plan, items *mat.Dense, updates int) error {
	w, x := p.Window, s.Graph.Nodes[s.Items]
	w.Items.Load(items)
	err := w.Open(ctx)
	for i := range updates {
		w.Select(i)
		m.values[x.Name] = mat.DenseCopyOf(items.Slice(0, x.Rows, i*x.Cols, (i+1)*x.Cols))
		if v := p.Variable(x.Name); v.Exists() {
			v.Load(m.values[x.Name])
		}
		want := plainly(s.Graph, m.values)
		for _, u := range s.Updates {
			m.values[s.Graph.Nodes[u.Variable].Name] = want(u.Next)
		}
		if i > 0 {
			err = errors.Join(err, p.Step(ctx, 1))
			continue
		}
		err = errors.Join(err, p.Observe(ctx))
		for n, id := range s.Outputs {
			if !s.near(p.Outputs[n].Dense(), want(id)) {
				return fmt.Errorf("output %d differs", n)
			}
		}
	}
	err = errors.Join(err, w.Close(ctx))
	for _, u := range s.Updates {
		if name := s.Graph.Nodes[u.Variable].Name; !s.near(p.Current(name).Dense(), m.values[name]) {
			return fmt.Errorf("%s differs after a window of %d", name, updates)
		}
	}
	return err
}

// Errors are targets less a product of thin factors. If the targets are sparse, no update needs them whole.
func TestSparseTargetsKeepUpdatesThin(t *testing.T) {
	m := newMaker(0)
	g, apply := m.g, m.g.Apply
	w1, w2, whole := m.variable(5, 90), m.variable(120, 5), graph.Shape{Rows: 120, Cols: 90}
	h := apply(graph.Tanh, w1)
	miss := apply(graph.Sub, m.input(m.random(whole, 0.05), true), apply(graph.Product, w2, h))
	s := Spec{Graph: g, Constants: m.constants, Updates: []Update{
		{Variable: w1, Next: apply(graph.Product, apply(graph.Transpose, w2), miss)},
		{Variable: w2, Next: apply(graph.Product, miss, apply(graph.Transpose, h))},
	}}
	if err := compareWithGonum(t, s, m.values); err != nil {
		t.Error(err)
	}
	large := func(v *value) bool { return v.computed() && (v.Shape == whole || v.T() == whole) }
	if slices.ContainsFunc(valuesOf(s), large) {
		t.Error("the errors are formed")
	}
}

// valuesOf returns the matrices that the updates of s hold in memory, in their plain form.
func valuesOf(s Spec) []*value {
	t := newTranslator(s)
	j := job{algebra: t.algebra, outputs: func() []term { return nil }, ahead: 1}
	for _, u := range s.Updates {
		j.changes = append(j.changes, change{t.one(u.Variable), t.one(u.Next)})
	}
	return j.draft().values
}

// A total over layers of one size must not tie them together, or the sides could only divide the items.
func TestSidesDivideTheWeightsOfEqualLayers(t *testing.T) {
	m := newMaker(0)
	g, apply := m.g, m.g.Apply
	turned := func(x graph.ID) graph.ID { return apply(graph.Transpose, x) }
	x, w1, w2 := m.variable(500, 64), m.variable(256, 500), m.variable(256, 256)
	b1, b2, ones := m.variable(256, 1), m.variable(256, 1), g.Fill(graph.Shape{Rows: 64, Cols: 1}, 1)
	h1 := apply(graph.Tanh, apply(graph.Add, apply(graph.Product, w1, x), b1))
	h2 := apply(graph.Tanh, apply(graph.Add, apply(graph.Product, w2, h1), b2))
	back := apply(graph.Product, turned(w2), h2)
	s := Spec{Graph: g, Cores: 2, Updates: []Update{
		{Variable: w1, Next: apply(graph.Add, w1, apply(graph.Product, back, turned(x)))},
		{Variable: w2, Next: apply(graph.Add, w2, apply(graph.Product, h2, turned(h1)))},
		{Variable: b1, Next: apply(graph.Add, b1, apply(graph.Product, back, ones))},
		{Variable: b2, Next: apply(graph.Add, b2, apply(graph.Product, h2, ones))},
	}}
	s.Outputs = []graph.ID{g.Total(graph.Shape{}, []graph.ID{g.Sum(w1), g.Sum(w2), g.Sum(b1), g.Sum(b2)})}
	if w := compiled(t, s, m.values).Variable(g.Nodes[w2].Name); w.second == nil || w.second.isCopy() {
		t.Error("the weights between the layers are not divided")
	}
}
