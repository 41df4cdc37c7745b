package plan

import "rulelab/sim/internal/vec"

// A product skips the zeros that it finds in an A that is likely to have them, so the layout
// does well to make A the factor that may have some. A wrong guess costs little.

// guessZeros sets learned, items and zeros in each value. Besides what is known of constants and
// items, it guesses that a comparison gives half zeros, as a rectifier does. All else has none.
func (a *algebra) guessZeros(values []*value, updates []link) {
	for _, u := range updates {
		u.from.learned = true
	}
	for _, v := range values {
		switch {
		case v.fixed():
			if v.source.kind == constant {
				v.zeros = 1 - float64(v.source.nonzero)/float64(v.Rows*v.Cols)
			}
		case !v.computed():
			if v.items = v.source.name == a.items; v.items {
				v.zeros = a.itemZeros
			}
		case v.fn == vec.Select, v.fn == vec.Max && v.d.value == nil:
			v.zeros = 0.5
		case v.fn == vec.Gate && v.d.value == nil:
			v.zeros = max(v.a.zeros, 0.5)
		case v.fn == vec.Mul && v.d.value == nil:
			v.zeros = max(v.a.zeros, v.b.zeros)
		case v.role == slice, v.role == stack, v.fn == vec.Copy && v.role < solution && v.d.value == nil:
			v.zeros = v.a.zeros
		}
	}
}
