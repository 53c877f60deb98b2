package lower

import "github.com/rules-pnacl/pnacl/internal/ir"

// convert translates a float to an integer, saturating, or an unsigned integer to a float.
func (f *function) convert(op ir.Op, x *ir.Value, to *ir.Type) *ir.Value {
	viaRuntime := to.Scalar().Bits > 32
	if op == ir.OpUIToFP {
		viaRuntime = to.Scalar() == ir.F32 && x.Type.Scalar().Bits > 32
	}
	mayWiden := to.Scalar().Bits < 32 // LLVM may fill a register by making narrow lanes 64 bits wide
	switch viaRuntime = viaRuntime && f.target.ConvertsInRuntime; {
	case to.Kind == ir.VectorKind && (viaRuntime || mayWiden && f.target.ConvertsInRuntime):
		result := ir.Zero(to)
		for lane := range to.Len {
			result = f.InsertElement(result, f.convert(op, f.ExtractElement(x, lane), to.Elem), lane)
		}
		return result
	case !viaRuntime && op == ir.OpUIToFP:
		return f.Op(op, to, x)
	case !viaRuntime:
		return f.Call(f.intrinsic("llvm."+op.String()+".sat", ir.Func(to, x.Type), to, x.Type), x)
	case op == ir.OpUIToFP && f.target.IsX86(): // without x87 the float is in eax, and llc crashes if it is one that nothing uses
		return f.Cast(ir.OpBitcast, f.callHelper("__floatundisf", ir.I32, f.Cast(ir.OpZExt, x, ir.I64)), to)
	case op == ir.OpUIToFP:
		return f.callHelper("__floatundisf", to, f.Cast(ir.OpZExt, x, ir.I64))
	}
	suffix := "dfdi"
	if x.Type == ir.F32 {
		suffix = "sfdi"
	}
	if op == ir.OpFPToUI {
		return f.Cast(ir.OpTrunc, f.clamp("llvm.umin", f.callHelper("__fixuns"+suffix, ir.I64, x), 1<<to.Bits-1, to), to)
	}
	wide := f.clamp("llvm.smin", f.callHelper("__fix"+suffix, ir.I64, x), 1<<(to.Bits-1)-1, to)
	return f.Cast(ir.OpTrunc, f.clamp("llvm.smax", wide, -1<<(to.Bits-1), to), to)
}

func (f *function) callHelper(name string, result *ir.Type, x *ir.Value) *ir.Value {
	return f.Call(f.declare(name, ir.Func(result, x.Type), true), x)
}

// clamp applies one bound of a type that is narrower than the helper's result.
func (f *function) clamp(intrinsic string, wide *ir.Value, bound int64, to *ir.Type) *ir.Value {
	if to == ir.I64 {
		return wide
	}
	return f.Call(f.intrinsic(intrinsic, ir.Func(ir.I64, ir.I64, ir.I64), ir.I64), wide, ir.Const(ir.I64, bound))
}
