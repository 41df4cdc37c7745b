package plan

import (
	"math"
	"slices"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// regroup takes common factors out of sums, and orders chains of products.
func regroup(p *pass, e *expr) term {
	switch e.kind {
	case sum:
		return p.factor(e.Shape, e.args)
	case product:
		return p.chain(e.args[0], e.args[1])
	}
	return p.rebuild(e)
}

// An ending is the right factor of a product, or of its transpose.
type ending struct {
	order      int
	transposed bool
}

// factor rewrites the sum of terms, with AC + BC as (A + B)C and CA + CB as C(A + B).
func (p *pass) factor(s graph.Shape, terms []term) term {
	var rewritten, products []term
	summands := p.summands(terms)
	if i := p.swamping(summands); i >= 0 {
		large := p.one(summands[i])
		return p.sum(s, large, p.applied(p.factor(s, slices.Delete(summands, i, i+1))))
	}
	endings := p.endings(summands)
	for _, t := range summands {
		if t.shape() == s {
			t = p.scaleInside(t, endings)
		}
		if p.private(t, product) && t.shape() == s {
			products = append(products, t)
		} else {
			rewritten = append(rewritten, p.one(t))
		}
	}
	for _, transposed := range []bool{false, true} {
		lefts := map[int][]term{} // by right factor
		for _, t := range products {
			left, right := t.flipIf(transposed).factors()
			lefts[right.order()] = append(lefts[right.order()], left.times(t.coef))
		}
		var alone []term
		for _, t := range products {
			left, right := t.flipIf(transposed).factors()
			switch group := lefts[right.order()]; {
			case s.Scalar() && right.kind == ones:
				// Joining the totals of layers of one size saves nothing, and two sides could no longer cut them apart.
				alone = append(alone, t)
			case len(group) == 1 || len(group) > 1 && cheaperApart(group):
				alone = append(alone, t)
			case len(group) > 1:
				joined := p.product(p.factor(left.shape(), group), p.one(right))
				rewritten = append(rewritten, joined.flipIf(transposed))
				delete(lefts, right.order())
			}
		}
		products = alone
	}
	return p.sumByLoops(s, append(rewritten, p.all(products)...))
}

// cheaperApart reports whether multiplying by each of the terms is much cheaper than by their sum.
func cheaperApart(terms []term) bool {
	share := 0.0
	for _, t := range terms {
		share += t.thinShare()
	}
	return share <= expandedShare
}

// swamping returns the index of a W among the summands that a slight decay, −g·W, must not join, or else −1.
// Rounding would change 1 − g in the same way every time. Within the sum of the other changes it averages out.
func (p *pass) swamping(summands []term) int {
	coefs := map[int]float64{}
	for _, t := range summands {
		coefs[t.order()] += t.coef
	}
	return slices.IndexFunc(summands, func(t term) bool {
		return (t.kind == variable || t.kind == carried) && len(summands) > 2 && p.nearOne(coefs[t.order()]/t.coef)
	})
}

// nearOne reports whether x differs from 1 by so little that, once rounded, few digits of the difference are right.
func (a *algebra) nearOne(x float64) bool {
	least := 0x1p-40
	if a.format.Float32 {
		least = 0x1p-11
	}
	return x != 1 && math.Abs(x-1) < least
}

func (p *pass) endings(summands []term) map[ending]bool {
	endings := map[ending]bool{}
	for _, t := range summands {
		for _, transposed := range []bool{false, true} {
			if p.private(t, product) {
				_, right := t.flipIf(transposed).factors()
				endings[ending{right.order(), transposed}] = true
			}
		}
	}
	return endings
}

// scaleInside writes a column v times AC as (v∘A)C, if C is among the endings of the other summands.
func (p *pass) scaleInside(t term, endings map[ending]bool) term {
	if !p.private(t, function) {
		return t
	}
	for _, transposed := range []bool{false, true} {
		v, whole, ok := t.flipIf(transposed).scaledRows()
		if !ok || v.shape().Rows != whole.shape().Rows || !p.private(whole, product) {
			continue
		}
		if left, right := whole.factors(); endings[ending{right.order(), transposed}] {
			scaled := p.product(p.function(vec.Mul, left.shape(), v, left), right)
			p.uses[scaled.expr]++
			return scaled.flipIf(transposed).times(t.coef)
		}
	}
	return t
}

// sumByLoops returns the sum of terms. Within a loop, those that are the same in each round are summed before it.
func (a *algebra) sumByLoops(s graph.Shape, terms []term) term {
	var all, around nest
	for _, t := range terms {
		all = all.with(t.loops...)
	}
	var steady, changing []term
	for _, t := range terms {
		if len(t.loops) < len(all) {
			steady, around = append(steady, t), around.with(t.loops...)
		} else {
			changing = append(changing, t)
		}
	}
	whole := slices.ContainsFunc(steady, func(t term) bool { return t.shape() == s })
	if !all.inRound() || !whole || len(around) == len(all) {
		return a.sum(s, terms...)
	}
	return a.sum(s, append(changing, a.sum(s, steady...))...)
}
