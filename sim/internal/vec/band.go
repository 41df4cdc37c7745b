package vec

import (
	"maps"
	"unsafe"
)

// Most rules treat each item on its own through many operations, so one piece
// takes a few items through all of those, while they stay in its core's cache.

const (
	// bandUnit is a multiple of the cache line, the usual tiles and [Format.Block]. Bands are cut at multiples of it.
	bandUnit = 16
	// mostParts bounds a band's operations times its pieces, and so the memory of its steps.
	mostParts = 1 << 14
)

// A band is one operation, or consecutive ones that can all be cut at the same places, each across its rows or its columns.
type band struct {
	ops    []Op
	byRows []bool
	length int // of the side that is cut
	cycles float64
	uses   map[unsafe.Pointer]use
	reused int // bytes in the matrices that are cut, and that several operations use
}

// A use is how a band's operations treat one matrix.
type use struct {
	stride  int // along the side that is cut; 0 if each piece reads all of it
	written bool
	shared  bool // by several operations
}

// longestBand returns the band that takes the most of ops from the first on.
func longestBand(ops []Op, cycles []float64) (best band) {
	for _, byRows := range []bool{true, false} {
		b := band{length: ops[0].side(byRows), uses: map[unsafe.Pointer]use{}}
		for n := 0; n < len(ops) && b.length >= 2*bandUnit; n++ {
			// Even its smallest pieces must end soon enough for a cancel to be noticed.
			if (b.cycles+cycles[n])/float64(b.mostPieces(n+1)) > callCycles {
				break
			}
			if !b.join(ops[n], byRows) && (n == 0 || !b.join(ops[n], !byRows)) {
				break
			}
			b.ops, b.cycles = ops[:n+1], b.cycles+cycles[n]
		}
		if len(b.ops) > len(best.ops) {
			best = b
		}
	}
	return best
}

func (b *band) mostPieces(ops int) int {
	return max(1, min(ceilDiv(b.length, bandUnit), mostParts/ops))
}

// join adds o unless some piece would then read what another writes, or read too much for its cache.
// Large updates stay out too, since chains take them through the cache.
func (b *band) join(o Op, byRows bool) bool {
	if o.side(byRows) != b.length || o.Update && o.M*o.N*o.C.size() >= leastFar {
		return false
	}
	whole, rest := o.operands(), o.slice(byRows, 1, b.length).operands()
	uses, reused := map[unsafe.Pointer]use{}, 0
	for i, m := range whole {
		if m.Empty() {
			continue
		}
		u := use{stride: m.Len() - rest[i].Len(), written: i == 0}
		old, seen := uses[m.address()]
		if u.shared = old.shared; !seen {
			old, seen = b.uses[m.address()]
			if u.shared = seen; seen && !old.shared && u.stride > 0 {
				reused += m.Len() * m.size()
			}
		}
		if u.written = u.written || old.written; seen && old.stride != u.stride {
			if u.written {
				return false
			}
			u.stride = 0
		}
		if u.stride == 0 && m.Len()*m.size() > cacheBytes {
			return false
		}
		uses[m.address()] = u
	}
	maps.Copy(b.uses, uses)
	b.reused += reused
	b.byRows = append(b.byRows, byRows)
	return true
}

// pieces returns the operations of each piece.
func (b *band) pieces(f Format, cores int, rooms scratches) (pieces [][]Op) {
	wanted := piecesWanted(b.cycles, ceilDiv(b.reused, cacheBytes), cores)
	if wanted == 1 {
		return [][]Op{b.ops}
	}
	count := min(wanted, b.mostPieces(len(b.ops)))
	for n := range count {
		s := evenStripe(b.length, n, count, bandUnit)
		parts := make([]Op, len(b.ops))
		for i, o := range b.ops {
			parts[i] = o.slice(b.byRows[i], s.first, s.end)
		}
		// What only the band reads stays in small matrices. Pieces that may run at once each have their own.
		own := rooms.of(0)
		if cores > 1 {
			own = rooms.of(n)
		}
		redirect(parts, func(i int) Matrix {
			return own.room(f, b.ops[i].C, RoundUp(parts[i].M, f.Block()), parts[i].N)
		})
		pieces = append(pieces, parts)
	}
	return pieces
}

func (o Op) operands() [4]Matrix { return [4]Matrix{o.C, o.A, o.B, o.D} }

func (o Op) side(byRows bool) int {
	if byRows {
		return o.M
	}
	return o.N
}

// slice returns the operation that computes some rows of C, or some columns.
func (o Op) slice(byRows bool, from, to int) Op {
	if byRows {
		return o.part(from, 0, to-from, o.N)
	}
	return o.part(0, from, o.M, to-from)
}
