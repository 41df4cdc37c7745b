package plan

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/isa"
)

var graphs = flag.Int("graphs", 1500, "random graphs to try on each instruction set")

// A maker builds a random graph whose subexpressions often recur.
type maker struct {
	*rand.Rand
	g                 *graph.Graph
	sizes             []int
	made              map[graph.Shape][]graph.ID
	values, constants map[string]*mat.Dense
	loops             int // how many more loops and solves it may make
}

func (m *maker) size() int { return m.sizes[m.IntN(len(m.sizes))] }

func (m *maker) shape() graph.Shape { return graph.Shape{Rows: m.size(), Cols: m.size()} }

func (m *maker) random(s graph.Shape, density float64) *mat.Dense {
	d := mat.NewDense(s.Rows, s.Cols, nil)
	d.Apply(func(int, int, float64) float64 {
		if m.Float64() > density {
			return 0
		}
		return m.NormFloat64() / 2
	}, d)
	return d
}

func (m *maker) input(value *mat.Dense, constant bool) graph.ID {
	name := fmt.Sprint("v", len(m.values))
	if m.values[name] = value; constant {
		m.constants[name] = value
	}
	id := m.g.Input(name, graph.ShapeOf(value))
	m.made[m.g.Shape(id)] = append(m.made[m.g.Shape(id)], id)
	return id
}

func (m *maker) variable(rows, cols int) graph.ID {
	return m.input(m.random(graph.Shape{Rows: rows, Cols: cols}, 1), false)
}

func (m *maker) leaf(s graph.Shape) graph.ID {
	switch m.IntN(8) {
	case 0:
		return m.g.Fill(s, []float64{0, 1, -1, 0.5}[m.IntN(4)])
	case 1:
		return m.g.Matrix(m.random(s, 1))
	case 2:
		return m.input(m.random(s, 0.15), true)
	case 3:
		eye := mat.NewDense(s.Rows, s.Cols, nil)
		for i := range min(s.Rows, s.Cols) {
			eye.Set(i, i, 1)
		}
		return m.input(eye, true)
	}
	return m.input(m.random(s, 1), false)
}

func (m *maker) expr(s graph.Shape, depth int) graph.ID {
	if old := m.made[s]; len(old) > 0 && (m.IntN(4) == 0 || depth <= 0 && m.IntN(3) > 0) {
		return old[m.IntN(len(old))]
	}
	if depth <= 0 {
		return m.leaf(s)
	}
	id := m.operation(s, depth-1)
	m.made[s] = append(m.made[s], id)
	return id
}

func (m *maker) operation(s graph.Shape, depth int) graph.ID {
	apply := m.g.Apply
	shaped := func(rows, cols int) graph.ID { return m.expr(graph.Shape{Rows: rows, Cols: cols}, depth-m.IntN(2)) }
	whole := func() graph.ID { return shaped(s.Rows, s.Cols) }
	part := func() graph.ID {
		return shaped([]int{1, s.Rows, s.Rows}[m.IntN(3)], []int{1, s.Cols, s.Cols}[m.IntN(3)])
	}
	either := func(op graph.Op) graph.ID {
		args := []graph.ID{whole(), part()}
		if m.IntN(5) == 0 {
			args = []graph.ID{shaped(s.Rows, 1), shaped(1, s.Cols)}
		}
		i := m.IntN(2)
		return apply(op, args[i], args[1-i])
	}
	positive := func(x graph.ID) graph.ID { return apply(graph.Add, apply(graph.Abs, x), m.g.Number(0.5)) }
	k := m.size()
	switch choice := m.IntN(17); {
	case m.loops > 0 && m.IntN(3) == 0:
		m.loops--
		return m.loopOrSolve(s, depth)
	case s.Scalar() && m.IntN(4) == 0:
		return apply(graph.Fixed, apply(graph.Sum, m.summand(m.shape(), depth)))
	case choice < 3:
		scale := m.g.Number(1 / math.Sqrt(float64(k)))
		return apply(graph.Mul, scale, apply(graph.Product, shaped(s.Rows, k), shaped(k, s.Cols)))
	case choice < 7:
		return either([]graph.Op{graph.Add, graph.Sub, graph.Add, graph.Mul}[choice-3])
	case choice == 7:
		return either([]graph.Op{graph.Max, graph.Min}[m.IntN(2)])
	case choice == 8:
		return apply(graph.Div, whole(), positive(part()))
	case choice == 9:
		// The offset keeps conditions that cancel to zero away from the edge.
		condition := apply(graph.Sub, part(), m.g.Number(0.01234))
		if m.IntN(2) == 0 {
			return apply(graph.Mul, whole(), apply(graph.Select, condition, m.g.Number(1), m.g.Number(0)))
		}
		return apply(graph.Select, condition, whole(), part())
	case choice == 10:
		x := whole()
		return []graph.ID{
			apply(graph.Exp, apply(graph.Tanh, x)), apply(graph.Sigmoid, x),
			apply(graph.Log, positive(x)), apply(graph.Sqrt, positive(x)), apply(graph.Sin, x),
		}[m.IntN(5)]
	case choice == 11:
		a, b, c := shaped(s.Rows, k), shaped(k, s.Cols), shaped(k, s.Cols)
		ab, ac := apply(graph.Product, a, b), apply(graph.Product, a, c)
		both := apply(graph.Product, a, apply(graph.Sub, b, c))
		other := []graph.ID{ac, apply(graph.Mul, part(), ac), both}[m.IntN(3)]
		if other == both {
			ab = apply(graph.Max, ab, ac)
		}
		return apply(graph.Tanh, apply(graph.Add, ab, other))
	case choice == 16: // slopes, and what only resembles them
		b, one := part(), m.g.Number([]float64{1, 1, 1, 2}[m.IntN(4)])
		c := []graph.ID{b, b, b, part()}[m.IntN(4)]
		slopes := []graph.ID{apply(graph.Sub, one, apply(graph.Mul, b, c)), apply(graph.Mul, b, apply(graph.Sub, c, one))}
		return apply(graph.Mul, whole(), slopes[m.IntN(2)])
	case choice < 14 && s.Cols == 1:
		return apply(graph.RowSums, m.summand(graph.Shape{Rows: s.Rows, Cols: k}, depth))
	case choice < 14 && s.Rows == 1:
		op := []graph.Op{graph.ColSums, graph.ColSums, graph.ColMax}[m.IntN(3)]
		return apply(op, m.summand(graph.Shape{Rows: k, Cols: s.Cols}, depth))
	}
	return apply(graph.Transpose, shaped(s.Cols, s.Rows))
}

