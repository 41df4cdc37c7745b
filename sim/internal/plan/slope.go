package plan

import (
	"math"

	"rulelab/sim/internal/vec"
)

// A slope is sign times a function of B, element by element. Rules multiply their errors by
// one at every tanh, sigmoid or rectifier, so that product has a kernel of its own.
type slope struct {
	fn          vec.Fn // vec.Slope or vec.Gate
	b           term
	gamma, sign float64
}

// asSlope recognises B > 0, and 1 − B∘B and B∘(1 − B) of either sign.
func asSlope(t term) (s slope, ok bool) {
	if t.kind == function && t.fn == vec.Select {
		yes, no := t.args[1], t.args[2]
		isStep := yes.kind == ones && yes.coef == 1 && no.kind == ones && math.Float64bits(no.coef) == 0
		return slope{vec.Gate, t.args[0].flipIf(t.transposed), 0, 1}, isStep
	}
	if square, sign, ok := asComplement(t); ok {
		x, y, ok := square.multiplied()
		return slope{vec.Slope, x, 1, sign}, ok && x == y
	}
	if x, y, ok := t.multiplied(); ok {
		for _, pair := range [][2]term{{x, y}, {y, x}} {
			if b, sign, ok := asComplement(pair[1]); ok && b == pair[0] {
				return slope{vec.Slope, b, 0, sign}, true
			}
		}
	}
	return s, false
}

// asComplement returns x if t, but for its coefficient, is sign·(1 − x).
func asComplement(t term) (x term, sign float64, ok bool) {
	if t.kind != sum || len(t.args) != 2 {
		return x, 0, false
	}
	one, x := t.args[0], t.args[1]
	if x.kind == ones {
		one, x = x, one
	}
	return x.unit().flipIf(t.transposed), one.coef, one.kind == ones && x.coef == -one.coef
}

// multiplied returns the operands of a term that is an element-wise product.
func (t term) multiplied() (x, y term, ok bool) {
	if t.kind != function || t.fn != vec.Mul {
		return x, y, false
	}
	return t.args[0].flipIf(t.transposed), t.args[1].flipIf(t.transposed), true
}
