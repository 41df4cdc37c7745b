package asmgen

import "rulelab/sim/internal/isa"

// StoreFloat64s writes the vector of float64 at src to dst, as elements. It changes vector register 0.
func (a *Asm) StoreFloat64s(dst, src Mem) {
	a.Load(0, src)
	switch {
	case a.Elem == Float64:
		a.Store(dst, 0)
	case a.neon():
		a.op("WORD $0x0e616800 // FCVTN V0.D2, V0.S2")
		a.op("FMOVD F0, %s", a.mem(dst))
	case a.Set == isa.AVX512:
		a.op("VCVTPD2PS Z0, Y0")
		a.op("VMOVUPS Y0, %s", a.mem(dst))
	default:
		a.op("VCVTPD2PSY Y0, X0")
		a.op("VMOVUPS X0, %s", a.mem(dst))
	}
}

// Palette prepares to read the table of 256 elements at the address in a register. The function that it returns writes
// to dst the 32 elements that the bytes at codes index. Both may change word, scratch and every vector register.
func (a *Asm) Palette(table, word, scratch R) (lookUp func(dst, codes R)) {
	if a.Set == isa.AVX512 && a.Elem == Float32 {
		return a.paletteInRegisters(table)
	}
	return func(dst, codes R) {
		for i := range 32 {
			if i%8 == 0 {
				a.LoadInt(word, At(codes, i))
			} else {
				a.ShiftOut(word, 8)
			}
			a.op("%s %s, %s", a.pick("MOVBQZX", "MOVBU"), a.r(word), a.r(scratch))
			a.LoadElem(scratch, At(table, 0).Plus(scratch, int(a.Elem)))
			a.StoreElem(At(dst, i*int(a.Elem)), scratch)
		}
	}
}

// paletteInRegisters holds the low 16 bits of the elements in 8 registers, and the high ones in 8 more. A code's six
// low bits choose within each pair of those, and each higher bit then chooses one of every two results.
func (a *Asm) paletteInRegisters(table R) (lookUp func(dst, codes R)) {
	const index, order, bits, low, high = 8, 9, 10, 16, 24
	for i := range 8 {
		for half, first := range []int{low, high} {
			for n := range 2 {
				a.op("VPSRLD $%d, %s, Z%d", 16*half, a.mem(At(table, (2*i+n)*a.Bytes)), n)
				a.op("VPMOVDW Z%d, Y%[1]d", n)
			}
			a.op("VINSERTI64X4 $1, Y1, Z0, Z%d", first+i)
		}
	}
	// Interleaving the low and high bits shuffles each four codes, so they are first shuffled the other way.
	a.op("VPMOVZXBQ %s, Z%d", a.constant(0x07_03_06_02_05_01_04_00), order)
	for i := range 2 {
		a.ConstBits(bits+V(i), 0x0040_0040<<i)
	}
	return func(dst, codes R) {
		a.op("VPMOVZXBW %s, Z%d", a.mem(At(codes, 0)), index)
		a.op("VPERMQ Z%d, Z%d, Z%[1]d", index, order)
		for pair := range 8 {
			a.Move(V(pair), index)
			a.op("VPERMI2W Z%d, Z%d, Z%d", low+2*pair+1, low+2*pair, pair)
		}
		for i := range 2 {
			a.op("VPTESTMW Z%d, Z%d, K1", bits+i, index)
			for v := 0; v < 8; v += 2 << i {
				a.op("VPBLENDMW Z%d, Z%d, K1, Z%[2]d", v+1<<i, v)
			}
		}
		a.op("VPUNPCKLWD Z4, Z0, Z1")
		a.op("VPUNPCKHWD Z4, Z0, Z2")
		a.Store(At(dst, 0), 1)
		a.Store(At(dst, a.Bytes), 2)
	}
}