func (m *maker) summand(s graph.Shape, depth int) graph.ID {
	if m.IntN(2) == 0 {
		return m.expr(s, depth)
	}
	return m.g.Apply(graph.Mul, m.expr(s, depth), m.expr(s, depth))
}

func randomSpec(seed int) (Spec, map[string]*mat.Dense) {
	m := newMaker(seed)
	limit := 12
	if seed%10 == 0 {
		limit = 40
	}
	if seed%300 == 0 {
		limit = 260
	}
	m.sizes = []int{1, 1 + m.IntN(limit), 1 + m.IntN(limit), 1 + 2*m.IntN(limit/2)}
	if seed%2 == 1 {
		m.loops = 1 + m.IntN(5)
	}
	s := m.spec()
	s.Cores, s.Float32 = 1+seed%7%2, seed%11 < 3 && limit == 12
	return s, m.values
}

func (m *maker) spec() Spec {
	s := Spec{Graph: m.g, Constants: m.constants}
	for range 1 + m.IntN(3) {
		shape := m.shape()
		s.Updates = append(s.Updates, Update{Variable: m.input(m.random(shape, 1), false)})
	}
	for i, u := range s.Updates {
		if s.Updates[i].Next = m.expr(m.g.Shape(u.Variable), m.IntN(6)); m.IntN(3) > 0 {
			s.Updates[i].Next = m.g.Apply(graph.Add, u.Variable, s.Updates[i].Next)
		}
	}
	for range m.IntN(4) {
		s.Outputs = append(s.Outputs, m.expr(m.shape(), m.IntN(4)))
	}
	return s
}

func (s Spec) near(got, want *mat.Dense) bool {
	tolerance := 1e-9
	if s.Float32 {
		tolerance = 1e-3
	}
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) <= tolerance*(1+mat.Norm(want, 2))
}

