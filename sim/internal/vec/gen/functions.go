package main

import (
	"math"

	"rulelab/sim/internal/asmgen"
)

const signBit = 1 << 63

func (g gen) abs(dst, src asmgen.V) {
	g.ConstBits(t0, signBit-1)
	g.And(dst, src, t0)
}

// clamp limits x to a range, and keeps NaN.
func (g gen) clamp(lowest, highest float64) {
	g.Const(t0, lowest)
	g.Max(x, t0, x)
	g.Const(t0, highest)
	g.Min(x, t0, x)
}

// polynomial sets dst to the sum of coefficients[i]·vⁱ. It changes t4.
func (g gen) polynomial(dst, v asmgen.V, coefficients ...float64) {
	register := func(i int) asmgen.V { return []asmgen.V{dst, t4}[i%2] }
	for i := len(coefficients) - 1; i >= 0; i-- {
		if g.Const(register(i), coefficients[i]); i+1 < len(coefficients) {
			g.FMA(register(i), register(i+1), v)
		}
	}
}

// The high part of ln 2 has enough trailing zeros that its product with an exponent is exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// splitExp writes e^(cx) as 2ⁿ(E + O)/(E − O), by the Padé approximant of
// order 6, which is good to 2e-19 once n has taken up all but ln 2 / 2. It
// leaves 2^(n−less), which must be a normal number, in t0, E in t2 and O in x.
// The parts of ln 2 are taken away one by one.
func (g gen) splitExp(c float64, less int, ln2 ...float64) {
	// Adding this rounds to an integer, and leaves the biased exponent in the low bits.
	g.Const(t0, 0x1.8p52+float64(1023-less))
	g.Move(t2, t0)
	g.Const(t1, c*math.Log2E)
	g.FMA(t0, x, t1)
	g.Sub(t1, t0, t2)
	g.ShiftLeft(t0, t0, 52)
	for _, part := range ln2 {
		g.Const(t2, part/c)
		g.FMS(x, t1, t2)
	}
	power := func(n float64) float64 { return math.Pow(c, n) }
	g.Mul(t1, x, x)
	g.polynomial(t3, t1, c/2, power(3)/66, power(5)/15840)
	g.polynomial(t2, t1, 1, power(2)*5/44, power(4)/792, power(6)/665280)
	g.Mul(x, x, t3)
}

func (g gen) exp() {
	const lowest, highest = -707.5, 710
	g.Move(y, x)
	g.clamp(lowest, highest)
	g.splitExp(1, 1, ln2High, ln2Low)
	g.Sub(t2, t2, x)
	g.Add(x, x, x)
	g.Div(x, x, t2)
	g.FMA(t0, t0, x)
	g.Add(t0, t0, t0)
	g.Const(t1, lowest)
	g.Zero(t2)
	g.IfGreater(x, t1, y, t2, t0)
}

// tanh is ((s−1)E + (s+1)O)/((s+1)E + (s−1)O) with s = 2ⁿ, which keeps its precision
// near zero. It flattens as n grows, so ln 2 needs only one part.
func (g gen) tanh() {
	g.clamp(-20, 20)
	g.splitExp(2, 0, math.Ln2)
	g.Const(t3, 1)
	g.Sub(t1, t0, t3)
	g.Add(t0, t0, t3)
	g.Mul(t3, t0, x)
	g.Mul(x, t1, x)
	g.FMA(t3, t1, t2)
	g.FMA(x, t0, t2)
	g.Div(x, t3, x)
}

// sigmoid is (E − O)/(E − O + 2ⁿ(E + O)), from e⁻ˣ. Below −709 it is a subnormal number, and so zero.
func (g gen) sigmoid() {
	g.clamp(-709, 40)
	g.splitExp(-1, 0, ln2High, ln2Low)
	g.Add(t1, t2, x)
	g.Sub(x, t2, x)
	g.Move(t2, x)
	g.FMA(t2, t0, t1)
	g.Div(x, x, t2)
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
	g.polynomial(t2, t1, coefficients...)
	g.Mul(x, x, t2)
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
