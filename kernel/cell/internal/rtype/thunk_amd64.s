#include "textflag.h"
#include "stubs.h"

// DX holds the closure that is being called. R12 is free in a call.
#define JUMP MOVQ (DX), R12; JMP R12
#define STUB(i) MOVQ ·slots+((i)*8)(SB), DX; JUMP; PCALIGN $16

TEXT ·enterThunk(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ 8(DX), DX
	JUMP

TEXT ·stubs(SB), NOSPLIT|NOFRAME, $0-0
	STUBS32768(0)
	RET

TEXT ·addresses(SB), NOSPLIT, $0-16
	LEAQ ·enterThunk(SB), AX
	MOVQ AX, enterThunk+0(FP)
	LEAQ ·stubs(SB), AX
	MOVQ AX, stubs+8(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
