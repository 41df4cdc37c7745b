package vec

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The shapes give tiles of many rows, of one, and of part of one, with some left over. The first has no tiles.
func TestAChainAgreesWithPlainArithmetic(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		rng := rand.New(rand.NewPCG(14, 15))
		for trial, shape := range [][2]int{{9, 21}, {1501, 3}, {203, 37}, {67, 128}, {9, 1100}, {1, 9001}} {
			rows, cols := shape[0], shape[1]
			g, mean, size := padded(f, rng, rows, cols), padded(f, rng, rows, cols), padded(f, rng, rows, cols)
			row, column := padded(f, rng, 1, cols), padded(f, rng, rows, f.Lanes())
			for i := range rows * f.Lanes() {
				column.Set(i/f.Lanes(), i%f.Lanes(), float64(1+i/f.Lanes()%7))
			}
			row.Row, column.Col = 0, 0

			want := mat.NewDense(rows, cols, nil)
			want.Apply(func(i, j int, _ float64) float64 {
				root := math.Sqrt(3*g.At(i, j)*g.At(i, j)) + column.At(i, j)
				return 0.5*g.At(i, j)/root + 0.9*mean.At(i, j) + row.At(i, j)
			}, want)
			ops := []Op{
				{Fn: Mul, A: g, B: g, C: size, Alpha: 3, Temporary: true},
				{Fn: Sqrt, A: size, D: column, C: size, Alpha: 1, Beta: 1, Temporary: true},
				{Fn: Div, A: g, B: size, D: mean, C: mean, Alpha: 0.5, Beta: 0.9},
				{Fn: Add, A: mean, B: row, C: mean, Alpha: 1, Gamma: 1},
			}
			for i := range ops {
				ops[i].M, ops[i].N = rows, cols
			}
			run(t, f.Assemble(ops, 1+trial%2))
			if !mat.EqualApprox(dense(mean, rows, cols), want, sized(f, 1e-5, 1e-14)) || !guarded(mean) || !guarded(size) {
				t.Errorf("%d×%d differs, or wrote past a result", rows, cols)
			}
		}
	})
}
