#include "textflag.h"
#include "stubs.h"

// R26 holds the closure that is being called. R16 is free in a call.
#define JUMP MOVD (R26), R16; JMP (R16)
#define STUB(i) MOVD ·slots+((i)*8)(SB), R26; JUMP; PCALIGN $16

TEXT ·enterThunk(SB), NOSPLIT|NOFRAME, $0-0
	MOVD 8(R26), R26
	JUMP

TEXT ·stubs(SB), NOSPLIT|NOFRAME, $0-0
	STUBS32768(0)
	RET

TEXT ·addresses(SB), NOSPLIT, $0-16
	MOVD $·enterThunk(SB), R0
	MOVD R0, enterThunk+0(FP)
	MOVD $·stubs(SB), R0
	MOVD R0, stubs+8(FP)
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
