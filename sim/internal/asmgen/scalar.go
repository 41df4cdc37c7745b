package asmgen

import (
	"fmt"
	"math/bits"
	"strings"
)

// An R is a 64-bit integer register, from 0 to 13.
type R int

// Args holds the address of the kernel's argument. The other registers are free.
const Args R = 0

var amd64Registers = [...]string{"DI", "AX", "BX", "CX", "DX", "SI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

// armScratch takes the addresses that arm64 cannot form within a load or store.
const armScratch = "R19"

func (a *Asm) r(r R) string { return a.pick(amd64Registers[r], fmt.Sprintf("R%d", r)) }

// A Mem is an address: a base register, an offset in bytes, and perhaps a scaled index register.
type Mem struct {
	base, index R
	scale       int
	offset      int
	field       string
}

// At returns the address base + offset.
func At(base R, offset int) Mem { return Mem{base: base, offset: offset} }

// Field returns the address of a field of the kernel's argument. The path
// holds go_asm.h's name of each field on the way, such as "Step_A", "Operand_Row".
func Field(path ...string) Mem { return Mem{base: Args, field: strings.Join(path, "+")} }

// Plus returns the address m + scale×index. The scale is 0, 1, 2, 4 or 8.
func (m Mem) Plus(index R, scale int) Mem {
	m.index, m.scale = index, scale
	return m
}

// mem returns m as an operand, after emitting what is needed to form it.
func (a *Asm) mem(m Mem) string {
	offset, base := fmt.Sprint(m.offset), a.r(m.base)
	if m.field != "" {
		offset = "(" + m.field + ")"
	}
	switch {
	case m.scale == 0:
	case a.neon():
		a.op("ADD %s<<%d, %s, %s", a.r(m.index), bits.TrailingZeros(uint(m.scale)), base, armScratch)
		base = armScratch
	default:
		return fmt.Sprintf("%s(%s)(%s*%d)", offset, base, a.r(m.index), m.scale)
	}
	return fmt.Sprintf("%s(%s)", offset, base)
}

// LoadInt sets dst to the 64 bits at m.
func (a *Asm) LoadInt(dst R, m Mem) { a.op("%s %s, %s", a.pick("MOVQ", "MOVD"), a.mem(m), a.r(dst)) }

// Prefetch starts to bring m into the second cache. Any address will do.
func (a *Asm) Prefetch(m Mem) { a.op(a.pick("PREFETCHT1 %s", "PRFM %s, PLDL2KEEP"), a.mem(m)) }

// PrefetchNear is Prefetch for the first cache.
func (a *Asm) PrefetchNear(m Mem) { a.op(a.pick("PREFETCHT0 %s", "PRFM %s, PLDL1KEEP"), a.mem(m)) }

// SetInt sets dst to n.
func (a *Asm) SetInt(dst R, n int) { a.op("%s $%d, %s", a.pick("MOVQ", "MOVD"), n, a.r(dst)) }

// MoveInt sets dst to src.
func (a *Asm) MoveInt(dst, src R) { a.op("%s %s, %s", a.pick("MOVQ", "MOVD"), a.r(src), a.r(dst)) }

// Address sets dst to the address m.
func (a *Asm) Address(dst R, m Mem) { a.op("%s%s, %s", a.pick("LEAQ ", "MOVD $"), a.mem(m), a.r(dst)) }

// AddInt adds src to dst.
func (a *Asm) AddInt(dst, src R) { a.op("%s %s, %s", a.pick("ADDQ", "ADD"), a.r(src), a.r(dst)) }

// AddConst adds n to dst.
func (a *Asm) AddConst(dst R, n int) { a.op("%s $%d, %s", a.pick("ADDQ", "ADD"), n, a.r(dst)) }

// AddFrom adds the 64 bits at m to dst.
func (a *Asm) AddFrom(dst R, m Mem) {
	if a.neon() {
		a.op("MOVD %s, %s", a.mem(m), armScratch)
		a.op("ADD %s, %s", armScratch, a.r(dst))
		return
	}
	a.op("ADDQ %s, %s", a.mem(m), a.r(dst))
}

func (a *Asm) label() string {
	a.labels++
	return fmt.Sprintf("l%d", a.labels)
}

// Loop runs body count times, counting the register down. It must start above zero.
func (a *Asm) Loop(count R, body func()) {
	top := a.label()
	a.line("%s:", top)
	body()
	a.op(a.pick("DECQ %s", "SUBS $1, %s"), a.r(count))
	a.op("%s %s", a.pick("JNE", "BNE"), top)
}

// If runs then if r is not zero, and otherwise, which may be nil, if it is.
func (a *Asm) If(r R, then, otherwise func()) {
	test := fmt.Sprintf(a.pick("TESTQ %[1]s, %[1]s; JEQ", "CBZ %s,"), a.r(r))
	a.branch(test, then, otherwise)
}

// IfBit is If for the one bit of r that is set in flag.
func (a *Asm) IfBit(r R, flag uint, then, otherwise func()) {
	test := fmt.Sprintf(a.pick("BTQ $%d, %s; JCC", "TBZ $%d, %s,"), bits.TrailingZeros(flag), a.r(r))
	a.branch(test, then, otherwise)
}

// branch takes the instructions that jump if something is zero, without their label.
func (a *Asm) branch(ifZero string, then, otherwise func()) {
	zero := a.label()
	a.op("%s %s", ifZero, zero)
	then()
	if otherwise == nil {
		a.line("%s:", zero)
		return
	}
	end := a.label()
	a.op("JMP %s", end)
	a.line("%s:", zero)
	otherwise()
	a.line("%s:", end)
}
