package main

import (
	"math"

	"rulelab/sim/internal/asmgen"
)

// The vector registers of the element-wise kernels.
const (
	x asmgen.V = iota // A on entry to a function, and its result after
	y                 // B
	t0
	t1
	t2
	t3
	t4
	t5
	alpha
	beta
	gamma
)

// A function is one of vec's element-wise Fn.
type function struct {
	name  string
	arity int
	emit  func()
}

// functions lists them in the order of vec's constants.
func (g gen) functions() []function {
	// Max and Min keep a NaN on one side only, and a NaN survives Or.
	keepNaN := func(op func(dst, x, y asmgen.V)) func() {
		return func() {
			op(t0, x, y)
			op(x, y, x)
			g.Or(x, x, t0)
		}
	}
	return []function{
		{"copy", 1, func() {}},
		{"add", 2, func() { g.FMA(x, gamma, y) }},
		{"mul", 2, func() { g.Mul(x, x, y) }},
		{"div", 2, func() { g.Div(x, x, y) }},
		{"max", 2, keepNaN(g.Max)},
		{"min", 2, keepNaN(g.Min)},
		{"select", 3, func() {
			g.Zero(t1)
			g.IfGreater(x, x, t1, y, t0)
		}},
		{"abs", 1, func() { g.abs(x, x) }},
		{"sqrt", 1, func() { g.Sqrt(x, x) }},
		{"exp", 1, g.exp},
		{"log", 1, g.log},
		{"tanh", 1, g.tanh},
		{"sigmoid", 1, g.sigmoid},
	}
}

// elementwise goes over step.m rows of step.n groups of the given number of
// vectors. Each operand moves by its col after a group, and by its row after a row.
func (g gen) elementwise(f function, vectors int) {
	const rows, groups asmgen.R = 1, 2
	operands := []string{"a", "c", "d", "b"}[:min(4, 2+f.arity)]
	ptr := func(i int) asmgen.R { return asmgen.R(3 + 2*i) }
	for i, name := range operands {
		g.LoadInt(ptr(i), data(name))
		g.LoadInt(ptr(i)+1, col(name))
	}
	g.Broadcast(alpha, field("alpha"))
	g.Broadcast(beta, field("beta"))
	g.Broadcast(gamma, field("gamma"))
	g.LoadInt(rows, field("m"))
	g.Loop(rows, func() {
		g.LoadInt(groups, field("n"))
		g.Loop(groups, func() {
			for v := range vectors {
				at := func(i int) asmgen.Mem { return asmgen.At(ptr(i), v*g.Bytes) }
				g.oneVector(f, at(0), at(3), at(1), at(2))
			}
			for i := range operands {
				g.AddInt(ptr(i), ptr(i)+1)
			}
		})
		for i, name := range operands {
			g.AddFrom(ptr(i), row(name))
		}
	})
}

func (g gen) oneVector(f function, a, b, c, d asmgen.Mem) {
	g.Load(x, a)
	if f.arity > 1 {
		g.Load(y, b)
	}
	if f.arity == 3 {
		g.Load(t0, d)
		f.emit()
		g.Store(c, x)
		return
	}
	f.emit()
	g.MulFrom(y, beta, d)
	g.FMA(y, alpha, x)
	g.Store(c, y)
}

const signBit = 1 << 63

func (g gen) abs(dst, src asmgen.V) {
	g.ConstBits(t0, signBit-1)
	g.And(dst, src, t0)
}

// polynomial sets dst to the sum of coefficients[i]·vⁱ, in two interleaved
// chains over the square of v. It changes t3, t4 and t5.
func (g gen) polynomial(dst, v, square asmgen.V, coefficients []float64) {
	chain := func(last int, sum, other asmgen.V) asmgen.V {
		g.Const(sum, coefficients[last])
		for i := last - 2; i >= 0; i -= 2 {
			g.Const(other, coefficients[i])
			g.FMA(other, sum, square)
			sum, other = other, sum
		}
		return sum
	}
	last := len(coefficients) - 1
	g.Move(t5, chain(last-1+last%2, t3, t4))
	even := chain(last-last%2, t3, t4)
	g.FMA(even, t5, v)
	g.Move(dst, even)
}

