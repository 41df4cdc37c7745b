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
		g.LoadInt(count, field(columns))
		g.If(count, func() {
			g.Loop(count, func() {
				g.Load(x, asmgen.At(src, 0))
				g.KeepIfNonzero(x, zero, bit)
				g.Or(mask, mask, x)
				g.AddBits(bit, bit, bit)
				g.AddInt(src, stride)
			})
		}, nil)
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
func (g gen) pairFits(vectors int) bool { return 2*vectors+3 <= g.Regs && vectors*g.Bytes <= 512 }

// skipping computes step.n strips of step.m pairs of rows. It first sums over the bits that
// both masks have, which loads a row of B once for the two, and then over the other bits of each.
func (g gen) skipping(vectors int) {
	const mask, masks, place, colA, topB = depth, ptrA3, ptrA6, rowA, nextA
	tile := asmgen.Tile{Rows: 2, Vectors: vectors}
	weights := [2]asmgen.V{tile.Free(), tile.Free() + 1}
	b := tile.Free() + 2
	loadMask := func(dst asmgen.R, row int) {
		offset := row * int(g.Elem)
		g.LoadElem(dst, asmgen.At(masks, offset+sized(g, highWords, 0)))
		if g.Elem == asmgen.Float32 {
			g.LoadElem(place, asmgen.At(masks, offset))
			g.ShiftIn(dst, place, 32)
		}
	}
	// findFactors points ptrB at the row of B for the bit in place, and place at the first row's element of A.
	findFactors := func() {
		g.MoveInt(ptrB, place)
		g.MulInt(ptrB, rowB)
		g.AddInt(ptrB, topB)
		g.MulInt(place, colA)
		g.AddInt(place, ptrA)
	}
	sumBoth := func() {
		loadMask(mask, 0)
		loadMask(ptrB, 1)
		g.AndInt(mask, ptrB)
		g.EachBit(place, mask, func() {
			findFactors()
			g.Broadcast(weights[0], asmgen.At(place, 0))
			g.AddFrom(place, row("a"))
			g.Broadcast(weights[1], asmgen.At(place, 0))
			for j := range vectors {
				g.Load(b, asmgen.At(ptrB, j*g.Bytes))
				g.FMA(tile.Sum(0, j), weights[0], b)
				g.FMA(tile.Sum(1, j), weights[1], b)
			}
		})
	}
	// sumRest finishes row i, at which ptrA points, and moves ptrA to the next.
	sumRest := func(i int) {
		loadMask(mask, i)
		loadMask(ptrB, 1-i)
		g.ClearInt(mask, ptrB)
		g.EachBit(place, mask, func() {
			findFactors()
			g.Broadcast(weights[i], asmgen.At(place, 0))
			for j := range vectors {
				g.FMAFrom(tile.Sum(i, j), weights[i], asmgen.At(ptrB, j*g.Bytes))
			}
		})
		g.AddFrom(ptrA, row("a"))
	}
	g.LoadInt(colA, col("a"))
	g.LoadInt(rowB, row("b"))
	g.eachStrip(vectors, func() {
		g.startStrip(topB, "b")
		g.LoadInt(ptrA, data("a"))
		g.LoadInt(masks, field("masks"))
		g.LoadInt(tiles, field("m"))
		g.Loop(tiles, func() {
			g.ClearTile(tile)
			sumBoth()
			sumRest(0)
			sumRest(1)
			g.storeTile(tile)
			g.AddConst(masks, 2*int(g.Elem))
		})
	})
}
