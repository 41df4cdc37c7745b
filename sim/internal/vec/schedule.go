package vec

import (
	"cmp"
	"slices"
	"unsafe"

	"rulelab/sim/internal/forest"
)

// Cores wait for each other between stages, so a pass has as few as it can. Each group of operations goes into the
// earliest stage after those whose memory it shares. Its pieces are dealt to the cores in order, and the same
// way at every pass, so that each core finds its part of the weights in its own cache.

// A level is a stage that is still being filled.
type level struct {
	// whole holds the operations that are too small to cut.
	whole  []Op
	cycles float64  // of whole
	shares [][][]Op // by core, then by piece
}

// A turn is a place in the order of a pass: twice the number of a level, plus one for the pieces that were cut.
// So an operation that stays whole can follow another within a level, and nothing else can.
type turn int

// A history holds the last turn in which each matrix was written, and in which it was used at all.
type history struct{ written, used map[unsafe.Pointer]turn }

func newHistory() history { return history{map[unsafe.Pointer]turn{}, map[unsafe.Pointer]turn{}} }

// after returns the last turn that some operations must follow, or −1.
func (h history) after(ops []Op) turn {
	last := turn(-1)
	for _, o := range ops {
		for i, m := range o.operands() {
			earlier := h.written
			if i == 0 {
				earlier = h.used
			}
			if t, ok := earlier[m.address()]; ok && !m.Empty() {
				last = max(last, t)
			}
		}
	}
	return last
}

func (h history) add(ops []Op, now turn) {
	for _, o := range ops {
		h.written[o.C.address()] = now
		for _, m := range o.operands() {
			h.used[m.address()] = max(h.used[m.address()], now)
		}
	}
}

// schedule cuts ops into pieces, and puts those into levels.
func (f Format) schedule(ops []Op, cycles []float64, cores int) (levels []level) {
	h, rooms := newHistory(), scratches{}
	for len(ops) > 0 {
		group, pieces := f.cut(ops, cycles, cores, rooms)
		total := sum(cycles[:len(group)])
		ops, cycles = ops[len(group):], cycles[len(group):]

		after := h.after(group)
		n := int(after+1) / 2
		if len(pieces) > 1 && after >= 0 {
			n = int(after)/2 + 1
		}
		for len(pieces) == 1 && n < len(levels) && levels[n].cycles > callCycles {
			n++
		}
		if n == len(levels) {
			levels = append(levels, level{})
		}

		l, now := &levels[n], turn(2*n)
		if len(pieces) > 1 {
			l.deal(pieces, cores)
			now++
		} else {
			l.whole, l.cycles = append(l.whole, pieces[0]...), l.cycles+total
		}
		h.add(group, now)
	}
	for i := range levels {
		levels[i].dealWhole(f)
	}
	return levels
}

func sum(xs []float64) (total float64) {
	for _, x := range xs {
		total += x
	}
	return total
}

// deal gives each core some neighbouring pieces.
func (l *level) deal(pieces [][]Op, cores int) {
	cores = min(cores, len(pieces))
	for len(l.shares) < cores {
		l.shares = append(l.shares, nil)
	}
	for i, p := range pieces {
		core := i * cores / len(pieces)
		l.shares[core] = append(l.shares[core], p)
	}
}

// dealWhole gives each group of the operations that were not cut to the core that has least to do.
func (l *level) dealWhole(f Format) {
	if len(l.shares) == 0 {
		l.shares = [][][]Op{{l.whole}}
		return
	}
	loads := make([]float64, len(l.shares))
	for core, share := range l.shares {
		loads[core] = f.Cycles(slices.Concat(share...)...)
	}
	groups := independent(l.whole)
	slices.SortStableFunc(groups, func(a, b []Op) int { return cmp.Compare(f.Cycles(b...), f.Cycles(a...)) })
	for _, group := range groups {
		core := slices.Index(loads, slices.Min(loads))
		l.shares[core] = append(l.shares[core], group)
		loads[core] += f.Cycles(group...)
	}
}

// independent sorts ops into groups, none of which writes memory that another uses. Each keeps their order.
func independent(ops []Op) [][]Op {
	var joined forest.Forest // the operations that use the same written matrix
	joined.Grow(len(ops))
	writer := map[unsafe.Pointer]int{}
	for i := range ops {
		writer[ops[i].C.address()] = i
	}
	for i := range ops {
		for _, m := range ops[i].operands() {
			if w, ok := writer[m.address()]; ok {
				joined.Join(i, w)
			}
		}
	}
	groups := make([][]Op, len(ops))
	for i := range ops {
		root := joined.Root(i)
		groups[root] = append(groups[root], ops[i])
	}
	return slices.DeleteFunc(groups, func(group []Op) bool { return group == nil })
}

// stage encodes the level.
func (l *level) stage(e *encoder) stage {
	s := stage{cores: len(l.shares)}
	for _, share := range l.shares {
		// Little work is one piece, since a core that took over a part would have to fetch its weights too.
		if e.Cycles(slices.Concat(share...)...) < shortCycles {
			s.pieces = append(s.pieces, e.piece(share...))
			continue
		}
		for _, ops := range share {
			s.pieces = append(s.pieces, e.piece(ops))
		}
	}
	return s
}
