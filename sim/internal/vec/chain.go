package vec

import (
	"slices"
	"unsafe"
)

// A chain is an operation and the element-wise ones of its shape that follow it, such as a gradient and an
// optimiser's step. It is cut into pieces as one. Within a piece, its element-wise operations all treat one tile
// before the next. Each matrix then passes through the first cache once, and what only they read never leaves it.

const (
	// tileVectors is so few that the processor works on several operations of a tile at once.
	tileVectors = 32
	widestTile  = 4 << 10 // in bytes. Narrower parts of a row would not be fetched ahead.
	// leastTiled is the size of matrix from which a few of them overflow the first cache.
	leastTiled = 16 << 10
	// leastFar is the size of matrix that overflows it alone.
	leastFar = 48 << 10
)

// longestChain returns as many of ops as form a chain, and at least one.
func longestChain(ops []Op) []Op {
	first := &ops[0]
	if first.Fn != Product && !first.Fn.Elementwise() {
		return ops[:1]
	}
	const most = 32
	n := 1
	for ; n < min(len(ops), most); n++ {
		o := &ops[n]
		if !o.Fn.Elementwise() || o.M != first.M || o.N != first.N || o.index != first.index+n {
			break
		}
		clashes := func(earlier Op) bool { return earlier.clashes(o.C) || o.clashes(earlier.C) }
		if slices.ContainsFunc(ops[:n], clashes) {
			break
		}
	}
	return ops[:n]
}

// clashes reports whether o uses the memory of a result c of its own shape, other than element for element.
func (o *Op) clashes(c Matrix) bool {
	for i, m := range o.operands() {
		factor := o.Fn == Product && (i == 1 || i == 2)
		if m.address() == c.address() && (factor || m.Row != c.Row || m.Col != c.Col) {
			return true
		}
	}
	return false
}

// encodeChain encodes the first of ops, or a large element-wise chain that begins with it. It returns how many it took.
func (e *encoder) encodeChain(ops []Op) int {
	first, chain := &ops[0], ops[:1]
	if first.Fn.Elementwise() && first.M*first.N*e.Size() >= leastTiled {
		chain = longestChain(ops)
	}
	if len(chain) == 1 {
		e.encode(*first)
		return 1
	}
	across := ceilDiv(first.N*e.Size(), widestTile)
	for n := range across {
		cols := evenStripe(first.N, n, across, unrolled*e.lanes)
		rows := max(1, tileVectors/ceilDiv(cols.end-cols.first, e.lanes))
		whole := first.M / rows
		e.repeatTile(chain, stripe{0, rows}, cols, whole)
		e.repeatTile(chain, stripe{whole * rows, first.M}, cols, min(1, first.M%rows))
	}
	return len(chain)
}

// repeatTile encodes a chain for count tiles, of which the given one is at the top.
func (e *encoder) repeatTile(chain []Op, rows, cols stripe, count int) {
	if count == 0 {
		return
	}
	height, width := rows.end-rows.first, cols.end-cols.first
	home := make([]Op, len(chain))
	for n, o := range chain {
		home[n] = o.part(rows.first, cols.first, height, width)
	}
	tile := slices.Clone(home)
	redirect(tile, func(n int) Matrix { return e.tiles.room(e.Format, chain[n].C, height, width) })

	e.steps = append(e.steps, step{code: e.firstTile})
	for n, o := range tile {
		s := e.encodeElementwise(o)
		s.flags |= isTile
		for i, m := range home[n].operands() {
			if x := s.operands()[i]; x.data == m.address() { // what was redirected stays where it is
				x.next = height * m.Row * e.Size()
			}
		}
	}
	back := (len(chain) + 1) * int(unsafe.Sizeof(step{}))
	e.steps = append(e.steps, step{code: e.nextTile, m: count, advance: -back})
}
