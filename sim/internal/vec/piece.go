package vec

import "slices"

// A piece is a sequence of operations that one core runs: as steps, or in pure Go as they are.
type piece struct {
	ops   []Op
	steps []step // with a zero step at their end
}

// piece joins the given parts, and encodes them.
func (e *encoder) piece(parts ...[]Op) piece {
	for _, ops := range parts {
		for i := range ops {
			if o := &ops[i]; o.firstTerm > 0 {
				o.A, o.B = o.factorsFrom(o.firstTerm)
			}
		}
	}
	if e.run == nil {
		return piece{ops: slices.Concat(parts...)}
	}
	e.tiles, e.masks = scratch{}, nil
	e.steps = make([]step, 0, max(3*len(parts[0])/2, len(e.steps))+1) // most pieces are like the one before
	for _, ops := range parts {
		for len(ops) > 0 {
			ops = ops[e.encodeChain(ops):]
		}
	}
	return piece{steps: append(e.steps, step{})}
}

// repeat runs the piece the given number of times.
func (p *Program) repeat(t *piece, times int) {
	if p.run != nil {
		p.run(&t.steps[0], times)
		return
	}
	for range times {
		for i := range t.ops {
			t.ops[i].runInGo()
		}
	}
}
