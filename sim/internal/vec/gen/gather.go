package main

import "rulelab/sim/internal/asmgen"

// The integer registers of the kernels that gather.
const (
	itemsLeft asmgen.R = iota + 1
	groupsLeft
	chosen   // the rest of step.rows
	upcoming // and of step.nextRows
	from
	to
	later
	toRow
	palette
	word
	code
)

// gathered is the number of elements in a group.
const gathered = 32

// gatherValues gathers rows of float64.
func (g gen) gatherValues() {
	g.gather(8, func() {
		for i := 0; i < gathered; i += g.Bytes / 8 {
			g.StoreFloat64s(asmgen.At(to, i*int(g.Elem)), asmgen.At(from, 8*i))
		}
	})
}

// gatherCodes gathers rows of bytes, which stand for the elements of B.
func (g gen) gatherCodes() {
	g.LoadInt(palette, data("b"))
	g.gather(1, func() {
		for i := range gathered {
			if i%8 == 0 {
				g.LoadInt(word, asmgen.At(from, i))
			} else {
				g.ShiftOut(word, 8)
			}
			g.LowByte(code, word)
			g.LoadElem(code, asmgen.At(palette, 0).Plus(code, int(g.Elem)))
			g.StoreElem(asmgen.At(to, i*int(g.Elem)), code)
		}
	})
}

// gatherLevels is gatherCodes for a B that is a vec.ramp.
func (g gen) gatherLevels() {
	const start, slope, fineStart, fineSlope, level, coarse, fine asmgen.V = 0, 1, 2, 3, 4, 5, 6
	g.LoadInt(palette, data("b"))
	for v := range level {
		g.Broadcast(v, asmgen.At(palette, 4*int(v)))
	}
	g.gather(1, func() {
		for i := 0; i < gathered; i += g.Lanes {
			g.LoadBytes(level, asmgen.At(from, i))
			g.Move(coarse, start)
			g.FMA(coarse, level, slope)
			g.Move(fine, fineStart)
			g.FMA(fine, level, fineSlope)
			g.Add(coarse, coarse, fine)
			g.Store(asmgen.At(to, 4*i), coarse)
		}
	})
}

// gather copies step.n groups from each of the step.m rows of A that step.rows lists to a row of C. An element of A
// has the given size. While it copies a row it fetches the matching one of step.nextRows.
func (g gen) gather(size int, copyGroup func()) {
	// takeRow points ptr at the first row of a list, and moves on in the list.
	takeRow := func(ptr, list asmgen.R) {
		g.LoadInt(ptr, asmgen.At(list, 0))
		g.LoadInt(code, row("a"))
		g.MulInt(ptr, code)
		g.AddFrom(ptr, data("a"))
		g.AddConst(list, 8)
	}
	// Touch each of the next rows first. A run of loads has their addresses translated sooner than the fetches below.
	g.LoadInt(upcoming, field("nextRows"))
	g.LoadInt(itemsLeft, field("m"))
	g.Loop(itemsLeft, func() {
		takeRow(later, upcoming)
		g.LoadElem(code, asmgen.At(later, 0))
	})

	g.LoadInt(chosen, field("rows"))
	g.LoadInt(upcoming, field("nextRows"))
	g.LoadInt(toRow, data("c"))
	g.LoadInt(itemsLeft, field("m"))
	g.Loop(itemsLeft, func() {
		takeRow(from, chosen)
		takeRow(later, upcoming)
		g.MoveInt(to, toRow)
		g.LoadInt(groupsLeft, field("n"))
		g.Loop(groupsLeft, func() {
			fetch(g.PrefetchNear, later, 0, gathered*size)
			copyGroup()
			g.AddConst(later, gathered*size)
			g.AddConst(from, gathered*size)
			g.AddConst(to, gathered*int(g.Elem))
		})
		g.AddFrom(toRow, row("c"))
	})
}
