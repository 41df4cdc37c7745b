package asmgen

import "rulelab/sim/internal/isa"

// Transpose4 transposes a 4×4 block of float64. The functions give the address
// of each row of the destination and source. It changes vector registers 0 to 7.
func (a *Asm) Transpose4(dst, src func(row, offset int) Mem) {
	if a.neon() {
		for row := 0; row < 4; row += 2 {
			for col := 0; col < 4; col += 2 {
				a.Load(0, src(row, 8*col))
				a.Load(1, src(row+1, 8*col))
				a.op("VZIP1 V1.D2, V0.D2, V2.D2")
				a.op("VZIP2 V1.D2, V0.D2, V3.D2")
				a.Store(dst(col, 8*row), 2)
				a.Store(dst(col+1, 8*row), 3)
			}
		}
		return
	}
	// Loading halves of two rows into one register saves the shuffles across lanes.
	for col := 0; col < 4; col += 2 {
		for row := range 2 {
			a.op("VMOVUPD %s, X%d", a.mem(src(row, 8*col)), row)
			a.op("VINSERTF128 $1, %s, Y%d, Y%[2]d", a.mem(src(row+2, 8*col)), row)
		}
		a.op("VUNPCKLPD Y1, Y0, Y2")
		a.op("VUNPCKHPD Y1, Y0, Y3")
		a.op("VMOVUPD Y2, %s", a.mem(dst(col, 0)))
		a.op("VMOVUPD Y3, %s", a.mem(dst(col+1, 0)))
	}
}

// SumLanes leaves the sum of the float64 lanes of v in its first, and changes scratch. Both are below 16.
func (a *Asm) SumLanes(v, scratch V) {
	if a.neon() {
		a.word("FADDP", 0x6e20d400, v, v, v)
		return
	}
	if a.Set == isa.AVX512 {
		a.op("VEXTRACTF64X4 $1, Z%d, Y%d", v, scratch)
		a.op("VADDPD Y%d, Y%d, Y%[2]d", scratch, v)
	}
	a.op("VEXTRACTF128 $1, Y%d, X%d", v, scratch)
	a.op("VADDPD X%d, X%d, X%[2]d", scratch, v)
	a.op("VUNPCKHPD X%d, X%[1]d, X%d", v, scratch)
	a.op("VADDSD X%d, X%d, X%[2]d", scratch, v)
}

// StoreFirst writes the first float64 lane of src to m.
func (a *Asm) StoreFirst(m Mem, src V) {
	a.op(a.pick("VMOVSD X%d, %s", "FMOVD F%d, %s"), src, a.mem(m))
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
	LDMXCSR flush-4(SP)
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
	LDMXCSR saved-8(SP)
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
