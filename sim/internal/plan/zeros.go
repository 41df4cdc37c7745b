package plan

import "rulelab/sim/internal/vec"

// A product skips the zeros that it finds in its A as it runs, so the layout
// does well to make A the factor that may have some. A wrong guess costs little.

// guessZeros sets learned and zeros in each value. It guesses that many elements of the variable items are zero, as a
// picture's are, and half of what a comparison gives, as a rectifier's. All else has none.
func guessZeros(values []*value, updates []link, items string) {
	const ofItems, ofComparisons = 0.4, 0.5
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
			if v.source.name == items {
				v.zeros = ofItems
			}
		case v.fn == vec.Select, v.fn == vec.Max && v.d.value == nil:
			v.zeros = ofComparisons
		case v.fn == vec.Mul && v.d.value == nil:
			v.zeros = max(v.a.zeros, v.b.zeros)
		case v.role == slice, v.role == stack, v.fn == vec.Copy && v.role < solution && v.d.value == nil:
			v.zeros = v.a.zeros
		}
	}
}
