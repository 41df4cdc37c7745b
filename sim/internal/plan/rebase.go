package plan

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// The two parts of a dual form, c·W₀ and S·Xᵀ, can become far larger than their sum: when c grows, when the first
// weights were large, or when S gathers errors that no weights can remove. Their rounding would then swamp W.
// So every few updates their sizes are estimated, from their products with one random vector.
// If they have outgrown W, it is formed and becomes the new W₀.

const (
	// checkEvery is the number of updates between those estimates.
	checkEvery = 16
	// mostCancelled is how many times the size of W the parts may be.
	mostCancelled = 32
	// mostGrowth bounds the factor on W, so that c grows little from one estimate, or one window, to the next.
	mostGrowth = 1.09
	// mostScale bounds c and its inverse.
	mostScale = 1 << 32
)

// A basePoint is the W₀ of a dual form, which is never changed, and the number of updates since it was checked.
type basePoint struct {
	first *mat.Dense
	age   int
}

// A dualForm is a variable that a plan holds in dual form.
type dualForm struct {
	basePoint
	variable             string
	firstName            string
	shares, scale, worry Matrix  // S, c if it changes, and a number that is positive when W₀ should be renewed
	check                program // computes worry
	whole                *Plan   // its output is W
	wholeFirst           *mat.Dense
}

// worry returns by how much the parts of the dual form exceed the size that they may have.
func (d *dual) worry(first term) term {
	items := d.basis.shape().Rows
	random, probe := rand.New(rand.NewPCG(1, 1)), mat.NewDense(items, 1, nil)
	probe.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, probe)
	input := d.product(d.basis.flip(), d.constant(probe))
	overlaps := d.product(d.basis, input)

	column := graph.Shape{Rows: d.variable.Rows, Cols: 1}
	size := func(t term) term { return d.sumAll(d.function(vec.Abs, t.shape(), t)) }
	fromFirst := d.function(vec.Mul, column, d.scale, d.product(first, input))
	whole := d.sum(column, fromFirst, d.product(d.shares, overlaps))
	// This is the size that the second part would have if nothing within it cancelled.
	fromShares := size(d.shares).times(floats.Norm(overlaps.dense().RawMatrix().Data, 2) / float64(items))
	return d.sum(scalar, size(fromFirst), fromShares, size(whole).times(-mostCancelled))
}

// value returns the variable in a saved state of p.
func (f *dualForm) value(p *Plan, saved *State) Matrix {
	for name, part := range f.whole.variables {
		if name != f.firstName {
			part.CopyFrom(new(p.Saved(saved, name)))
		} else if f.wholeFirst != saved.first {
			f.wholeFirst = saved.first
			f.whole.loadSteady(name, saved.first)
		}
	}
	_ = f.whole.Observe(context.Background()) // only a cancel fails
	return f.whole.Outputs[0]
}

// moveTo changes the base point of p.
func (f *dualForm) moveTo(p *Plan, b basePoint) {
	if f.first != b.first {
		p.loadSteady(f.firstName, b.first)
	}
	f.basePoint = b
}

// begin makes the variable w, with nothing yet in S.
func (f *dualForm) begin(p *Plan, w *mat.Dense) {
	f.moveTo(p, basePoint{first: w})
	f.shares.clear()
	if f.scale.Exists() {
		f.scale.Set(0, 0, 1)
	}
}

// allow comes before updates, and returns how many of them may be made before it is called again.
func (f *dualForm) allow(ctx context.Context, p *Plan, updates int) (int, error) {
	if f.age == checkEvery {
		if err := p.run(ctx, f.check, 1); err != nil {
			return 0, err
		}
		extreme := f.scale.Exists() && math.Abs(math.Log(math.Abs(f.scale.At(0, 0)))) > math.Log(mostScale)
		if f.age = 0; extreme || f.worry.At(0, 0) > 0 {
			f.begin(p, p.Current(f.variable).Dense())
		}
	}
	updates = min(updates, checkEvery-f.age)
	f.age += updates
	return updates, nil
}
