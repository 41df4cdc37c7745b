package plan

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/vec"
)

// Most rules change the first weights by errors times the inputs: W ← a·W + A·Xᵀ.
// While X stays the same, W is therefore c·W₀ + S·Xᵀ, where S ← a·S + A and c ← a·c.
// This is W's dual form. It gives W·X as c·(W₀X) + S·(XᵀX), whose brackets are constant,
// so that an update costs in proportion to the items, however many the inputs.

const (
	// leastDualWork is the size of A·Xᵀ, in multiplications, from which the dual form is tried.
	leastDualWork = 1 << 14
	// dualShare is the most that it may cost, as a share of the plain form.
	dualShare = 0.7
)

// A dual rewrites expressions for one variable's dual form.
type dual struct {
	*pass
	variable      term
	decay         float64 // a
	errors, basis term    // A and Xᵀ
	shares, scale term    // S and c. The scale is the constant 1 if nothing decays.
	items         term    // X, if it is not a constant: see [Window]
	splits        map[int]parts
}

// Parts are a matrix written as rest + thin·basis. If thin has no expr, all is rest.
type parts struct{ rest, thin term }

// withDual returns the draft that holds the changed variable in dual form from its
// first value on, or else plain if the changes do not allow that or it would not pay.
func (j job) withDual(plain *draft, c change, first *mat.Dense) *draft {
	if s := c.variable.Shape; s.Rows*s.Cols*s.Cols < leastDualWork {
		return plain
	}
	d, limit := newDual(j.algebra, c, term{}), dualShare*plain.cycles
	if d == nil {
		return plain
	}
	// S·(XᵀX) alone may cost too much, which is known before the work of finding XᵀX.
	s := d.errors.shape()
	if least := (vec.Work{Fn: vec.Product, M: s.Rows, N: s.Cols, K: s.Cols}); least.Cycles(j.format.Lanes()) > limit {
		return plain
	}
	// W₀ is a variable, but not one that changes with each update.
	base := j.fresh(expr{kind: variable, Shape: c.variable.Shape, name: c.variable.name + " at first"})
	d.substitute(base, d.basis)
	worry := j.newVariable(c.variable.name+" worry", 1, 1)
	check := routine{[]change{{worry, d.worry(base)}}, 1.0 / checkEvery}
	outputs := func() []term { return d.outputs(j.outputs()) }
	result := job{j.algebra, d.changes(j.changes), outputs, j.ahead}.draft(check)
	if result.cycles > limit {
		return plain
	}
	result.finish = func(p *Plan, routines []program) {
		whole := job{j.algebra, nil, func() []term { return []term{d.one(c.variable)} }, 1}.draft()
		p.dual = &dualForm{
			variable: c.variable.name, firstName: base.name, whole: whole.build(j.cores), check: routines[0],
			shares: p.Variable(d.shares.name), scale: p.Variable(d.scale.name), worry: p.Variable(worry.name),
		}
		p.dual.begin(p, mat.DenseCopyOf(first))
	}
	return result
}

// newDual returns nil unless the change has the form above. If no basis is
// given, it is a constant in the change with no more items than inputs.
func newDual(a *algebra, c change, basis term) *dual {
	d := &dual{variable: c.variable, basis: basis, splits: map[int]parts{}}
	d.pass = newPass(a, d.distribute)
	next := d.split(c.next)
	if next.thin.expr == nil || next.rest.unit() != c.variable {
		return nil
	}
	d.decay, d.errors = next.rest.coef, next.thin
	if !(math.Abs(d.decay) <= mostGrowth) || a.nearOne(d.decay) {
		return nil
	}
	return d
}

// substitute makes S and c, after which the pass writes the variable as c·first + S·basis.
func (d *dual) substitute(first, basis term) {
	d.shares = d.newVariable(d.variable.name+" by item", d.variable.Rows, basis.shape().Rows)
	if d.scale = d.number(1); d.decay != 1 {
		d.scale = d.newVariable(d.variable.name+" decay", 1, 1)
	}
	d.basis, d.splits, d.done[d.variable.expr] = basis, map[int]parts{}, d.whole(first, basis)
}