// The high part of ln 2 has enough trailing zeros that its product with an exponent is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// splitExp writes eˣ as 2ⁿ(1+q), leaving q in x and 2^(n−less) in t0.
// It leaves y alone. That power must be a normal number.
func (g gen) splitExp(less int) {
	// Adding this rounds to an integer, and leaves the biased exponent in the low bits.
	shifter := 0x1.8p52 + float64(1023-less)
	g.Const(t0, shifter)
	g.Const(t1, math.Log2E)
	g.FMA(t0, x, t1)
	g.Const(t1, shifter)
	g.Sub(t1, t0, t1)
	g.ShiftLeft(t0, t0, 52)
	for _, part := range []float64{ln2High, ln2Low} {
		g.Const(t2, part)
		g.FMS(x, t1, t2)
	}
	// Taylor's series from its square term: with |x| ≤ ln 2 / 2, the first term left out is under 5e-18.
	coefficients := []float64{0.5}
	for n := 3; n <= 13; n++ {
		coefficients = append(coefficients, coefficients[n-3]/float64(n))
	}
	g.Mul(t1, x, x)
	g.polynomial(t2, x, t1, coefficients)
	g.FMA(x, t1, t2)
}

func (g gen) exp() {
	const lowest, highest = -707.5, 710
	g.Move(y, x)
	g.Const(t0, lowest)
	g.Max(x, t0, x)
	g.Const(t0, highest)
	g.Min(x, t0, x)
	g.splitExp(1)
	g.FMA(t0, t0, x)
	g.Add(t0, t0, t0)
	g.Const(t1, lowest)
	g.Zero(t2)
	g.IfGreater(x, t1, y, t2, t0)
}

// tanh is m/(m+2) with m = e^(2|x|) − 1, which keeps its precision near zero.
func (g gen) tanh() {
	g.abs(t1, x)
	g.Xor(y, x, t1)
	g.Const(t0, 20)
	g.Min(x, t0, t1)
	g.Add(x, x, x)
	g.splitExp(0)
	g.Const(t1, 1)
	g.Sub(t1, t0, t1)
	g.FMA(t1, t0, x)
	g.Const(t0, 2)
	g.Add(t0, t1, t0)
	g.Div(x, t1, t0)
	g.Or(x, x, y)
}

func (g gen) sigmoid() {
	g.ConstBits(t0, signBit)
	g.Xor(x, x, t0)
	g.exp()
	g.Const(t0, 1)
	g.Add(x, x, t0)
	g.Div(x, t0, x)
}

// log writes x as 2ⁿm with m between √½ and √2, and sums ln m = 2 atanh((m−1)/(m+1)).
func (g gen) log() {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	g.Move(y, x)
	g.ConstBits(t0, math.Float64bits(1)-rootHalf)
	g.AddBits(x, x, t0)
	g.ShiftRight(t0, x, 52)
	g.Const(t1, 0x1p52)
	g.Or(t0, t0, t1)
	g.Const(t1, 0x1p52+1023)
	g.Sub(t0, t0, t1)
	g.ConstBits(t1, 1<<52-1)
	g.And(x, x, t1)
	g.ConstBits(t1, rootHalf)
	g.AddBits(x, x, t1)

	g.Const(t1, 1)
	g.Add(t2, x, t1)
	g.Sub(x, x, t1)
	g.Div(x, x, t2)
	var coefficients []float64
	for n := 1; n <= 21; n += 2 {
		coefficients = append(coefficients, 2/float64(n))
	}
	g.Mul(t1, x, x)
	g.Mul(t2, t1, t1)
	g.polynomial(t1, t1, t2, coefficients)
	g.Mul(x, x, t1)
	for _, part := range []float64{ln2Low, ln2High} {
		g.Const(t1, part)
		g.FMA(x, t0, t1)
	}

	// Outside the positive finite numbers, −1/√x gives −Inf at zero and NaN below it.
	g.Zero(t3)
	g.Sqrt(t1, y)
	g.abs(t1, t1)
	g.Const(t0, -1)
	g.Div(t1, t0, t1)
	g.IfGreater(t2, y, t3, x, t1)
	g.Const(t0, math.MaxFloat64)
	g.IfGreater(x, y, t0, y, t2)
}
