package main

import (
	"math/bits"

	"rulelab/sim/internal/asmgen"
)

// The integer registers of the kernels that sum along K.
const (
	strips asmgen.R = iota + 1 // left to do
	offset                     // of the strip, in bytes
	tiles                      // left in the strip
	depth                      // steps left along K
	ptrA
	ptrA3 // three rows on
	ptrA6
	rowA
	colA
	ptrB
	rowB
	ptrC
	ptrD
)

// eachStrip runs body on step.n strips of columns, with ptrC and ptrD at the top of each.
func (g gen) eachStrip(vectors int, body func()) {
	g.LoadInt(strips, field("n"))
	g.SetInt(offset, 0)
	g.Loop(strips, func() {
		g.startStrip(ptrC, "c")
		g.startStrip(ptrD, "d")
		body()
		g.AddConst(offset, vectors*g.Bytes)
	})
}

func (g gen) startStrip(ptr asmgen.R, operand string) {
	g.LoadInt(ptr, data(operand))
	g.AddInt(ptr, offset)
}

// oneRow returns a tile of one row.
func oneRow(vectors int) asmgen.Tile { return asmgen.Tile{Rows: 1, Vectors: vectors} }

func (g gen) fits(t asmgen.Tile) bool {
	if t.Rows > 6 && t.Vectors > 2 || t.Rows > 1 && t.Vectors > 4 {
		return false // no faster than a smaller one, and only more code
	}
	return max(t.Regs(), int(t.Free())+3) <= g.Regs
}

// product computes step.n strips of step.m tiles, each summed over step.k.
func (g gen) product(t asmgen.Tile) {
	rows, vectors := t.Rows, t.Vectors
	bases := []asmgen.R{ptrA, ptrA3, ptrA6}[:(rows+2)/3]
	sum := func(nextRowOfB func()) {
		g.LoadInt(depth, field("k"))
		g.SumProducts(t, asmgen.Factors{A: bases, RowA: rowA, B: ptrB}, depth, func() {
			for _, base := range bases {
				g.AddInt(base, colA)
			}
			nextRowOfB()
		})
	}
	plainly := func() {
		g.LoadInt(rowB, row("b"))
		sum(func() { g.AddInt(ptrB, rowB) })
	}
	fetching := func() {
		const ahead = rowB
		g.chooseLine(ahead, vectors*g.Bytes)
		sum(func() {
			g.Prefetch(asmgen.At(ptrB, 0).Plus(ahead, 1))
			g.AddFrom(ptrB, row("b"))
		})
	}
	g.LoadInt(rowA, row("a"))
	g.LoadInt(colA, col("a"))
	g.eachStrip(vectors, func() {
		g.LoadInt(ptrA, data("a"))
		g.LoadInt(tiles, field("m"))
		g.Loop(tiles, func() {
			for i, base := range bases[1:] {
				g.Address(base, asmgen.At(bases[i], 0).Plus(rowA, 2))
				g.AddInt(base, rowA)
			}
			g.fetchTile(rows, vectors)
			g.startStrip(ptrB, "b")
			g.ClearTile(t)
			if rows > 1 && rows*vectors >= 8 { // a smaller tile has no loads to spare
				g.LoadInt(depth, field("flags"))
				g.IfBit(depth, fetchesB, fetching, plainly)
			} else {
				plainly()
			}
			g.storeTile(t)
			g.AddFrom(ptrA, field("advance"))
		})
	})
}

// line is the number of bytes in a cache line.
const line = 64

// chooseLine sets ahead to the distance from a strip of B, of the given width, to one line of the strip that follows.
// The tiles each fetch another, since one that fetched them all would outrun the memory. It changes depth.
func (g gen) chooseLine(ahead asmgen.R, width int) {
	lines := 1 << bits.Len(uint((width-1)/line))
	g.SetInt(ahead, lines-1)
	g.AndInt(ahead, tiles)
	g.SetInt(depth, -line)
	g.MulInt(ahead, depth)
	g.AddConst(ahead, width-8)
	g.Address(depth, asmgen.At(strips, -1))
	g.If(depth, func() { g.AddConst(ahead, width) }, func() { g.AddFrom(ahead, next("b")) })
}

// fetch starts to bring some bytes into a cache. Rows far apart are beyond the processor's own foresight.
func fetch(prefetch func(asmgen.Mem), ptr asmgen.R, offset, bytes int) {
	for end := bytes; end > 0; end -= line {
		prefetch(asmgen.At(ptr, offset+end-8))
	}
}

// fetchTile starts to bring the tile's parts of C and D into the cache, if they are far.
func (g gen) fetchTile(rows, vectors int) {
	g.LoadInt(depth, field("flags"))
	g.IfBit(depth, isFar, func() {
		for i, operand := range []string{"c", "d"} {
			g.MoveInt(ptrB, []asmgen.R{ptrC, ptrD}[i])
			g.SetInt(depth, rows)
			g.Loop(depth, func() {
				fetch(g.Prefetch, ptrB, 0, vectors*g.Bytes)
				g.AddFrom(ptrB, row(operand))
			})
		}
	}, nil)
}

// sparse computes step.n strips of step.m rows, from step.entries.
func (g gen) sparse(vectors int) {
	const flags, rowC, rowD, topB = depth, rowA, colA, rowB
	t := oneRow(vectors)
	g.LoadInt(rowC, row("c"))
	g.LoadInt(rowD, row("d"))
	g.LoadInt(flags, field("flags"))
	g.eachForm(flags, t.Free()+1, func(readsD bool, finish form) {
		g.eachStrip(vectors, func() {
			g.startStrip(topB, "b")
			g.LoadInt(ptrA, field("entries"))
			g.LoadInt(tiles, field("m"))
			g.Loop(tiles, func() {
				g.sumEntries(t, topB)
				g.storeRows(t, rowC, rowD, readsD, finish)
			})
		})
	})
}

