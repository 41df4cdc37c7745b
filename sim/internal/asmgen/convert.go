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

// LoadBytes sets the lanes of dst, which are float32, to the numbers from 0 to 255 at m.
func (a *Asm) LoadBytes(dst V, m Mem) {
	if !a.neon() {
		a.op("VPMOVZXBD %s, %s", a.mem(m), a.v(dst))
		a.op("VCVTDQ2PS %[1]s, %[1]s", a.v(dst))
		return
	}
	a.op("FMOVS %s, F%d", a.mem(m), dst)
	a.op("VUXTL %[1]s.B8, %[1]s.H8", a.v(dst))
	a.op("VUXTL %[1]s.H4, %[1]s.S4", a.v(dst))
	a.word("UCVTF", 0x6e21d800, dst, dst, 0)
}

// LowByte sets dst to the lowest eight bits of src.
func (a *Asm) LowByte(dst, src R) { a.op("%s %s, %s", a.pick("MOVBQZX", "MOVBU"), a.r(src), a.r(dst)) }
