package trace

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
)

// A Scope has the methods that the functions of networks and of rules share.
type Scope struct{ t *Tracer }

// Items returns the number of items in one update: all of them, or a mini-batch. Use it for sizes, and N in arithmetic.
func (s *Scope) Items() int { return s.t.Task.Items }

// N returns the number of items in one update, as a scalar.
func (s *Scope) N() Expr { return s.t.Count("N", s.Items()) }

// Inputs returns the number of rows of X.
func (s *Scope) Inputs() int { return s.t.Task.Inputs }

// Outputs returns the number of rows of Y.
func (s *Scope) Outputs() int {
	if s.t.Task.Outputs == 0 {
		graph.Fail("it needs targets, and the data set has none")
	}
	return s.t.Task.Outputs
}

// X returns the inputs, with a column for each item. Of sequences it is one step.
func (s *Scope) X() Expr { return s.t.Input(model.InputX, s.Inputs(), s.Items()) }

// Y returns the targets. Where a step of a sequence has none, it is the network's output, so that the error is zero.
func (s *Scope) Y() Expr {
	y := s.t.Input(model.InputY, s.Outputs(), s.Items())
	if s.t.Task.Steps == 0 || s.t.Output == model.None {
		return y
	}
	return s.IfPositive(s.Known(), y, s.t.expr(s.t.Output).Fixed())
}

// Known returns 1 where Y has a target, and 0 where a step of a sequence has none.
func (s *Scope) Known() Expr {
	if s.t.Task.Steps == 0 {
		return s.Ones(s.Outputs(), s.Items())
	}
	return s.t.Input(model.InputKnown, s.Outputs(), s.Items())
}

// Param returns a scalar that sweeps can vary and With can set, with its usual value.
func (s *Scope) Param(name string, value float64) Expr {
	t := s.t
	for _, values := range slices.Backward(t.settings) {
		if set, ok := values[name]; ok {
			value = set
		}
	}
	if name == "" || !finite.Is(value) {
		graph.Fail("Param: %q is %g; a parameter needs a name and a finite value", name, value)
	}
	if old, ok := t.Params[name]; ok && old != value {
		graph.Fail("Param: %q is both %g and %g; use one value, or two names", name, old, value)
	}
	e := t.Input(model.ParamInput(name), 1, 1)
	if t.Params[name] = value; !t.inRule {
		t.names[name] = e
	}
	return e
}

// IntParam is Param for a size or a count of steps.
func (s *Scope) IntParam(name string, value int) int { return s.t.Size(s.Param(name, float64(value))) }

// Const returns a scalar.
func (s *Scope) Const(x float64) Expr { return s.t.expr(s.t.graph().Number(x)) }

// Zeros returns a matrix of zeros.
func (s *Scope) Zeros(rows, cols int) Expr { return s.fill(rows, cols, 0) }

// Ones returns a matrix of ones.
func (s *Scope) Ones(rows, cols int) Expr { return s.fill(rows, cols, 1) }

func (s *Scope) fill(rows, cols int, x float64) Expr {
	return s.t.expr(s.t.graph().Fill(graph.Shape{Rows: rows, Cols: cols}, x))
}

// Eye returns an identity matrix.
func (s *Scope) Eye(size int) Expr { return s.t.Identity(size, size) }

// Matrix returns a constant copy of m, such as a mask of connections.
func (s *Scope) Matrix(m mat.Matrix) Expr {
	if d, isDense := m.(*mat.Dense); m == nil || isDense && (d == nil || d.IsEmpty()) {
		graph.Fail("Matrix: the matrix is nil or empty")
	}
	return s.t.expr(s.t.graph().Matrix(m))
}

// Noise returns standard normal numbers, drawn from the run's seed: afresh for each
// update and each step of a sequence, or once in a first value. Each call gives numbers of its own.
func (s *Scope) Noise(rows, cols int) Expr { return s.noise(rows, cols, false) }

// Uniform is Noise that is spread evenly between 0 and 1.
func (s *Scope) Uniform(rows, cols int) Expr { return s.noise(rows, cols, true) }

func (s *Scope) noise(rows, cols int, uniform bool) Expr {
	t := s.t
	if t.settling > 0 {
		graph.Fail("a loop that draws noise would never settle; draw it before the loop, " +
			"or repeat a fixed number of steps")
	}
	name := "noise " + strconv.Itoa(len(t.Model.Noise)+1)
	e := t.Input(name, rows, cols)
	noise := model.Noise{Name: name, Shape: e.shape(), Uniform: uniform, OfNetwork: !t.inRule}
	t.Model.Noise = append(t.Model.Noise, noise)
	return e
}

// IfPositive returns yes where condition is above zero, and no elsewhere. If
// the condition depends only on parameters, the other branch is never computed.
func (s *Scope) IfPositive(condition, yes, no Expr) Expr {
	return s.t.apply(graph.Select, condition, yes, no)
}

// Settle applies step to some values, from first on, until they change by less than a part in ten million
// (a million with the option Float32), and returns them. It is a real loop, so step is called once.
// A run in which it gives up, after 5,000 rounds, says so.
func (s *Scope) Settle(first []Expr, step func(now []Expr) (next []Expr)) []Expr {
	t := s.t
	if len(first) == 0 || step == nil {
		graph.Fail("Settle: it needs at least one value, and a function that gives the next")
	}
	t.settling++
	loop := t.graph().Settle(t.nodes(first), func(now []graph.ID) []graph.ID {
		next := step(t.exprs(now))
		if len(next) != len(first) {
			graph.Fail("Settle: it begins with %d values, but the function returns %d", len(first), len(next))
		}
		return t.nodes(next)
	})
	t.settling--
	t.loops = append(t.loops, t.Graph.Nodes[loop].Loop)
	return t.exprs(t.Graph.Ends(loop))
}

// Record keeps a scalar under a name, for Run.Record, figures and sweeps. Over a sequence it is summed. A network's
// records are measured on all items, as its loss is. A rule's are those of the epoch's first update.
func (s *Scope) Record(name string, value Expr) {
	t := s.t
	t.outsideLoops("Record")
	all := slices.Concat(t.Records, t.RuleRecords)
	taken := slices.ContainsFunc(all, func(v model.Value) bool { return v.Name == name })
	if taken || !model.MayRecord(name) {
		graph.Fail("Record: the name %q is taken; choose another", name)
	}
	record := model.Value{Name: name, Node: t.scalar("the record "+name, value)}
	if t.inRule {
		t.RuleRecords = append(t.RuleRecords, record)
	} else {
		t.Records = append(t.Records, record)
	}
}

// Next gives the value that a state will have at the next update or step.
func (s *Scope) Next(state, value Expr) {
	t := s.t
	t.outsideLoops("Next")
	i := t.variable(state)
	if i < 0 || t.Variables[i].Kind == model.Weight || t.Variables[i].Kind == model.Bias {
		graph.Fail("Next: the first argument must be an expression that State or Trace returned")
	}
	v := &t.Variables[i]
	switch got, want := value.shape(), state.shape(); {
	case t.inRule && i < t.networkVariables:
		graph.Fail("Next: the state %q is the network's, which says how it changes", v.Name)
	case v.Next != v.Node:
		graph.Fail("Next: the state %q has a next value already", v.Name)
	case got != want && !t.Graph.Lenient:
		graph.Fail("Next: the state %q is %v, but its next value is %v%s",
			v.Name, want, got, graph.TransposeHint(got, want))
	}
	v.Next = t.node(value)
}
