package plan

import (
	"math"
	"slices"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// A value is a matrix that a plan holds in memory: a constant, a variable, or
// the result of one operation, alpha·fn(a, b) + beta·d.
type value struct {
	graph.Shape
	source term // a constant's or variable's; otherwise it has no expr

	fn                 vec.Fn
	a, b, d            ref
	alpha, beta, gamma float64
	// partial marks a sum that only the next operation of the same sum reads.
	partial bool

	// role is the kind of expression that it stands for, if that is solution or a later one. A carried value's
	// operation gives its first value. A slice, final or stack has a for its operand, and costs as a copy does.
	role       kind
	loop       *loop
	loops      nest
	next, test ref

	index   int     // in lowering.values
	weight  float64 // how often its routine is run, per update
	learned bool    // whether it is a variable that updates change
	items   bool    // whether it is the variable into which items are gathered
	zeros   float64 // a guess at the share of its elements that are zero
	flipped bool    // whether it is stored transposed
}

// A ref is a value or its transpose. The zero ref stands for no operand.
type ref struct {
	*value
	transposed bool
}

func (r ref) shape() graph.Shape {
	if r.transposed {
		return r.T()
	}
	return r.Shape
}

func (r ref) flipIf(yes bool) ref {
	r.transposed = r.transposed != yes
	return r
}

func (v *value) computed() bool { return v.source.expr == nil }

func (v *value) fixed() bool { return !v.computed() && v.source.fixed() }

func (v *value) leavesLoop() bool { return v.role == final || v.role == stack }

// frequency estimates how often v is computed, per update.
func (v *value) frequency() float64 {
	switch v.role {
	case carried:
		return v.weight * v.loops.without(v.loop).repeats()
	case stack:
		return v.weight * v.loops.with(v.loop).repeats()
	}
	return v.weight * v.loops.repeats()
}

func (v *value) operands() []ref {
	return slices.DeleteFunc([]ref{v.a, v.b, v.d}, func(r ref) bool { return r.value == nil })
}

// A lowering turns terms into values. It folds each private product or
// function into the sum that uses it.
type lowering struct {
	uses
	values    []*value
	done      map[term]ref
	weight    float64
	coefLimit float64
	// waiting holds the carried expressions whose next values are not yet lowered.
	waiting []term
}

func (l *lowering) emit(v value) ref {
	v.index, v.weight = len(l.values), l.weight
	for _, r := range [...]ref{v.a, v.b, v.d} {
		if r.value != nil && !v.leavesLoop() {
			v.loops = v.loops.with(r.loops...)
		}
	}
	l.values = append(l.values, &v)
	return ref{value: &v}
}

// results lowers terms, each to the result of an operation that is done in every update.
func (l *lowering) results(terms []term, weight float64) []ref {
	l.weight = weight
	l.add(terms)
	refs := make([]ref, len(terms))
	for i, t := range terms {
		refs[i] = l.renewed(t, everyUpdate)
	}
	for i := 0; i < len(l.waiting); i++ {
		c := l.waiting[i]
		l.done[c].next = l.renewed(c.args[1], c.loops)
	}
	l.waiting = nil
	return refs
}

// renewed lowers t to the result of an operation that is done in each round of the given loops.
func (l *lowering) renewed(t term, loops nest) ref {
	r := l.lower(t)
	if r.computed() && r.role < solution && slices.Equal(r.loops, loops) {
		return r
	}
	return l.emit(value{Shape: t.shape(), fn: vec.Copy, a: r, alpha: 1, loops: loops})
}

// special lowers a solution, or an expression that belongs to a loop.
func (l *lowering) special(t term) ref {
	v := value{Shape: t.Shape, fn: vec.Copy, a: l.lower(t.args[0]), alpha: 1}
	v.role, v.loop, v.loops = t.kind, t.loop, t.loops
	switch {
	case t.kind == carried:
		l.waiting = append(l.waiting, t)
	case t.kind == solution:
		v.b = l.lower(t.args[1])
	case len(t.args) > 1:
		v.test = l.lower(t.args[1])
	}
	return l.emit(v)
}

func (l *lowering) lower(t term) ref {
	transposed := t.transposed
	t.transposed = false
	r, ok := l.done[t]
	if !ok {
		switch {
		case t.fixed() || t.kind == variable && t.coef == 1:
			r = l.emit(value{Shape: t.Shape, source: t, loops: t.loops})
		case t.coef != 1:
			r = l.lowerSum(t.Shape, l.flatten(nil, t))
		case t.kind == sum:
			r = l.lowerSum(t.Shape, l.summands(t.args))
		case t.kind >= solution:
			r = l.special(t)
		default:
			r = l.operation(t, ref{}, 0)
		}
		l.done[t] = r
	}
	return r.flipIf(transposed)
}

// lowerSum accumulates terms: one operation for each that must be computed,
// and one for each two that are in memory already.
func (l *lowering) lowerSum(s graph.Shape, terms []term) ref {
	var functions, products, stored, repeated []term
	for _, t := range terms {
		_, lowered := l.done[term{expr: t.expr, coef: 1}]
		switch {
		case t.shape() != s:
			repeated = append(repeated, t)
		case !lowered && l.private(t, function) && t.fn.Accumulates():
			functions = append(functions, t)
		case !lowered && l.private(t, product):
			products = append(products, t)
		default:
			stored = append(stored, t)
		}
	}
	// Starting from a variable or a carried value lets its update happen in place.
	rank := func(t term) int { return slices.Index([]kind{variable, carried}, t.kind) }
	slices.SortStableFunc(stored, func(x, y term) int { return rank(y) - rank(x) })
	var total ref
	var beta float64
	start := func(from *[]term) {
		total, beta, *from = l.lower((*from)[0].unit()), (*from)[0].coef, (*from)[1:]
	}
	switch count := len(terms); {
	case count > 1 && len(stored) > 0:
		start(&stored)
	case count > 1 && len(repeated) > 0 && (len(functions) > 0 || len(products) == 0):
		start(&repeated) // only an element-wise operation can repeat it
	}
	for _, t := range slices.Concat(functions, products) {
		total, beta = l.operation(t, total, beta), 1
		total.partial = true
	}
	for pair := range slices.Chunk(slices.Concat(stored, repeated), 2) {
		if len(pair) == 2 && math.Abs(pair[1].coef) > l.coefLimit*math.Abs(pair[0].coef) {
			slices.Reverse(pair) // or their ratio could overflow
		}
		v := value{Shape: s, fn: vec.Copy, d: total, beta: beta, partial: true}
		v.a, v.alpha = l.lower(pair[0].unit()), pair[0].coef
		if len(pair) == 2 {
			v.fn, v.b, v.gamma = vec.Add, l.lower(pair[1].unit()), pair[1].coef/pair[0].coef
		}
		total, beta = l.emit(v), 1
	}
	total.partial = false
	return total
}

// operation emits t + beta·d, where t is a product or a function.
func (l *lowering) operation(t term, d ref, beta float64) ref {
	v := value{Shape: t.Shape, fn: t.fn, alpha: t.coef, d: d.flipIf(t.transposed), beta: beta}
	args := t.args
	if t.kind == product {
		v.fn = vec.Product
		for _, transposed := range []bool{false, true} {
			x, y, ok := l.summedProduct(term{t.expr, 1, transposed})
			if !ok {
				continue
			}
			if t.Scalar() {
				args = []term{x.flip(), y} // one dot, which may then run along either
				break
			}
			v.fn, args = vec.ColumnDots, []term{x, y}
			v.Shape, v.d = graph.Shape{Rows: 1, Cols: x.shape().Cols}, v.d.flipIf(transposed)
			t.transposed = t.transposed != transposed
			break
		}
	}
	for i := 0; i < 2 && v.fn == vec.Mul; i++ {
		if s, ok := asSlope(args[i]); ok {
			v.fn, v.alpha, v.gamma, args = s.fn, v.alpha*s.sign, s.gamma, []term{args[1-i], s.b}
		}
	}
	operands := []*ref{&v.a, &v.b, &v.d}
	for i, arg := range args {
		*operands[i] = l.lower(arg)
	}
	return l.emit(v).flipIf(t.transposed)
}

// summedProduct returns x and y if t sums the columns of a private element-wise product of those, of equal shapes.
func (l *lowering) summedProduct(t term) (x, y term, ok bool) {
	left, right := t.factors()
	x, y, ok = right.multiplied()
	sums := left.kind == ones && left.shape().Rows == 1
	return x, y, ok && sums && l.private(right, function) && x.shape() == y.shape()
}
