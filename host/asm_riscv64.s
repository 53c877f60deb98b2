#include "textflag.h"

TEXT ·goroutine(SB), NOSPLIT, $0-8
	MOV g, ret+0(FP)
	RET

// The thread is the seventh word of a goroutine.
TEXT ·thisThread(SB), NOSPLIT, $0-8
	MOV 48(g), X10
	MOV X10, ret+0(FP)
	RET

// C's stack grows down from the top of the frame.
TEXT ·callC(SB), NOSPLIT, $512-40
	MOV  function+0(FP), X6
	MOV  a+8(FP), X10
	MOV  b+16(FP), X11
	MOV  c+24(FP), X12
	MOV  X2, X9
	ADD  $512, X2, X7
	AND  $~15, X7, X2
	JALR X1, (X6)
	MOV  X9, X2
	MOV  X10, ret+32(FP)
	RET

TEXT ·callControl(SB), 0, $4096-48
	MOV  function+0(FP), X6
	MOV  a+8(FP), X10
	MOV  b+16(FP), X11
	MOV  c+24(FP), X12
	MOV  d+32(FP), X13
	MOV  X2, X9
	ADD  $4096, X2, X7
	AND  $~15, X7, X2
	JALR X1, (X6)
	MOV  X9, X2
	MOV  X10, ret+40(FP)
	RET
