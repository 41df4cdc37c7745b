package main

import "rulelab/sim/internal/asmgen"

// product keeps as many columns of C's rows in registers as fit, and makes a pass over A and B for each such strip.
func (k kernels) product(rows int) {
	tile := asmgen.Tile{Rows: rows, Vectors: k.vectors()}
	for tile.Regs() > k.Regs {
		tile.Vectors /= 2
	}
	const aRow, aCol, bRow = r4, r5, r6
	k.LoadInt(aRow, asmgen.Field("call_a", "operand_row"))
	k.LoadInt(aCol, asmgen.Field("call_aCol"))
	k.LoadInt(bRow, asmgen.Field("call_b", "operand_row"))
	k.repeat(func() {
		for first := 0; first < k.vectors(); first += tile.Vectors {
			s := strip{k, tile, first * k.Bytes}
			k.LoadInt(r0, asmgen.Field("call_add"))
			k.If(r0, func() { s.eachSum(k.Load) }, func() { s.eachSum(func(v asmgen.V, _ asmgen.Mem) { k.Zero(v) }) })
			k.MoveInt(r0, ra)
			k.MoveInt(r2, rb)
			k.sixRows(r0, r1, aRow, rows)
			k.LoadInt(r3, asmgen.Field("call_k"))
			factors := asmgen.Factors{A: []asmgen.R{r0, r1}, RowA: aRow, B: r2, OffsetB: s.offset}
			k.SumProducts(tile, factors, r3, func() {
				k.AddInt(r0, aCol)
				if rows > 3 {
					k.AddInt(r1, aCol)
				}
				k.AddInt(r2, bRow)
			})
			s.eachSum(func(v asmgen.V, m asmgen.Mem) { k.Store(m, v) })
		}
	}, ra, rb, rc)
}

// A strip is the part of C that is in registers, from offset bytes into each block.
type strip struct {
	kernels
	tile   asmgen.Tile
	offset int
}

func (s strip) eachSum(f func(asmgen.V, asmgen.Mem)) {
	s.LoadInt(r0, asmgen.Field("call_c", "operand_row"))
	c := s.sixRows(rc, r1, r0, s.tile.Rows)
	for row := range s.tile.Rows {
		for col := range s.tile.Vectors {
			f(s.tile.Sum(row, col), c(row, s.offset+col*s.Bytes))
		}
	}
}

// mix is a product of one row whose few weights stay in registers.
func (k kernels) mix(terms int) {
	const weight = 8
	for i := range terms {
		k.Broadcast(weight+asmgen.V(i), asmgen.At(ra, 4*i))
	}
	sources := []asmgen.R{rb, r0, r1, r2, r3}[:terms]
	for i, r := range sources[1:] {
		k.MoveInt(r, sources[i])
		k.AddFrom(r, asmgen.Field("call_b", "operand_row"))
	}
	k.repeat(func() {
		for v := range k.vectors() {
			k.MulFrom(asmgen.V(v), weight, asmgen.At(rb, v*k.Bytes))
			for i := 1; i < terms; i++ {
				k.FMAFrom(asmgen.V(v), weight+asmgen.V(i), asmgen.At(sources[i], v*k.Bytes))
			}
			k.Store(asmgen.At(rc, v*k.Bytes), asmgen.V(v))
		}
		for _, r := range append([]asmgen.R{rc}, sources...) {
			k.AddConst(r, 4*block)
		}
	})
}

func (k kernels) transpose() {
	src, dst := asmgen.Rows{At: r0, Stride: r1}, asmgen.Rows{At: r2, Stride: r3}
	k.LoadInt(src.Stride, asmgen.Field("call_a", "operand_row"))
	k.SetInt(dst.Stride, 4*block)
	k.SetInt(count, block/k.Lanes)
	k.Loop(count, func() {
		k.MoveInt(dst.At, rc)
		for offset := 0; offset < 4*block; offset += 32 {
			k.Address(src.At, asmgen.At(ra, offset))
			k.Transpose(dst, src)
		}
		k.Address(ra, asmgen.At(src.At, 32-4*block))
		k.AddConst(rc, k.Bytes)
	})
}
