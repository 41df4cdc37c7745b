package plan

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/vec"
)

// The dual form never makes the change A·Xᵀ, but a record wants its size. If XᵀX = L·Lᵀ,
// then A·L has the same sum of squares, and a column for each item and not for each input.

// mostCondition is the condition number of XᵀX up to which that sum keeps ten digits.
const mostCondition = 1e6

// outputs rewrites those of the plan.
func (d *dual) outputs(plain []term) []term {
	root := sync.OnceValues(d.root)
	outputs := d.all(plain)
	for i, output := range outputs {
		x, coef, ok := d.asSquares(output)
		if !ok {
			continue
		}
		if x.shape() != d.variable.Shape {
			x = x.flip()
		}
		p := d.split(x)
		if p.thin.expr == nil || p.rest.coef != 0 {
			continue
		}
		if l, ok := root(); ok {
			outputs[i] = d.squares(d.product(p.thin, l)).times(coef)
		}
	}
	return outputs
}

// root returns L, if that would pay and be accurate.
func (d *dual) root() (l term, ok bool) {
	items := d.basis.shape().Rows
	if 2*items > d.variable.Cols {
		return l, false
	}
	overlaps := d.product(d.basis, d.basis.flip()).dense()
	var factors mat.Cholesky
	if !factors.Factorize(mat.NewSymDense(items, overlaps.RawMatrix().Data)) || !(factors.Cond() <= mostCondition) {
		return l, false
	}
	return d.constant(mat.DenseCopyOf(factors.RawU())).flip(), true
}

// squares returns the sum of the squares of x.
func (a *algebra) squares(x term) term { return a.sumAll(a.function(vec.Mul, x.shape(), x, x)) }

// asSquares reports whether t is coef times the squares of some x.
func (a *algebra) asSquares(t term) (x term, coef float64, ok bool) {
	summed := t
	for summed.kind == product {
		left, right := summed.factors()
		if summed = left; left.kind == ones {
			summed = right
		}
	}
	x, y, ok := summed.multiplied()
	if !ok || x != y {
		return x, 0, false
	}
	total := a.squares(x)
	return x, t.coef / total.coef, total.expr == t.expr
}
