package ir

// The operations of a DWARF expression that we write.
const (
	DWOpDeref             = 0x06
	DWOpConstU            = 0x10
	DWOpAnd               = 0x1a
	DWOpMinus             = 0x1c
	DWOpOr                = 0x21
	DWOpPlus              = 0x22
	DWOpPlusUConst        = 0x23
	DWOpRegX              = 0x90
	DWOpBRegX             = 0x92
	DWOpPiece             = 0x93
	DWOpDerefSize         = 0x94
	DWOpPushObjectAddress = 0x97
	DWOpStackValue        = 0x9f
	DWOpFragment          = 0x1000 // LLVM's own, in metadata only
)

// operandCounts has the operations that LLVM allows in metadata, and that take operands.
var operandCounts = map[uint64]int{
	DWOpConstU: 1, 0x11: 1, DWOpPlusUConst: 1, DWOpRegX: 1, DWOpBRegX: 2, DWOpDerefSize: 1,
	DWOpFragment: 2, 0x1001: 2, 0x1002: 1, 0x1003: 1, 0x1005: 1, 0x1006: 2, 0x1007: 2,
}

// SplitExpression cuts an expression into its operations, each with its operands.
func SplitExpression(ops []uint64) (steps [][]uint64) {
	for len(ops) > 0 {
		n := min(1+operandCounts[ops[0]], len(ops))
		steps, ops = append(steps, ops[:n]), ops[n:]
	}
	return steps
}

// DWARF's encodings of a basic type.
const (
	DWEncodingBool         = 2
	DWEncodingComplex      = 3
	DWEncodingFloat        = 4
	DWEncodingSigned       = 5
	DWEncodingSignedChar   = 6
	DWEncodingUnsigned     = 7
	DWEncodingUnsignedChar = 8
	DWEncodingUnicode      = 16
)
