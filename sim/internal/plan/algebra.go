package plan

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// An algebra builds expressions, simplifying and sharing them as it goes.
type algebra struct {
	known map[string]term
	count int
	key   []byte
	cores int // for products of constants

	format vec.Format
	// items is the name of Spec.Items, and itemZeros is Spec.Zeros.
	items     string
	itemZeros float64
	lastLoop  int // the highest number that a loop has
}

func (a *algebra) fresh(e expr) term {
	a.count++
	e.id = a.count
	return term{expr: &e, coef: 1}
}

var everyUpdate = nest{updating}

func (a *algebra) newVariable(name string, rows, cols int) term {
	return a.fresh(expr{kind: variable, Shape: graph.Shape{Rows: rows, Cols: cols}, name: name, loops: everyUpdate})
}

// define makes the product of left and right be the given value from now on.
func (a *algebra) define(left, right, value term) {
	e, transposed := productOf(left, right)
	a.find(&e)
	a.known[string(a.key)] = value.flipIf(transposed)
}

// find returns the expression equal to e, if one has been built.
func (a *algebra) find(e *expr) (term, bool) {
	a.key = append(a.key[:0], byte(e.kind), byte(e.fn))
	a.key = binary.AppendUvarint(binary.AppendUvarint(a.key, uint64(e.Rows)), uint64(e.Cols))
	if e.loop != nil {
		a.key = binary.AppendUvarint(a.key, uint64(e.loop.number))
	}
	for _, t := range e.args {
		a.key = binary.AppendUvarint(a.key, uint64(t.order()))
		a.key = binary.LittleEndian.AppendUint64(a.key, math.Float64bits(t.coef))
	}
	t, ok := a.known[string(a.key)]
	return t, ok
}

// share returns the one copy of e, computed already if its operands are constant.
func (a *algebra) share(e expr) term {
	t, ok := a.find(&e)
	if ok {
		return t
	}
	key := string(a.key)
	known := e.kind != ones && e.loop == nil
	for _, arg := range e.args {
		known = known && arg.fixed()
		e.loops = e.loops.with(arg.loops...)
	}
	if e.kind == final || e.kind == stack {
		e.loops = e.loops.without(e.loop)
	}
	if !known {
		t = a.fresh(e)
	} else {
		t = a.constant(e.fold(a.cores))
	}
	a.known[key] = t
	return t
}

// fill returns the constant whose elements are all x.
func (a *algebra) fill(s graph.Shape, x float64) term {
	return a.share(expr{kind: ones, Shape: s}).times(x)
}

func (a *algebra) number(x float64) term { return a.fill(scalar, x) }

// constant returns m, which must not change while the algebra is in use.
func (a *algebra) constant(m *mat.Dense) term {
	e := expr{kind: constant, Shape: graph.ShapeOf(m), data: m}
	first, uniform := m.At(0, 0), true
	e.identity = e.Rows == e.Cols
	for i := range e.Rows {
		row := m.RawRowView(i)
		e.identity = e.identity && row[i] == 1
		for _, v := range row {
			uniform = uniform && math.Float64bits(v) == math.Float64bits(first)
			if v != 0 {
				e.nonzero++
			}
		}
	}
	if uniform {
		return a.fill(e.Shape, first)
	}
	e.identity = e.identity && e.nonzero == e.Rows
	return a.fresh(e)
}

// coefLimit bounds the scalars that are gathered outside an expression. Through a long loop they, or the
// unscaled values beside them, would otherwise leave the range of numbers where the values as written do not.
func (a *algebra) coefLimit() float64 {
	if a.format.Float32 {
		return 1e9
	}
	return 1e40
}

// bounded returns t, with its coefficient applied if that has grown too large or too small to carry further.
func (a *algebra) bounded(t term) term {
	size, limit := math.Abs(t.coef), a.coefLimit()
	if size == 0 || t.kind == ones || 1/limit <= size && size <= limit {
		return t
	}
	return a.applied(t)
}

// applied returns t as a value of its own, which later stages do not look into.
func (a *algebra) applied(t term) term {
	return a.oriented(expr{kind: function, fn: vec.Copy, Shape: t.shape(), args: []term{t}})
}

// oriented shares an element-wise e in the one of its two orientations whose
// first operand with a direction is not transposed.
func (a *algebra) oriented(e expr) term {
	first := slices.IndexFunc(e.args, func(t term) bool { return !t.Scalar() })
	if first < 0 || !e.args[first].transposed {
		return a.share(e)
	}
	e.Shape = e.T()
	for i, t := range e.args {
		e.args[i] = t.flip()
	}
	return a.share(e).flip()
}

