package asmgen

import "rulelab/sim/internal/isa"

// MulInt multiplies dst by src.
func (a *Asm) MulInt(dst, src R) { a.op("%s %s, %s", a.pick("IMULQ", "MUL"), a.r(src), a.r(dst)) }

// AndInt keeps the bits of dst that are set in src.
func (a *Asm) AndInt(dst, src R) { a.op("%s %s, %s", a.pick("ANDQ", "AND"), a.r(src), a.r(dst)) }

// ClearInt clears the bits of dst that are set in src.
func (a *Asm) ClearInt(dst, src R) {
	a.op(a.pick("ANDNQ %[2]s, %[1]s, %[2]s", "BIC %s, %s"), a.r(src), a.r(dst))
}

// ShiftIn moves the bits of dst up by n, and adds src.
func (a *Asm) ShiftIn(dst, src R, n int) {
	a.op("%s $%d, %s", a.pick("SHLQ", "LSL"), n, a.r(dst))
	a.AddInt(dst, src)
}

// ShiftOut moves the bits of dst down by n.
func (a *Asm) ShiftOut(dst R, n int) { a.op("%s $%d, %s", a.pick("SHRQ", "LSR"), n, a.r(dst)) }

// LoadElem sets dst to the bits of the element at m.
func (a *Asm) LoadElem(dst R, m Mem) { a.op("%s %s, %s", a.moveElem(), a.mem(m), a.r(dst)) }

// StoreElem writes as many of the low bits of src to m as an element has.
func (a *Asm) StoreElem(m Mem, src R) { a.op("%s %s, %s", a.moveElem(), a.r(src), a.mem(m)) }

func (a *Asm) moveElem() string { return a.pick(a.sized("MOVL", "MOVQ"), a.sized("MOVWU", "MOVD")) }

// EachBit runs body for each bit that is set in bits, from the lowest, with its number in place. It clears bits.
func (a *Asm) EachBit(place, bits R, body func()) {
	a.If(bits, func() {
		top := a.label()
		a.line("%s:", top)
		if a.neon() {
			a.op("RBIT %s, %s", a.r(bits), a.r(place))
			a.op("CLZ %[1]s, %[1]s", a.r(place))
			body()
			a.op("SUB $1, %s, %s", a.r(bits), armScratch)
			a.op("ANDS %s, %s", armScratch, a.r(bits))
		} else {
			a.op("TZCNTQ %s, %s", a.r(bits), a.r(place))
			body()
			a.op("BLSRQ %[1]s, %[1]s", a.r(bits))
		}
		a.op("%s %s", a.pick("JNE", "BNE"), top)
	}, nil)
}

// notEqual is the x86 comparison that NaN passes too.
const notEqual = 4

// KeepIfNonzero sets each lane of x that differs from zero, a register of zeros, to that of yes, and clears the rest.
func (a *Asm) KeepIfNonzero(x, zero, yes V) {
	suffix := a.sized("PS", "PD")
	switch a.Set {
	case isa.NEON:
		a.word("FCMEQ", 0x4e20e400, x, x, zero)
		a.bitwise("", "VBSL", x, zero, yes)
	case isa.AVX512:
		a.op("VCMP%s $%d, %s, %s, K1", suffix, notEqual, a.v(zero), a.v(x))
		a.op("VMOVA%s.Z %s, K1, %s", suffix, a.v(yes), a.v(x))
	default:
		a.op("VCMP%s $%d, %s, %s, %[4]s", suffix, notEqual, a.v(zero), a.v(x))
		a.And(x, x, yes)
	}
}

// NonzeroLanes gives dst a bit for each lane of x, set if that differs from zero, a register of zeros. It changes x.
func (a *Asm) NonzeroLanes(dst R, x, zero V) {
	suffix := a.sized("PS", "PD")
	switch a.Set {
	case isa.NEON:
		a.word("FCMEQ", 0x4e20e400, x, x, zero)
		a.SetInt(dst, 0)
		for lane := a.Lanes - 1; lane >= 0; lane-- {
			a.op("VMOV %s.%s[%d], %s", a.v(x), a.sized("S", "D"), lane, armScratch)
			a.op("AND $1, %s", armScratch)
			a.op("ADD %[1]s<<1, %s, %[1]s", a.r(dst), armScratch)
		}
		a.op("EOR $%d, %s", 1<<a.Lanes-1, a.r(dst))
	case isa.AVX512:
		a.op("VCMP%s $%d, %s, %s, K1", suffix, notEqual, a.v(zero), a.v(x))
		a.op("KMOVW K1, %s", a.r(dst))
	default:
		a.op("VCMP%s $%d, %s, %s, %[4]s", suffix, notEqual, a.v(zero), a.v(x))
		a.op("VMOVMSK%s %s, %s", suffix, a.v(x), a.r(dst))
	}
}
