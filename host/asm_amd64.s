#include "textflag.h"

TEXT ·goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

// The thread is the seventh word of a goroutine.
TEXT ·thisThread(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ 48(AX), AX
	MOVQ AX, ret+0(FP)
	RET

// C's stack grows down from the top of the frame.
TEXT ·callC(SB), NOSPLIT, $512-40
	MOVQ function+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ SP, R12
	LEAQ 512(SP), BX
	ANDQ $~15, BX
	MOVQ BX, SP
	CALL AX
	MOVQ R12, SP
	MOVQ AX, ret+32(FP)
	RET

TEXT ·callControl(SB), 0, $4096-48
	MOVQ function+0(FP), AX
	MOVQ a+8(FP), DI
	MOVQ b+16(FP), SI
	MOVQ c+24(FP), DX
	MOVQ d+32(FP), CX
	MOVQ SP, R12
	LEAQ 4096(SP), BX
	ANDQ $~15, BX
	MOVQ BX, SP
	CALL AX
	MOVQ R12, SP
	MOVQ AX, ret+40(FP)
	RET
