package f32

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"rulelab/sim/internal/isa"
)

func eachSet(t *testing.T, test func(t *testing.T, random func(n int) []float32)) {
	for _, set := range isa.Available() {
		t.Run(set.String(), func(t *testing.T) {
			defer isa.Use(isa.Use(set))
			rng := rand.New(rand.NewPCG(1, 2))
			test(t, func(n int) []float32 {
				x := make([]float32, n)
				for i := range x {
					x[i] = float32(rng.NormFloat64())
				}
				return x
			})
		})
	}
}

// same compares whole slices, so that a write outside the operand shows too.
func same(t *testing.T, name string, got, want []float32) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= 2e-5) {
			t.Fatalf("%s: element %d is %v, want %v", name, i, got[i], want[i])
		}
	}
}

func TestMul(t *testing.T) {
	eachSet(t, func(t *testing.T, random func(int) []float32) {
		rng := rand.New(rand.NewPCG(3, 4))
		for trial := range 240 {
			p := Product{M: 1 + trial%40, K: 1 + rng.IntN(9), Count: 1 + rng.IntN(3), Add: rng.IntN(2) == 0}
			a := Scalars{random(700), rng.IntN(12), rng.IntN(12), rng.IntN(40)}
			b := Blocks{random(600), rng.IntN(50), rng.IntN(50)}
			c := Blocks{random(3 * 35 * p.M), 33, 34 * p.M}
			want := slices.Clone(c.Data)
			for n := range p.Count {
				for i := range p.M * Block {
					row, col := i/Block, i%Block
					dst := &want[n*c.Step+row*c.Row+col]
					if !p.Add {
						*dst = 0
					}
					for k := range p.K {
						*dst += a.Data[n*a.Step+row*a.Row+k*a.Col] * b.Data[n*b.Step+k*b.Row+col]
					}
				}
			}
			Mul(c, a, b, p)
			same(t, "Mul", c.Data, want)
		}
	})
}

func TestElementwise(t *testing.T) {
	const n, step = 3 * Block, 40
	eachSet(t, func(t *testing.T, random func(int) []float32) {
		x, y, z := random(1200), random(1200), random(1200)
		wide := func(i int) int { return i/Block*step + i%Block }
		check := func(name string, kernel func(dst []float32), element func(i int, old float32) float32) {
			got := random(n + Block)
			want := slices.Clone(got)
			for i := range n {
				want[i] = element(i, want[i])
			}
			kernel(got[:n])
			same(t, name, got, want)
		}
		for _, terms := range []int{3, 5} {
			check("Mix", func(dst []float32) { Mix(dst, x[:terms], y, 101) }, func(i int, _ float32) (sum float32) {
				for k := range terms {
					sum += x[k] * y[101*k+i]
				}
				return sum
			})
		}
		check("Affine", func(dst []float32) { Affine(dst, x, y, z, -0.5) },
			func(i int, old float32) float32 { return max(-0.5, old*x[i%Block]+y[i%Block]+z[i]) })
		check("Affine alone", func(dst []float32) { Affine(dst, x, y, nil, 0) },
			func(i int, old float32) float32 { return max(0, old*x[i%Block]+y[i%Block]) })
		check("Gate", func(dst []float32) { Gate(dst, x) },
			func(i int, old float32) float32 { return old * float32(0.5+math.Copysign(0.5, float64(x[i]))) })
		check("Combine", func(dst []float32) { Combine(dst, 2, x, -3, y) }, func(i int, _ float32) float32 { return 2*x[i] - 3*y[i] })
		check("Max", func(dst []float32) { Max(dst, x, y, z, step) },
			func(i int, _ float32) float32 { return max(x[wide(i)], y[wide(i)], z[wide(i)]) })

		v, wantV := slices.Clone(y), slices.Clone(y)
		check("Descend", func(dst []float32) { Step{0.9, 2, 0.1}.Descend(dst, v, x) }, func(i int, old float32) float32 {
			wantV[i] = 0.9*y[i] + 2*x[i]
			return old - 0.1*wantV[i]
		})
		same(t, "Descend's velocity", v, wantV)

		top, dx, wantDx := make([]float32, n), slices.Clone(z), slices.Clone(z)
		check("Route", func(dst []float32) { Route(dst, top, dx, x, step) }, func(i int, old float32) float32 {
			if top[i] = max(x[wide(i)], y[i]); top[i] > x[wide(i)] {
				return old
			}
			wantDx[wide(i)] += old
			return 0
		})
		same(t, "Route's dx", dx, wantDx)

		var dot float32
		for i := range n {
			dot += x[i] * y[i]
		}
		same(t, "Dot", []float32{float32(Dot(x[:n], y))}, []float32{dot})

		got, want := slices.Clone(z), slices.Clone(z)
		for i := range Block * Block {
			want[i] = x[i%Block*35+i/Block]
		}
		Transpose(got, x, 35)
		same(t, "Transpose", got, want)
	})
}

func TestVelocityNeverTurnsSubnormal(t *testing.T) {
	eachSet(t, func(t *testing.T, random func(int) []float32) {
		w, v := random(Block), random(Block)
		for range 1200 {
			Step{Momentum: 0.9, Rate: 1e-4}.Descend(w, v, zeros[:])
		}
		for _, x := range v {
			if size := math.Abs(float64(x)); size > 1e-29 || size != 0 && size < 1e-37 {
				t.Fatalf("velocity decayed to %v", x)
			}
		}
	})
}
