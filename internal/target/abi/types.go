package abi

import "github.com/rules-pnacl/pnacl/internal/ir"

// What a pexe says about itself.
const (
	VersionMetadata = "pnacl.abi"
	Triple          = "wasm32-pnacl1-unknown"
	DataLayout      = "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
)

// The limits of a pexe.
const (
	MaxFileSize        = 1 << 30
	MaxIntBits         = 1024
	MaxVectorBits      = 4096
	MaxAlign           = PageSize
	MaxDataSize        = 960 << 20 // of all variables, each counted as its size plus its alignment
	MaxFunctionPointer = 1 << 31
	MaxGlobals         = 1 << 22
	MaxNameLength      = 1 << 20
	MaxParameters      = 1 << 12
	MaxInstructions    = 1 << 22 // in one function
)

// IsValueType reports whether an instruction may take or yield a value of type t.
func IsValueType(t *ir.Type) bool {
	switch t.Kind {
	case ir.IntKind:
		return t.Bits >= 1 && t.Bits <= MaxIntBits
	case ir.VectorKind:
		switch t.Elem {
		case ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64:
			return t.Len >= 1 && t.Width() <= MaxVectorBits
		}
		return false
	}
	return t == ir.F32 || t == ir.F64 || t == ir.Ptr
}

func isParameterType(t *ir.Type) bool {
	return IsValueType(t) && (t.Kind != ir.IntKind || t.Bits >= 32)
}

// isByteArray reports whether t is [N x i8].
func isByteArray(t *ir.Type) bool { return t.Kind == ir.ArrayKind && t.Elem == ir.I8 }