func (d *dual) whole(first, basis term) term {
	s := d.variable.Shape
	return d.sum(s, d.function(vec.Mul, s, d.scale, first), d.product(d.shares, basis))
}

// changes returns the plain changes, with those of S and c in place of the variable's.
func (d *dual) changes(plain []change) (changes []change) {
	for _, c := range plain {
		if c.variable != d.variable {
			changes = append(changes, change{c.variable, d.one(c.next)})
		}
	}
	changes = append(changes, change{d.shares, d.sum(d.shares.Shape, d.shares.times(d.decay), d.one(d.errors))})
	if !d.scale.fixed() {
		changes = append(changes, change{d.scale, d.scale.times(d.decay)})
	}
	return changes
}

// distribute writes (rest + thin·basis)·K, where K is a constant or the items, as rest·K + thin·(basis·K).
func (d *dual) distribute(p *pass, e *expr) term {
	t := p.rebuild(e)
	if t.kind != product {
		return t
	}
	for _, transposed := range []bool{false, true} {
		left, k := term{t.expr, 1, transposed}.factors()
		if !k.fixed() && k != d.items {
			continue
		}
		if x := d.split(left); x.thin.expr != nil {
			thin := p.product(x.thin, p.product(d.basis, k))
			both := p.sum(thin.shape(), d.times(x.rest, k), thin)
			return both.flipIf(transposed != t.transposed).times(t.coef)
		}
	}
	return t
}

// times returns t·k, with c·W₀·k as c·(W₀·k).
func (d *dual) times(t, k term) term {
	if c, w, ok := t.scaledRows(); ok && c == d.scale {
		wk := d.product(w, k)
		return d.function(vec.Mul, wk.shape(), c, wk).times(t.coef)
	}
	return d.product(t, k)
}

// scaledRows returns v and x if t, but for its coefficient, is x with its rows scaled by a column or a number v.
func (t term) scaledRows() (v, x term, ok bool) {
	if v, x, ok = t.multiplied(); ok && v.shape().Cols > 1 {
		v, x = x, v
	}
	return v, x, ok && v.shape().Cols == 1 && x.shape() == t.shape()
}

// split returns the parts of t. The first constant that could be the basis becomes it.
func (d *dual) split(t term) parts {
	x, ok := d.splits[t.order()]
	if !ok {
		x = d.splitUnit(t.unit())
		d.splits[t.order()] = x
	}
	return parts{x.rest.times(t.coef), x.thin.times(t.coef)}
}

func (d *dual) splitUnit(t term) parts {
	s := t.shape()
	// through applies to both parts of x what takes x to t.
	through := func(x term, f func(term) term) parts {
		if p := d.split(x); p.thin.expr != nil {
			return parts{f(p.rest), f(p.thin)}
		}
		return parts{rest: t}
	}
	switch v, x, scaled := t.scaledRows(); {
	case s.Cols != d.variable.Cols:
	case scaled:
		return through(x, func(x term) term { return d.function(vec.Mul, x.shape(), v, x) })
	case t.kind == product:
		left, right := t.factors()
		if items := right.shape().Rows; d.basis.expr == nil && right.kind == constant && items <= s.Cols &&
			d.variable.Rows*items*s.Cols >= leastDualWork {
			d.basis = right
		}
		if right == d.basis {
			return parts{d.fill(s, 0), left}
		}
		return through(right, func(x term) term { return d.product(left, x) })
	case t.kind == sum:
		var rests, thins []term
		for _, arg := range t.args {
			p := parts{rest: arg.flipIf(t.transposed)}
			if p.rest.shape() == s {
				p = d.split(p.rest)
			}
			if rests = append(rests, p.rest); p.thin.expr != nil {
				thins = append(thins, p.thin)
			}
		}
		if len(thins) > 0 {
			return parts{d.sum(s, rests...), d.sum(thins[0].shape(), thins...)}
		}
	}
	return parts{rest: t}
}
