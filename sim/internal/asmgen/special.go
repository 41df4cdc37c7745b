package asmgen

import "rulelab/sim/internal/isa"

// SumLanes leaves the sum of the lanes of v in its first, and changes scratch. Both are below 16.
func (a *Asm) SumLanes(v, scratch V) {
	if a.neon() {
		for range a.Lanes / 2 {
			a.word("FADDP", 0x6e20d400, v, v, v)
		}
		return
	}
	add := func(width rune) { a.op("VADD%s %c%d, %[2]c%[4]d, %[2]c%[4]d", a.sized("PS", "PD"), width, scratch, v) }
	if a.Set == isa.AVX512 {
		a.op("VEXTRACTF64X4 $1, Z%d, Y%d", v, scratch)
		add('Y')
	}
	a.op("VEXTRACTF128 $1, Y%d, X%d", v, scratch)
	add('X')
	a.op("VUNPCKHPD X%d, X%[1]d, X%d", v, scratch)
	add('X')
	if a.Elem == Float32 {
		a.op("VMOVSHDUP X%d, X%d", v, scratch)
		add('X')
	}
}

// StoreFirst writes the first lane of src to m.
func (a *Asm) StoreFirst(m Mem, src V) {
	a.op(a.pick("VMOVS%s X%d, %s", "FMOV%s F%d, %s"), a.sized("S", "D"), src, a.mem(m))
}

// Runner emits func nameAVX2(steps *T, times int) and so on. It goes times
// over an array of structs of the size that go_asm.h calls size. Each begins
// with the address of a [Asm.Step], which is called on it, and a zero address
// ends the array. Subnormal numbers count as zero meanwhile, since they are
// very slow on some processors.
func (a *Asm) Runner(name, size string) {
	a.line("\nTEXT ·%s(SB), NOSPLIT, $16-16", a.Symbol(name))
	a.line(a.pick(amd64Runner, arm64Runner), size)
}

const amd64Runner = `	STMXCSR saved-8(SP)
	MOVL saved-8(SP), AX
	ORL $0x8040, AX
	MOVL AX, flush-4(SP)
	CMPL AX, saved-8(SP)
	JEQ flushing
	LDMXCSR flush-4(SP)
flushing:
	MOVQ times+8(FP), AX
	MOVQ AX, left-16(SP)
again:
	MOVQ steps+0(FP), DI
	MOVQ (DI), AX
next:
	CALL AX
	ADDQ $%s, DI
	MOVQ (DI), AX
	TESTQ AX, AX
	JNE next
	DECQ left-16(SP)
	JNE again
	MOVL flush-4(SP), AX
	CMPL AX, saved-8(SP)
	JEQ restored
	LDMXCSR saved-8(SP)
restored:
	VZEROUPPER
	RET`

const arm64Runner = `	MRS FPCR, R20
	ORR $0x1000000, R20, R1
	MSR R1, FPCR
	MOVD times+8(FP), R21
again:
	MOVD steps+0(FP), R0
	MOVD (R0), R1
next:
	CALL (R1)
	ADD $%s, R0
	MOVD (R0), R1
	CBNZ R1, next
	SUBS $1, R21
	BNE again
	MSR R20, FPCR
	RET`
