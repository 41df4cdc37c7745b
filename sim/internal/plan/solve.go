package plan

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
)

// solve returns the X for which left·X is right.
func (a *algebra) solve(left, right term) term {
	e := expr{kind: solution, Shape: right.shape(), args: []term{left, right.unit()}}
	return a.share(e).times(right.coef)
}

// A solver is the program that sets x to a⁻¹b.
type solver struct {
	a, b, x             Matrix
	left, right, result *mat.Dense
	lu                  mat.LU
}

func newSolver(a, b, x Matrix) *solver {
	return &solver{a: a, b: b, x: x, left: a.Dense(), right: b.Dense(), result: x.Dense()}
}

func (s *solver) Run(ctx context.Context, _ int) error {
	s.a.AppendTo(s.left.RawMatrix().Data[:0])
	s.b.AppendTo(s.right.RawMatrix().Data[:0])
	solveTo(s.result, &s.lu, s.left, s.right)
	s.x.Load(s.result)
	return context.Cause(ctx)
}

// solveTo sets dst to a⁻¹b, or to NaN if a is not finite or is singular as far as float64 can tell.
func solveTo(dst *mat.Dense, lu *mat.LU, a, b *mat.Dense) {
	notFinite := func(x float64) bool { return !finite.Is(x) }
	if !slices.ContainsFunc(a.RawMatrix().Data, notFinite) {
		lu.Factorize(a)
		if lu.SolveTo(dst, false, b) == nil {
			return
		}
	}
	dst.Apply(func(int, int, float64) float64 { return math.NaN() }, dst)
}
