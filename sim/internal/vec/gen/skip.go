package main

import "rulelab/sim/internal/asmgen"

// A product that skips zeros first finds a mask for each row of A, with a bit for each of up to 64 elements that
// is set if the element is not zero. A mask is stored in words of the size of an element, so that vectors can
// make it. In float32 its high word is highWords bytes after its low one.

const highWords = 1024 // as in vec

// masksAlongRows finds the masks of step.m rows of step.n vectors, and keeps the bits that are set in step.k.
func (g gen) masksAlongRows() {
	const (
		rows asmgen.R = iota + 1
		vectors
		last // vector of the row
		src
		dst
		mask
		lanes
		valid
	)
	const zero = t0
	g.Zero(zero)
	g.LoadInt(last, data("a"))
	g.LoadInt(dst, field("masks"))
	g.LoadInt(valid, field("k"))
	g.LoadInt(rows, field("m"))
	g.Loop(rows, func() {
		g.MoveInt(src, last)
		g.SetInt(mask, 0)
		g.LoadInt(vectors, field("n"))
		g.Loop(vectors, func() {
			g.Load(x, asmgen.At(src, 0))
			g.NonzeroLanes(lanes, x, zero)
			g.ShiftIn(mask, lanes, g.Lanes)
			g.AddConst(src, -g.Bytes)
		})
		g.AndInt(mask, valid)
		g.StoreElem(asmgen.At(dst, 0), mask)
		if g.Elem == asmgen.Float32 {
			g.ShiftOut(mask, 32)
			g.StoreElem(asmgen.At(dst, highWords), mask)
		}
		g.AddConst(dst, int(g.Elem))
		g.AddFrom(last, row("a"))
	})
}

// masksDownColumns is for an A that is stored transposed. It finds step.m vectors of
// masks, from step.k columns of A for their low words and step.n more for their high ones.
func (g gen) masksDownColumns() {
	const (
		vectors asmgen.R = iota + 1
		count
		first
		src
		stride
		dst
	)
	const zero, one, bit, mask = t0, t1, t2, t3
	word := func(columns string, offset int) {
		g.Zero(mask)
		g.Move(bit, one)
		g.repeat(count, field(columns), func() {
			g.Load(x, asmgen.At(src, 0))
			g.KeepIfNonzero(x, zero, bit)
			g.Or(mask, mask, x)
			g.AddBits(bit, bit, bit)
			g.AddInt(src, stride)
		})
		g.Store(asmgen.At(dst, offset), mask)
	}
	g.Zero(zero)
	g.ConstBits(one, 1)
	g.LoadInt(first, data("a"))
	g.LoadInt(stride, col("a"))
	g.LoadInt(dst, field("masks"))
	g.LoadInt(vectors, field("m"))
	g.Loop(vectors, func() {
		g.MoveInt(src, first)
		word("k", 0)
		if g.Elem == asmgen.Float32 {
			word("n", highWords)
		}
		g.AddConst(first, g.Bytes)
		g.AddConst(dst, g.Bytes)
	})
}

// pairFits reports whether the registers hold two rows of so many vectors, with an element of each and a vector of B.
// Wider strips of B would not stay in the first cache.
func (g gen) pairFits(vectors int) bool { return 2*vectors+3 <= g.Regs && vectors*g.Bytes <= 640 }

// The integer registers of the kernels that skip zeros, besides ptrA, colA, rowB, ptrC, ptrD and tiles.
const (
	both       = depth // the bits that two rows share
	onlyFirst  = strips
	onlySecond = offset
	masks      = ptrA3
	place      = ptrA6
	topB       = rowA
	secondA    = colA // along rows
)

// skipping computes one strip of step.m pairs of rows, of an A that is stored along its rows or down its columns.
// It sums over the bits that each mask has alone, and then over those of both, which loads a row of B once for the two.
//
// The end of each such loop is a surprise to the processor. So the next loop has its mask at hand, and few steps to take.
func (g gen) skipping(vectors int, alongRows bool) {
	tile := asmgen.Tile{Rows: 2, Vectors: vectors}
	g.LoadInt(ptrA, data("a"))
	g.LoadInt(colA, col("a"))
	g.LoadInt(topB, data("b"))
	g.LoadInt(rowB, row("b"))
	g.LoadInt(ptrC, data("c"))
	g.LoadInt(ptrD, data("d"))
	g.LoadInt(masks, field("masks"))
	g.LoadInt(tiles, field("m"))
	g.loadMasks()
	g.Loop(tiles, func() {
		if alongRows {
			g.MoveInt(secondA, ptrA)
			g.AddFrom(secondA, row("a"))
		}
		g.MoveInt(both, onlyFirst)
		g.AndInt(both, onlySecond)
		g.ClearInt(onlyFirst, both)
		g.ClearInt(onlySecond, both)
		g.ClearTile(tile)
		g.sumBits(tile, onlyFirst, alongRows, 0)
		g.sumBits(tile, onlySecond, alongRows, 1)
		g.loadMasks()
		g.sumBits(tile, both, alongRows, 0, 1)
		g.storeTile(tile)
		g.AddFrom(ptrA, row("a"))
		g.AddFrom(ptrA, row("a"))
	})
}

// loadMasks takes those of the next two rows.
func (g gen) loadMasks() {
	for i, mask := range []asmgen.R{onlyFirst, onlySecond} {
		g.LoadElem(mask, asmgen.At(masks, i*int(g.Elem)+sized(g, highWords, 0)))
		if g.Elem == asmgen.Float32 {
			g.LoadElem(place, asmgen.At(masks, i*int(g.Elem)))
			g.ShiftIn(mask, place, 32)
		}
	}
	g.AddConst(masks, 2*int(g.Elem))
}

// sumBits adds a row of B for each bit of the mask to the given rows of the tile.
func (g gen) sumBits(tile asmgen.Tile, mask asmgen.R, alongRows bool, rows ...int) {
	weight := func(row int) asmgen.V { return tile.Free() + asmgen.V(row) }
	b := tile.Free() + 2
	g.EachBit(place, mask, func() {
		if !alongRows {
			g.MoveInt(ptrB, place)
			g.MulInt(ptrB, colA)
		}
		for _, i := range rows {
			element := asmgen.At(ptrA, i*int(g.Elem)).Plus(ptrB, 1)
			if alongRows {
				element = asmgen.At([]asmgen.R{ptrA, secondA}[i], 0).Plus(place, int(g.Elem))
			}
			g.Broadcast(weight(i), element)
		}
		g.MulInt(place, rowB)
		g.AddInt(place, topB)
		for j := range tile.Vectors {
			from := asmgen.At(place, j*g.Bytes)
			if len(rows) == 1 {
				g.FMAFrom(tile.Sum(rows[0], j), weight(rows[0]), from)
				continue
			}
			g.Load(b, from)
			for _, i := range rows {
				g.FMA(tile.Sum(i, j), weight(i), b)
			}
		}
	})
}
