package ir

// The operations of a DWARF expression that we write.
const (
	DWOpDeref      = 0x06
	DWOpConstU     = 0x10
	DWOpAnd        = 0x1a
	DWOpPlusUConst = 0x23
	DWOpRegX       = 0x90
	DWOpBRegX      = 0x92
	DWOpPiece      = 0x93
	DWOpStackValue = 0x9f
	DWOpFragment   = 0x1000 // LLVM's own, in metadata only
)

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
