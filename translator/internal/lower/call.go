package lower

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func (f *function) translateCall(v *ir.Value) {
	callee := v.Callee()
	var result *ir.Value
	switch {
	case callee == nil:
		result = f.callIndirectly(v)
	case callee.IsDeclaration():
		result = f.lowerBuiltin(v, callee)
	default:
		native := f.Function(callee)
		result = f.machine.Call(&f.Builder, native.Ref(), native.Type, f.each(v.CallArgs(), f.passed))
		if v.Block.Terminator().Op != ir.OpUnreachable && f.returns[callee] {
			f.allowTailCall(result)
		} else { // the caller of abort or of a throw is the line that a backtrace needs most
			KeepLine(result)
		}
	}
	if result != nil && v.Type != ir.Void {
		f.define(v, result)
		f.computeCanonical(v)
	}
}

// allowTailCall is sound because the program has nothing on the native stack that a callee could see.
func (f *function) allowTailCall(call *ir.Value) {
	if !f.source.Attrs.OfFunc().Has(ir.AttrOptNone) {
		call.Flags |= ir.Tail
	}
}

// KeepLine stops llc from merging a call that has a line with another like it, which would leave neither line.
func KeepLine(call *ir.Value) {
	if call.Loc != nil {
		call.Attrs = call.Attrs.WithFunc(ir.AttrSet{{Kind: ir.AttrNoMerge}})
	}
}

// lowerBuiltin translates a call of a service or an intrinsic.
func (f *function) lowerBuiltin(v *ir.Value, callee *ir.Global) *ir.Value {
	b, args := &f.Builder, v.CallArgs()
	if slot, ok := f.services[callee.Name]; ok {
		return f.machine.CallService(b, slot, f.each(args, f.escaping))
	}
	if abi.IsAnnotationCall(callee.Name) {
		return f.annotation(v, callee.Name)
	}
	switch callee.Name {
	case abi.IntrinsicThreadPointer:
		return f.loadThread(nexe.ThreadPointer)
	case abi.IntrinsicSetThreadPointer:
		f.storeThread(nexe.ThreadPointer, f.escaping(args[0]))
	case abi.IntrinsicUnwinding:
		return f.loadThread(nexe.Unwinding)
	case abi.IntrinsicSetUnwinding:
		f.storeThread(nexe.Unwinding, f.escaping(args[0]))
	case abi.IntrinsicTrap:
		f.trapNow(f.escaping(args[0]))
	case "llvm.trap":
		f.trapNow(ir.Const32(int64(abi.TrapExplicit)))
	case "llvm.stacksave.p0":
		return f.loadThread(nexe.StackPointer)
	case "llvm.stackrestore.p0":
		f.restoreStack(f.escaping(args[0]))
	default:
		return f.compute(v, f.value)
	}
	return nil
}

func (f *function) trapNow(reason *ir.Value) {
	f.machine.Trap(&f.Builder, reason)
	f.Block = f.NewBlock()
}

// computeIntrinsic calls one of LLVM's functions that only computes.
func (f *function) computeIntrinsic(v *ir.Value, operand func(*ir.Value) *ir.Value) *ir.Value {
	callee := v.Callee()
	args := f.each(v.CallArgs(), operand)
	if strings.HasPrefix(callee.Name, "llvm.copysign.") { // it reads the sign of a NaN
		args[1] = f.canonicalized(v.CallArgs()[1])
	}
	if strings.HasPrefix(callee.Name, "llvm.fsh") && v.Type.Bits > 64 {
		return f.funnelShift(strings.HasPrefix(callee.Name, "llvm.fshl."), args[0], args[1], args[2])
	}
	return f.Call(f.intrinsic(callee.Name, callee.Type), args...)
}
