package sandbox

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func (f *function) translateCall(v *ir.Value) {
	callee := v.Callee()
	var result *ir.Value
	switch {
	case callee == nil:
		result = f.callIndirectly(v)
	case callee.IsDeclaration():
		result = f.callMachine(v, callee)
	default:
		native := f.function(callee)
		result = f.call(&f.Builder, native.Ref(), native.Type, f.each(v.CallArgs(), f.outward))
		f.allowTailCall(result)
	}
	if result != nil && v.Type != ir.Void {
		f.define(v, result)
		f.computeTwin(v)
	}
}

// call calls one of the program's functions.
func (p *program) call(b *ir.Builder, callee *ir.Value, t *ir.Type, args []*ir.Value) *ir.Value {
	call := b.CallPointer(t, callee, args...)
	call.Int, call.Attrs = ir.CallFast, p.passing(t)
	return call
}

// allowTailCall is sound because the program has nothing on the native stack that a callee could see.
func (f *function) allowTailCall(call *ir.Value) {
	if !f.source.Attrs.OfFunc().Has(ir.AttrOptNone) {
		call.Flags |= ir.Tail
	}
}

// callMachine translates a call of a service or an intrinsic.
func (f *function) callMachine(v *ir.Value, callee *ir.Global) *ir.Value {
	b, args := &f.Builder, v.CallArgs()
	if slot, ok := f.services[callee.Name]; ok {
		return f.callService(b, slot, f.each(args, f.outward))
	}
	if abi.IsAnnotationCall(callee.Name) {
		return f.annotation(v, callee.Name)
	}
	switch callee.Name {
	case abi.IntrinsicThreadPointer:
		return f.loadThread(b, threadPointer)
	case abi.IntrinsicSetThreadPointer:
		f.storeThread(b, threadPointer, f.outward(args[0]))
	case abi.IntrinsicUnwinding:
		return f.loadThread(b, unwinding)
	case abi.IntrinsicSetUnwinding:
		f.storeThread(b, unwinding, f.outward(args[0]))
	case abi.IntrinsicTrap:
		f.trapNow(f.outward(args[0]))
	case "llvm.trap":
		f.trapNow(ir.Const32(int64(abi.TrapExplicit)))
	case "llvm.stacksave.p0":
		return f.loadThread(b, stackPointer)
	case "llvm.stackrestore.p0":
		f.restoreStack(f.outward(args[0]))
	default:
		return f.compute(v, f.value)
	}
	return nil
}

func (f *function) trapNow(reason *ir.Value) {
	f.stop(&f.Builder, "pnacl_trap", reason)
	f.Block = f.NewBlock()
}

// computeIntrinsic calls one of LLVM's functions that only computes.
func (f *function) computeIntrinsic(v *ir.Value, operand func(*ir.Value) *ir.Value) *ir.Value {
	callee := v.Callee()
	args := f.each(v.CallArgs(), operand)
	if strings.HasPrefix(callee.Name, "llvm.copysign.") { // it reads the sign of a NaN
		args[1] = f.visible(v.CallArgs()[1])
	}
	if strings.HasPrefix(callee.Name, "llvm.fsh") && v.Type.Bits > 64 {
		return f.funnelShift(strings.HasPrefix(callee.Name, "llvm.fshl."), args[0], args[1], args[2])
	}
	return f.Call(f.intrinsic(callee.Name, callee.Type), args...)
}
