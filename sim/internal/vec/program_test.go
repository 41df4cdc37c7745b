package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/isa"
)

func run(t *testing.T, p *Program) {
	t.Helper()
	if err := p.Run(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
}

// thinOut sets about the given share of a matrix's elements to zeros of either sign, and leaves its padding.
func thinOut(m Matrix, rows, cols int, share float64, rng *rand.Rand) {
	for i := range rows {
		for k := range cols {
			if rng.Float64() < share {
				m.Set(i, k, 0*m.At(i, k))
			}
		}
	}
}

func TestSkippingZerosAgreesWithGonum(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		rng, skipped := rand.New(rand.NewPCG(9, 10)), 0
		const trials = 40
		for range trials {
			o := Op{Fn: Product, M: 20 + rng.IntN(280), K: 30 + rng.IntN(150), Alpha: 2, Zeros: 0.5}
			o.N = (3+rng.IntN(30))*f.Lanes() - rng.IntN(2)
			randomOperands(f, rng, &o)
			o.D = padded(f, rng, o.M, o.N)
			thinOut(o.A, o.M, o.K, 1.1*rng.Float64(), rng)
			var want, d mat.Dense
			want.Mul(dense(o.A, o.M, o.K), dense(o.B, o.K, o.N))
			want.Scale(o.Alpha, &want)
			d.Scale(o.Beta, dense(o.D, o.M, o.N))
			want.Add(&want, &d)

			run(t, f.Assemble([]Op{o}, 1))
			if !mat.EqualApprox(dense(o.C, o.M, o.N), &want, sized(f, 1e-4, 1e-12)) || !guarded(o.C) {
				t.Fatalf("%d×%d×%d differs from gonum, or wrote past its result", o.M, o.N, o.K)
			}
			if o.settle(f.Lanes()); o.skips {
				skipped++
			}
		}
		if skipped < trials/2 {
			t.Errorf("only %d of %d products skipped zeros", skipped, trials)
		}
	})
}

func TestSkippingKeepsNaN(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		rng := rand.New(rand.NewPCG(11, 12))
		for _, transposed := range []bool{false, true} {
			o := Op{Fn: Product, M: 64, N: 128, K: 64, Alpha: 1, Zeros: 0.9}
			o.A, o.B, o.C = padded(f, rng, 64, 64), padded(f, rng, 64, 128), padded(f, rng, 64, 128)
			if transposed {
				o.A = o.A.T()
			}
			thinOut(o.A, o.M, o.K, o.Zeros, rng)
			o.A.Set(5, 63, math.NaN())
			run(t, f.Assemble([]Op{o}, 1))
			if !math.IsNaN(o.C.At(5, 0)) || math.IsNaN(o.C.At(4, 0)) {
				t.Error("NaN must reach its own row, and no other")
			}
		}
	})
}

// A pool holds a few matrices of each shape, for random programs.
type pool struct {
	Format
	rng      *rand.Rand
	matrices map[[2]int][]Matrix
	shapes   [][2]int
}

// pick returns a matrix of the shape that is none of the others.
func (p *pool) pick(rows, cols int, others ...Matrix) Matrix {
	const each = 3
	shape := [2]int{rows, cols}
	if p.matrices[shape] == nil {
		p.shapes = append(p.shapes, shape)
		for range each {
			m := padded(p.Format, p.rng, rows, cols)
			thinOut(m, rows, cols, p.rng.Float64(), p.rng)
			p.matrices[shape] = append(p.matrices[shape], m)
		}
	}
	for {
		m := p.matrices[shape][p.rng.IntN(each)]
		if !slices.ContainsFunc(others, func(x Matrix) bool { return x.address() == m.address() }) {
			return m
		}
	}
}

// randomProgram returns operations on a new pool. Most keep the shape of the one before, as a rule's do.
func randomProgram(f Format, seed uint64) (*pool, []Op) {
	rng := rand.New(rand.NewPCG(seed, 13))
	p := &pool{Format: f, rng: rng, matrices: map[[2]int][]Matrix{}}
	sizes := []int{1 + rng.IntN(20), 30 + rng.IntN(60), 130 + rng.IntN(200)}
	size := func() int { return sizes[rng.IntN(len(sizes))] }
	ops, m, n := make([]Op, 30), size(), size()
	for i := range ops {
		if rng.IntN(4) == 0 {
			m, n = size(), size()
		}
		o := Op{M: m, N: n, Alpha: 0.5, Beta: 0.4, Gamma: -1, C: p.pick(m, n)}
		o.Fn = []Fn{Product, Product, Transpose, Copy, Add, Add, Max, Select, Tanh}[rng.IntN(9)]
		switch o.Fn {
		case Transpose:
			o.A = p.pick(n, m, o.C)
		case Product:
			o.K, o.Alpha, o.Zeros = size(), 0.05, 0.5*float64(rng.IntN(2))
			if o.K >= 2*CacheLine && rng.IntN(3) == 0 {
				o.Cut = ByTerms
			}
			o.A, o.B = p.pick(m, o.K, o.C), p.pick(o.K, n, o.C)
			if rng.IntN(2) == 0 {
				o.A = p.pick(o.K, m, o.C)
				o.A.Row, o.A.Col = o.A.Col, o.A.Row
			}
		case Copy, Tanh:
			o.A = p.pick(m, n)
		default:
			if o.A, o.B = p.pick(m, n), p.pick(m, n); rng.IntN(4) == 0 {
				o.B = p.pick(m, n, o.C)
				o.B.Row = 0
			}
		}
		if o.Fn == Select || o.Fn.Accumulates() && rng.IntN(2) == 0 {
			o.D = p.pick(m, n)
		}
		o.Update = rng.IntN(8) == 0
		ops[i] = o
	}
	return p, ops
}

func TestCuttingAndJoiningChangeNoNumber(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		seeds := uint64(24)
		if f.Set == isa.Go || testing.Short() {
			seeds = 2
		}
		for seed := range seeds {
			want, ops := randomProgram(f, seed)
			for i := range ops {
				run(t, f.Assemble(ops[i:i+1], 1))
			}
			got, ops := randomProgram(f, seed)
			lost := map[unsafe.Pointer]bool{}
			for i := range ops {
				ops[i].Temporary = got.rng.IntN(3) == 0
				lost[ops[i].C.address()] = ops[i].Temporary
			}
			cores := 1 + int(seed+1)%5
			run(t, f.Assemble(ops, cores))
			for _, s := range got.shapes {
				for i, m := range got.matrices[s] {
					if !lost[m.address()] && !mat.Equal(dense(m, s[0], s[1]), dense(want.matrices[s][i], s[0], s[1])) || !guarded(m) {
						t.Fatalf("seed %d on %d cores: a matrix of %v differs from that of one operation at a time", seed, cores, s)
					}
				}
			}
		}
	})
}