// sum returns the sum of terms, each repeated to the shape s. It reorders terms.
func (a *algebra) sum(s graph.Shape, terms ...term) term {
	for i, t := range terms {
		if t.kind == ones {
			terms[i] = a.number(t.coef)
		}
	}
	slices.SortStableFunc(terms, func(x, y term) int { return x.order() - y.order() })
	var merged []term
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].order() == t.order() {
			merged[last].coef += t.coef
		} else {
			merged = append(merged, t)
		}
	}
	merged = slices.DeleteFunc(merged, func(t term) bool { return t.coef == 0 })
	switch {
	case len(merged) == 0:
		return a.fill(s, 0)
	case len(merged) == 1 && merged[0].kind == ones:
		return a.fill(s, merged[0].coef)
	case len(merged) == 1 && merged[0].shape() == s:
		return a.bounded(merged[0])
	}
	// A common factor stays outside, so that c·Y − c·Ŷ and Ŷ − Y share Y − Ŷ.
	common := merged[0].coef
	differs := func(t term) bool { return math.Abs(t.coef) != math.Abs(common) }
	if math.IsInf(common, 0) || slices.ContainsFunc(merged, differs) {
		common = 1
	}
	for i := range merged {
		merged[i].coef /= common
	}
	return a.bounded(a.oriented(expr{kind: sum, Shape: s, args: merged}).times(common))
}

// productOf returns the canonical form of left·right, and whether it is the transpose of that.
func productOf(left, right term) (e expr, transposed bool) {
	left, right = left.unit(), right.unit()
	if transposed = right.flip().order() < left.order(); transposed {
		left, right = right.flip(), left.flip()
	}
	s := graph.Shape{Rows: left.shape().Rows, Cols: right.shape().Cols}
	return expr{kind: product, Shape: s, args: []term{left, right}}, transposed
}

func (a *algebra) product(left, right term) term {
	coef := left.coef * right.coef
	s := graph.Shape{Rows: left.shape().Rows, Cols: right.shape().Cols}
	switch {
	case left.Scalar() || right.Scalar():
		return a.function(vec.Mul, s, left, right)
	case coef == 0:
		return a.fill(s, 0)
	case left.identity:
		return a.bounded(right.unit().times(coef))
	case right.identity:
		return a.bounded(left.unit().times(coef))
	}
	e, transposed := productOf(left, right)
	return a.bounded(a.share(e).flipIf(transposed).times(coef))
}

func (a *algebra) columnSums(x term) term {
	return a.product(a.fill(graph.Shape{Rows: 1, Cols: x.shape().Rows}, 1), x)
}

func (a *algebra) rowSums(x term) term { return a.columnSums(x.flip()).flip() }

// sumAll returns the sum of all elements of x.
func (a *algebra) sumAll(x term) term {
	// Vectors run along the side that is summed last, so that should be the longer.
	if s := x.shape(); s.Rows > s.Cols {
		return a.columnSums(a.rowSums(x))
	}
	return a.rowSums(a.columnSums(x))
}

// function returns fn of args, each repeated to the shape s. It changes args.
func (a *algebra) function(fn vec.Fn, s graph.Shape, args ...term) term {
	coef := 1.0
	switch x, y := args[0], args[len(args)-1]; {
	case fn == vec.ColumnMax && x.shape().Rows == 1:
		return x
	case fn == vec.ColumnMax:
		return a.share(expr{kind: function, fn: fn, Shape: s, args: args})
	case fn == vec.Select && x.kind == ones:
		if x.coef > 0 {
			return a.sum(s, args[1])
		}
		return a.sum(s, args[2])
	case fn == vec.Mul && (y.kind == ones || y.coef == 0):
		return a.sum(s, x.times(y.coef))
	case fn == vec.Mul && (x.kind == ones || x.coef == 0):
		return a.sum(s, y.times(x.coef))
	case fn == vec.Mul:
		coef, args[0], args[1] = x.coef*y.coef, x.unit(), y.unit()
		slices.SortFunc(args, func(x, y term) int { return x.order() - y.order() })
	case fn == vec.Div && y.kind == ones:
		x.coef /= y.coef
		return a.sum(s, x)
	case fn == vec.Div && y.shape() != s:
		// One division for each divisor, rather than for each element.
		inverse := a.function(vec.Div, y.shape(), a.fill(y.shape(), 1), y)
		return a.function(vec.Mul, s, x, inverse)
	}
	for i, t := range args {
		if t.kind == ones {
			args[i] = a.number(t.coef)
		}
	}
	return a.bounded(a.oriented(expr{kind: function, fn: fn, Shape: s, args: args}).times(coef))
}
