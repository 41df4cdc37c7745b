package vec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/isa"
)

const guard, guards = 12345.0, 16

// padded returns a random matrix whose padding is NaN, and which guard values follow.
func padded(f Format, rng *rand.Rand, rows, cols int) Matrix {
	stride := f.Stride(cols)
	size := RoundUp(rows, f.Block()) * stride
	m := f.Aligned(size + guards)
	for i := range m.Len() {
		switch {
		case i >= size:
			m.Set(0, i, guard)
		case i/stride < rows && i%stride < cols:
			m.Set(0, i, rng.NormFloat64())
		default:
			m.Set(0, i, math.NaN())
		}
	}
	m.Row = stride
	return m.Slice(0, size)
}

// guarded reports whether the guard values still follow a padded matrix.
func guarded(m Matrix) bool {
	after := m.Slice(0, m.Len()+guards)
	for i := range guards {
		if after.At(0, m.Len()+i) != guard {
			return false
		}
	}
	return true
}

// sized picks the value for the type of element.
func sized[T any](f Format, single, double T) T {
	if f.Float32 {
		return single
	}
	return double
}

func dense(m Matrix, rows, cols int) *mat.Dense {
	d := mat.NewDense(rows, cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return m.At(i, j) }, d)
	return d
}

func eachFormat(t *testing.T, test func(*testing.T, Format)) {
	for _, set := range isa.Available() {
		for _, f := range []Format{{set, false}, {set, true}} {
			t.Run(fmt.Sprint(set, "/", 8*f.Size()), func(t *testing.T) { test(t, f) })
		}
	}
}

func TestMatrixOpsAgreeWithGonum(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		rng := rand.New(rand.NewPCG(1, 2))
		for trial := range 720 {
			limit := []int{9, 9, 20, 70}[trial/6%4]
			if trial%120 < 6 && (trial < 100 || !testing.Short()) {
				limit = 420
			}
			o := Op{Fn: Product + Fn(trial%6), M: 1 + rng.IntN(limit), N: 1 + rng.IntN(limit), K: 1 + rng.IntN(limit), Alpha: rng.NormFloat64()}
			o.Zeros = 0.5 * float64(trial/6%2)
			if trial%240 == 6 { // thin products of large matrices
				o.M, o.N = 300+o.M, 200+o.N
				if trial%480 == 6 {
					o.M, o.K = o.K, o.M
				}
			}
			want := randomOperands(f, rng, &o)
			if err := f.Assemble([]Op{o}, 1+trial/6%3).Run(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
			if !mat.EqualApprox(dense(o.C, o.M, o.N), want, sized(f, 2e-4, 1e-11)) {
				t.Fatalf("function %d at %d×%d×%d differs from gonum", o.Fn, o.M, o.N, o.K)
			}
			if !guarded(o.C) {
				t.Fatalf("function %d at %d×%d×%d wrote past its result", o.Fn, o.M, o.N, o.K)
			}
		}
	})
}

