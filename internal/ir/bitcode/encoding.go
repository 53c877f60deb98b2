package bitcode

// This file holds the encodings that the reader and the writer share.

import "github.com/rules-pnacl/pnacl/internal/ir"

var linkageCodes = [...]uint64{
	ir.External: 0, ir.Appending: 2, ir.Internal: 3, ir.ExternWeak: 7, ir.Common: 8, ir.Private: 9,
	ir.AvailableExternally: 12, ir.WeakAny: 16, ir.WeakODR: 17, ir.LinkOnceAny: 18, ir.LinkOnceODR: 19,
}

// floatOps maps the codes of integer arithmetic, which are ir.OpAdd's and its followers', to their meaning for floats.
var floatOps = [ir.OpXor - ir.OpAdd + 1]ir.Op{0: ir.OpFAdd, 1: ir.OpFSub, 2: ir.OpFMul, 4: ir.OpFDiv, 6: ir.OpFRem}

const castPtrToAddr = 13 // the other casts are numbered from ir.OpTrunc

var (
	wrapFlags     = []ir.Flags{ir.NUW, ir.NSW}
	exactFlags    = []ir.Flags{ir.Exact}
	disjointFlags = []ir.Flags{ir.Disjoint}
	nonNegFlags   = []ir.Flags{ir.NonNeg}
	sameSignFlags = []ir.Flags{ir.SameSign}
	gepFlags      = []ir.Flags{ir.InBounds, ir.NSW, ir.NUW}
	fastMathFlags = []ir.Flags{0, ir.NoNaNs, ir.NoInfs, ir.NoSignedZeros, ir.AllowReciprocal, ir.AllowContract, ir.ApproxFunc, ir.AllowReassoc}
)

// flagBits says what each bit of an operation's flags operand means.
func flagBits(op ir.Op) []ir.Flags {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpTrunc:
		return wrapFlags
	case ir.OpUDiv, ir.OpSDiv, ir.OpLShr, ir.OpAShr:
		return exactFlags
	case ir.OpOr:
		return disjointFlags
	case ir.OpZExt, ir.OpUIToFP:
		return nonNegFlags
	case ir.OpICmp:
		return sameSignFlags
	case ir.OpGEP:
		return gepFlags
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFRem, ir.OpFNeg, ir.OpFCmp, ir.OpFPTrunc, ir.OpFPExt,
		ir.OpSelect, ir.OpPhi, ir.OpCall:
		return fastMathFlags
	}
	return nil
}

func encodeFlags(v *ir.Value) (code uint64) {
	if v.Flags&ir.PoisonFlags == 0 {
		return 0
	}
	for i, flag := range flagBits(v.Op) {
		code |= bit(v.Flags&flag != 0) << i
	}
	return code
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// encodeSigned moves the sign to the lowest bit.
func encodeSigned(n int64) uint64 {
	if n < 0 {
		return uint64(-n)<<1 | 1
	}
	return uint64(n) << 1
}

func decodeSigned(code uint64) int64 {
	switch {
	case code == 1:
		return -1 << 63
	case code&1 == 1:
		return -int64(code >> 1)
	}
	return int64(code >> 1)
}