// sumEntries sets a tile of one row from the entries at ptrA, and moves past them.
func (g gen) sumEntries(t asmgen.Tile, topB asmgen.R) {
	const entrySize = 16
	weight := t.Free()
	g.ClearTile(t)
	g.repeat(depth, asmgen.At(ptrA, 0), func() {
		g.AddConst(ptrA, entrySize)
		g.LoadInt(ptrB, asmgen.At(ptrA, 0))
		g.AddInt(ptrB, topB)
		g.Broadcast(weight, asmgen.At(ptrA, 8))
		for j := range t.Vectors {
			g.FMAFrom(t.Sum(0, j), weight, asmgen.At(ptrB, j*g.Bytes))
		}
	})
	g.AddConst(ptrA, entrySize)
}

// dots computes step.n strips of one row, each summed over step.k.
func (g gen) dots(vectors int) {
	x := asmgen.V(vectors)
	g.LoadInt(rowA, row("a"))
	g.LoadInt(rowB, row("b"))
	g.eachStrip(vectors, func() {
		g.startStrip(ptrA, "a")
		g.startStrip(ptrB, "b")
		g.ClearTile(oneRow(vectors))
		g.LoadInt(depth, field("k"))
		g.Loop(depth, func() {
			for j := range vectors {
				g.Load(x, asmgen.At(ptrA, j*g.Bytes))
				g.FMAFrom(asmgen.V(j), x, asmgen.At(ptrB, j*g.Bytes))
			}
			g.AddInt(ptrA, rowA)
			g.AddInt(ptrB, rowB)
		})
		g.storeTile(oneRow(vectors))
	})
}

// columnMax computes step.n vectors of one row, each from step.k rows.
func (g gen) columnMax() {
	g.eachStrip(1, func() {
		g.startStrip(ptrA, "a")
		g.Load(x, asmgen.At(ptrA, 0))
		g.LoadInt(depth, field("k"))
		g.Loop(depth, func() {
			g.Load(y, asmgen.At(ptrA, 0))
			g.keepingNaN(g.Max)
			g.AddFrom(ptrA, row("a"))
		})
		g.Store(asmgen.At(ptrC, 0), x)
	})
}

// rowDots computes step.m elements. Each sums step.k groups of four vectors,
// then step.n single ones, and then the lanes of one more that step.mask keeps.
func (g gen) rowDots() {
	const x, mask, alpha, beta asmgen.V = 4, 5, 6, 7
	const nextA = rowA
	run := func(count string, vectors int) {
		g.repeat(depth, field(count), func() {
			for j := range vectors {
				g.Load(x, asmgen.At(ptrA, j*g.Bytes))
				g.FMAFrom(asmgen.V(j), x, asmgen.At(ptrB, j*g.Bytes))
			}
			g.AddConst(ptrA, vectors*g.Bytes)
			g.AddConst(ptrB, vectors*g.Bytes)
		})
	}
	g.LoadInt(ptrA, field("mask"))
	g.Load(mask, asmgen.At(ptrA, 0))
	g.Broadcast(alpha, field("alpha"))
	g.Broadcast(beta, field("beta"))
	g.LoadInt(nextA, data("a"))
	g.LoadInt(ptrC, data("c"))
	g.LoadInt(ptrD, data("d"))
	g.LoadInt(tiles, field("m"))
	g.Loop(tiles, func() {
		g.MoveInt(ptrA, nextA)
		g.LoadInt(ptrB, data("b"))
		g.ClearTile(oneRow(4))
		run("k", 4)
		run("n", 1)
		g.Load(x, asmgen.At(ptrA, 0))
		g.MulFrom(x, x, asmgen.At(ptrB, 0))
		g.And(x, x, mask)
		for _, pair := range [][2]asmgen.V{{1, x}, {2, 3}, {0, 1}, {0, 2}} {
			g.Add(pair[0], pair[0], pair[1])
		}
		g.SumLanes(0, x)
		g.Mul(0, 0, alpha)
		g.If(ptrD, func() {
			g.Broadcast(x, asmgen.At(ptrD, 0))
			g.FMA(0, x, beta)
			g.AddFrom(ptrD, row("d"))
		}, nil)
		g.StoreFirst(asmgen.At(ptrC, 0), 0)
		g.AddFrom(ptrC, row("c"))
		g.AddFrom(nextA, row("a"))
	})
}

// transpose fills step.m by step.n blocks of C. Each is a vector wide, and takes 32 bytes from rows of A.
func (g gen) transpose() {
	const (
		down asmgen.R = iota + 1
		across
		srcTop
		src
		srcRow
		dstLeft
		dstTop
		dst
		dstRow
	)
	g.LoadInt(srcTop, data("a"))
	g.LoadInt(srcRow, row("a"))
	g.LoadInt(dstLeft, data("c"))
	g.LoadInt(dstRow, row("c"))
	g.LoadInt(down, field("m"))
	g.Loop(down, func() {
		g.MoveInt(src, srcTop)
		g.MoveInt(dstTop, dstLeft)
		g.LoadInt(across, field("n"))
		g.Loop(across, func() {
			g.MoveInt(dst, dstTop)
			g.Transpose(asmgen.Rows{At: dst, Stride: dstRow}, asmgen.Rows{At: src, Stride: srcRow})
			g.AddConst(dstTop, g.Bytes)
		})
		g.AddConst(srcTop, 32)
		g.Address(dstLeft, asmgen.At(dstLeft, 0).Plus(dstRow, 32/int(g.Elem)))
	})
}