// randomOperands completes o, and returns its result by gonum.
func randomOperands(f Format, rng *rand.Rand, o *Op) *mat.Dense {
	var want mat.Dense
	o.B = padded(f, rng, o.K, o.N)
	switch o.Fn {
	case Transpose:
		o.A, o.B, o.C = padded(f, rng, o.N, o.M), Matrix{}, padded(f, rng, o.M, o.N)
		return mat.DenseCopyOf(dense(o.A, o.N, o.M).T())
	case ColumnMax:
		o.M, o.A, o.B, o.C = 1, o.B, Matrix{}, padded(f, rng, 1, o.N)
		want.ReuseAs(1, o.N)
		a := dense(o.A, o.K, o.N)
		want.Apply(func(_, j int, _ float64) float64 { return mat.Max(a.ColView(j)) }, &want)
		return &want
	case RowDots:
		o.N, o.A, o.B = 1, padded(f, rng, o.M, o.K), padded(f, rng, 1, o.K)
		want.Mul(dense(o.A, o.M, o.K), dense(o.B, 1, o.K).T())
	case ColumnDots:
		o.M, o.A = 1, padded(f, rng, o.K, o.N)
		want.ReuseAs(1, o.N)
		a, b := dense(o.A, o.K, o.N), dense(o.B, o.K, o.N)
		for j := range o.N {
			want.Set(0, j, mat.Dot(a.ColView(j), b.ColView(j)))
		}
	default:
		o.A = padded(f, rng, o.M, o.K)
		if rng.IntN(2) == 0 {
			o.A = padded(f, rng, o.K, o.M)
			o.A.Row, o.A.Col = o.A.Col, o.A.Row
		}
		a := dense(o.A, o.M, o.K)
		if o.Fn == SparseProduct {
			o.A, o.Sparse = Matrix{}, make([][]Element, o.M)
			a.Apply(func(i, k int, x float64) float64 {
				if rng.IntN(4) > 0 {
					return 0
				}
				o.Sparse[i] = append(o.Sparse[i], Element{k, x})
				return x
			}, a)
		}
		want.Mul(a, dense(o.B, o.K, o.N))
	}
	want.Scale(o.Alpha, &want)
	o.C, o.Beta = padded(f, rng, o.M, o.N), rng.NormFloat64()
	repeated := padded(f, rng, 1, o.N)
	repeated.Row = 0
	o.D = []Matrix{{}, o.C, padded(f, rng, o.M, o.N), repeated}[rng.IntN(4)]
	want.Apply(func(i, j int, v float64) float64 { return v + o.Beta*o.D.At(i, j) }, &want)
	return &want
}

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 709.4, 709.8, -700, -800, 19, 21, math.Sqrt2, 1 - 1e-12, 1e300, -1e300}
	values = append(values, 88.7, 88.8, -86, -90, 1e18, 1-1e-6, 5e5, 6e5)
	special := len(values)
	rng := rand.New(rand.NewPCG(3, 4))
	for range 4000 {
		values = append(values, rng.NormFloat64()*[]float64{1e-100, 1e-10, 0.1, 1, 5, 100, 1e30, 1e100}[rng.IntN(8)])
	}
	eachFormat(t, func(t *testing.T, f Format) {
		n := special*special + len(values)
		o := Op{M: 1, N: n, Alpha: 1, Gamma: 1, A: padded(f, rng, 1, n), B: padded(f, rng, 1, n), C: padded(f, rng, 1, n)}
		for j := range special * special {
			o.A.Set(0, j, values[j/special])
			o.B.Set(0, j, values[j%special])
		}
		o.A.From(0, special*special).SetRow(0, values)
		for o.Fn = range Product {
			if o.D = (Matrix{}); o.Fn == Select {
				o.D = padded(f, rng, 1, n)
			}
			if err := f.Assemble([]Op{o}, 1).Run(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
			for j := range n {
				a, b, got := o.A.At(0, j), o.B.At(0, j), o.C.At(0, j)
				want := o.Fn.Scalar(a, b, o.D.At(0, j), o.Gamma)
				if f.Float32 && o.Fn == Sin && math.Abs(a) > maxAngle32 {
					want = math.NaN()
				}
				want = sized(f, float64(float32(want)), want)
				if got == want || math.IsNaN(got) && math.IsNaN(want) {
					continue
				}
				relative, least := sized(f, 4e-7, 1e-15), sized(f, 3e-38, 1e-307)
				if !(math.Abs(got-want) <= relative*math.Abs(want)+least) || math.IsInf(want, 0) {
					t.Errorf("function %d of %g and %g is %g, want %g", o.Fn, a, b, got, want)
				}
			}
		}
	})
}

func TestRunStopsWhenCancelled(t *testing.T) {
	f, rng := Format{Set: isa.Current()}, rand.New(rand.NewPCG(5, 6))
	o := Op{Fn: Product, M: 8, N: 8, K: 8}
	randomOperands(f, rng, &o)
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	go cancel(cause)
	if err := f.Assemble([]Op{o}, 1).Run(ctx, math.MaxInt); !errors.Is(err, cause) {
		t.Errorf("got %v, want the cause", err)
	}
}

func BenchmarkProduct(b *testing.B) {
	f, rng := Format{Set: isa.Current()}, rand.New(rand.NewPCG(7, 8))
	for _, s := range [][3]int{{15, 8, 32}, {8, 32, 15}, {15, 32, 8}, {127, 64, 256}, {64, 256, 127}, {127, 256, 64}, {1023, 512, 512}, {256, 256, 784}} {
		for _, transposed := range []bool{false, true} {
			m, n, k := s[0], s[1], s[2]
			o := Op{Fn: Product, M: m, N: n, K: k, Alpha: 1, A: padded(f, rng, m, k), B: padded(f, rng, k, n), C: padded(f, rng, m, n)}
			if transposed {
				o.A = padded(f, rng, k, m)
				o.A.Row, o.A.Col = o.A.Col, o.A.Row
			}
			p := f.Assemble([]Op{o}, 1)
			b.Run(fmt.Sprintf("%dx%dx%d/transposed=%t", m, n, k, transposed), func(b *testing.B) {
				if err := p.Run(b.Context(), b.N); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(2*float64(m*n*k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
