//go:build !noasm

#include "textflag.h"

TEXT ·mode(SB), NOSPLIT, $0-4
	STMXCSR ret+0(FP)
	RET

TEXT ·setMode(SB), NOSPLIT, $0-4
	LDMXCSR bits+0(FP)
	RET
