package asmgen

import "rulelab/sim/internal/isa"

// Rows are a pointer to one, and the distance in bytes to the next.
type Rows struct{ At, Stride R }

// Transpose reads 32 bytes from as many rows of src as a vector has lanes, and writes each column of those as a vector
// in a row of dst. It moves both pointers past those rows, and changes vector registers 0 to 11.
//
// Two sets of registers each hold squares of 128 bits a side. Loading parts
// of two rows into one register saves most of the shuffles between squares.
func (a *Asm) Transpose(dst, src Rows) {
	side := 16 / V(a.Elem)
	a.loadSquares(src, side)
	rows := append(a.turnSquares(0), a.turnSquares(side)...)
	for i, row := range rows {
		if a.Set == isa.AVX512 {
			evenOrOdd := []int{0x88, 0xdd}[V(i)/side]
			first := V(i) % side
			row = turning
			a.op("VSHUFF64X2 $%#x, %s, %s, %s", evenOrOdd, a.v(rows[side+first]), a.v(rows[first]), a.v(row))
		}
		a.Store(At(dst.At, 0), row)
		a.AddInt(dst.At, dst.Stride)
	}
}

// turning is the first of four registers beside the two sets.
const turning V = 8

func (a *Asm) loadSquares(src Rows, side V) {
	for row := range V(a.Lanes) {
		v, upper := row%side, row/side%2 == 1
		if a.Set == isa.AVX512 {
			a.loadHalf(v+row/(2*side)*side, upper, At(src.At, 0))
		} else {
			a.loadHalf(v, upper, At(src.At, 0))
			a.loadHalf(v+side, upper, At(src.At, 16))
		}
		a.AddInt(src.At, src.Stride)
	}
}

// loadHalf fills half of dst, of which the lower comes first. On NEON that is all of it.
func (a *Asm) loadHalf(dst V, upper bool, m Mem) {
	insert, half := "VINSERTF128", "X"
	if a.Set == isa.AVX512 {
		insert, half = "VINSERTF64X4", "Y"
	}
	switch {
	case a.neon():
		a.Load(dst, m)
	case upper:
		a.op("%s $1, %s, %s, %[3]s", insert, a.mem(m), a.v(dst))
	default:
		a.op("VMOVUPS %s, %s%d", a.mem(m), half, dst)
	}
}

// turnSquares transposes those of one set, and returns the registers that then hold their rows.
func (a *Asm) turnSquares(first V) []V {
	if a.Elem == Float64 {
		spare := turning + 1 + first
		a.interleave(spare, first+1, first, first+1)
		return []V{spare, first + 1}
	}
	a.interleave(turning, turning+1, first, first+2)
	a.interleave(turning+2, turning+3, first+1, first+3)
	a.interleave(first, first+1, turning, turning+2)
	a.interleave(first+2, first+3, turning+1, turning+3)
	return []V{first, first + 1, first + 2, first + 3}
}

// interleave takes elements from x and y in turn, within each 128 bits. Only high may be one of those two.
func (a *Asm) interleave(low, high, x, y V) {
	for i, dst := range []V{low, high} {
		if a.neon() {
			a.op("VZIP%d %s, %s, %s", i+1, a.lanes(y), a.lanes(x), a.lanes(dst))
		} else {
			a.packed([]string{"UNPCKL", "UNPCKH"}[i], dst, x, a.v(y))
		}
	}
}
