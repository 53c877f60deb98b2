#include "textflag.h"

TEXT ·goroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET

// The thread is the seventh word of a goroutine.
TEXT ·thisThread(SB), NOSPLIT, $0-8
	MOVD 48(g), R0
	MOVD R0, ret+0(FP)
	RET

// C's stack grows down from the top of the frame.
TEXT ·callC(SB), NOSPLIT, $512-40
	MOVD function+0(FP), R9
	MOVD a+8(FP), R0
	MOVD b+16(FP), R1
	MOVD c+24(FP), R2
	MOVD RSP, R19
	ADD  $512, R19, R10
	MOVD R10, RSP
	CALL (R9)
	MOVD R19, RSP
	MOVD R0, ret+32(FP)
	RET

TEXT ·callControl(SB), 0, $4096-48
	MOVD function+0(FP), R9
	MOVD a+8(FP), R0
	MOVD b+16(FP), R1
	MOVD c+24(FP), R2
	MOVD d+32(FP), R3
	MOVD RSP, R19
	ADD  $4096, R19, R10
	MOVD R10, RSP
	CALL (R9)
	MOVD R19, RSP
	MOVD R0, ret+40(FP)
	RET
