package legalize

import (
	"math/big"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// wideHelpers are defined in toolchain/libc/src/wide.c.
var wideHelpers = []string{
	"__udivti3", "__divti3", "__umodti3", "__modti3",
	"__floatuntisf", "__floatuntidf", "__floattisf", "__floattidf", "__fixunsdfti", "__fixdfti",
}

// lowerArithmetic calls libc for floating-point remainders, and for divisions and conversions beyond 64 bits.
func lowerArithmetic(p *program) {
	p.rewrite(func(v *ir.Value) bool { return v.Op == ir.OpFRem || isWideArithmetic(v) }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpFRem {
			return p.callHelper(b, mathsFunction("fmod", v.Type), v.Type, v.Args...)
		}
		if bits := max(v.Type.Bits, v.Args[0].Type.Bits); bits > 128 {
			return p.refuseHere(b, v, v.Op.String()+" is not supported on "+ir.Int(bits).String(), "use integers of at most 128 bits")
		}
		divide := func(name string, extend ir.Op) *ir.Value {
			result := p.callHelper(b, name, ir.I128, b.Cast(extend, v.Args[0], ir.I128), b.Cast(extend, v.Args[1], ir.I128))
			return b.Cast(ir.OpTrunc, result, v.Type)
		}
		switch v.Op {
		case ir.OpUDiv:
			return divide("__udivti3", ir.OpZExt)
		case ir.OpSDiv:
			return divide("__divti3", ir.OpSExt)
		case ir.OpURem:
			return divide("__umodti3", ir.OpZExt)
		case ir.OpSRem:
			return divide("__modti3", ir.OpSExt)
		case ir.OpUIToFP:
			return p.callHelper(b, "__floatunti"+floatMode(v.Type), v.Type, b.Cast(ir.OpZExt, v.Args[0], ir.I128))
		case ir.OpSIToFP:
			return p.callHelper(b, "__floatti"+floatMode(v.Type), v.Type, b.Cast(ir.OpSExt, v.Args[0], ir.I128))
		}
		return p.floatToWide(b, v)
	})
}

func isWideArithmetic(v *ir.Value) bool {
	converts := v.Op == ir.OpFPToUI || v.Op == ir.OpFPToSI || v.Op == ir.OpUIToFP || v.Op == ir.OpSIToFP
	return (converts || v.Op.IsDivision()) && max(v.Type.Scalar().Bits, v.Args[0].Type.Scalar().Bits) > 64
}

// floatToWide converts to 128 bits, and saturates again if the result is narrower.
func (p *program) floatToWide(b *ir.Builder, v *ir.Value) *ir.Value {
	name := map[ir.Op]string{ir.OpFPToUI: "__fixunsdfti", ir.OpFPToSI: "__fixdfti"}[v.Op]
	wide := p.callHelper(b, name, ir.I128, b.Cast(ir.OpFPExt, v.Args[0], ir.F64))
	switch {
	case v.Type == ir.I128:
	case v.Op == ir.OpFPToUI:
		highest := ir.ConstBig(v.Type, big.NewInt(-1)).Big()
		wide = p.callIntrinsic(b, "umin", wide, ir.ConstBig(ir.I128, highest))
	default:
		lowest, highest := signedRange(ir.I128, v.Type.Bits)
		wide = p.callIntrinsic(b, "smax", p.callIntrinsic(b, "smin", wide, highest), lowest)
	}
	return b.Cast(ir.OpTrunc, wide, v.Type)
}