func TestRandomGraphsAgreeWithGonum(t *testing.T) {
	for _, set := range isa.Available() {
		t.Run(set.String(), func(t *testing.T) {
			defer isa.Use(isa.Use(set))
			for seed := range *graphs {
				if testing.Short() && seed%3 != 1 {
					continue
				}
				s, values := randomSpec(seed)
				if err := compareWithGonum(t, s, values); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

func compareWithGonum(t *testing.T, s Spec, values map[string]*mat.Dense) error {
	p := compiled(t, s, values)
	// The second round would show a constant or a variable that the first had overwritten.
	for range 2 {
		want, before := plainly(s.Graph, values), p.Save(nil)
		folded, err := Evaluate(s.Graph, values, s.Outputs)
		if err != nil {
			return err
		}
		if err := p.Observe(t.Context()); err != nil {
			return err
		}
		for i, id := range s.Outputs {
			if !s.near(p.Outputs[i].Dense(), want(id)) || !s.near(folded[i], want(id)) {
				return fmt.Errorf("output %d differs", i)
			}
		}
		for _, u := range s.Updates {
			m := p.Variable(s.Graph.Nodes[u.Variable].Name)
			values[s.Graph.Nodes[u.Variable].Name] = m.Dense()
		}
		p.Restore(before)
		if err := p.Step(t.Context(), 1); err != nil {
			return err
		}
		for i, u := range s.Updates {
			name := s.Graph.Nodes[u.Variable].Name
			if m := p.Variable(name); !s.near(m.Dense(), want(u.Next)) {
				return fmt.Errorf("update %d differs", i)
			} else if !mat.Equal(m.Dense(), values[name]) {
				return fmt.Errorf("update %d is not the same in Step and Observe", i)
			}
		}
	}
	return nil
}

func TestRunningAllocatesNothing(t *testing.T) {
	for seed := 2; seed < 100; seed += 2 {
		s, _ := randomSpec(seed)
		p, err := Compile(s)
		if err != nil {
			t.Fatal(err)
		}
		ctx := t.Context()
		if n := testing.AllocsPerRun(3, func() { _, _ = p.Step(ctx, 5), p.Observe(ctx) }); n > 0 {
			t.Fatalf("seed %d: %v allocations", seed, n)
		}
	}
}

// A parameter of zero in a divisor must not vanish from the result.
func TestZeroOverZeroIsNaN(t *testing.T) {
	g := &graph.Graph{}
	w, zero := g.Input("w", graph.Shape{Rows: 3, Cols: 2}), g.Number(0)
	shifted := g.Apply(graph.Add, w, g.Apply(graph.Mul, zero, w))
	quotient := g.Apply(graph.Div, g.Apply(graph.Sub, shifted, w), zero)
	next := g.Apply(graph.Product, quotient, g.Apply(graph.Product, g.Apply(graph.Transpose, w), w))
	p, err := Compile(Spec{Graph: g, Updates: []Update{{Variable: w, Next: g.Apply(graph.Add, w, next)}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Step(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if m := p.Variable("w"); !math.IsNaN(m.At(2, 1)) {
		t.Errorf("got %v, want NaN", m.At(2, 1))
	}
}

// In a long loop the scalars that the compiler gathers would leave the range of numbers, though no value does.
func TestGatheredScalarsStayInRange(t *testing.T) {
	for name, round := range map[string]func(g *graph.Graph, h, w graph.ID) graph.ID{
		"shrinking": func(g *graph.Graph, h, w graph.ID) graph.ID {
			return g.Apply(graph.Mul, g.Number(0.1), g.Apply(graph.Product, w, h))
		},
		"growing": func(g *graph.Graph, h, w graph.ID) graph.ID {
			return g.Apply(graph.Mul, g.Number(10), g.Apply(graph.Mul, h, g.Apply(graph.Div, h, g.Apply(graph.Product, w, h))))
		},
		"averaging": func(g *graph.Graph, h, w graph.ID) graph.ID {
			return g.Apply(graph.Div, g.Apply(graph.Add, h, g.Apply(graph.Product, w, h)), g.Number(11))
		},
		"leaking": func(g *graph.Graph, h, _ graph.ID) graph.ID {
			return g.Apply(graph.Add, g.Apply(graph.Mul, g.Number(0.1), h), g.Input("v", g.Shape(h)))
		},
	} {
		for _, rounds := range []int{40, 60, 310, 400} {
			g := &graph.Graph{}
			values := map[string]*mat.Dense{"h": mat.NewDense(2, 1, []float64{1, 2}), "w": mat.NewDense(2, 2, []float64{7, 3, 3, 7})}
			values["u"], values["v"] = values["h"], values["h"]
			first, w := g.Input("h", graph.Shape{Rows: 2, Cols: 1}), g.Input("w", graph.Shape{Rows: 2, Cols: 2})
			h := g.Apply(graph.Add, first, g.Input("u", g.Shape(first)))
			for range rounds {
				h = round(g, h, w)
			}
			s := Spec{Graph: g, Updates: []Update{{Variable: first, Next: h}}, Float32: rounds < 100}
			p := compiled(t, s, values)
			folded, err := Evaluate(g, values, []graph.ID{h})
			if err = errors.Join(err, p.Step(t.Context(), 1)); err != nil {
				t.Fatal(err)
			}
			got, want := p.Variable("h").Dense(), plainly(g, values)(h)
			if !s.near(got, want) || !s.near(folded[0], want) {
				t.Errorf("%s, %d rounds: got %v and %v, want %v", name, rounds, got.At(0, 0), folded[0].At(0, 0), want.At(0, 0))
			}
		}
	}
}
