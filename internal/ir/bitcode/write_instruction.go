package bitcode

import (
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// typedOperand adds an operand whose type the instruction implies, and returns its id.
func (w *writer) typedOperand(v *ir.Value) uint64 {
	id := w.valueID(v)
	if w.next-id == 1 && len(w.ops) < 3 { // the previous result, early in the record: common enough for shapes of its own
		w.literal(1)
	} else {
		w.number(uint64(uint32(w.next - id)))
	}
	return id
}

// operand adds an operand, and its type if the reader has not met it yet.
func (w *writer) operand(v *ir.Value) {
	if w.typedOperand(v) >= w.next {
		w.number(w.typeID(v.Type))
	}
}

func (w *writer) operands(values []*ir.Value) {
	for _, v := range values {
		w.operand(v)
	}
}

func (w *writer) writeInstruction(v *ir.Value) { w.emit(w.instruction(v)) }

// instruction adds the operands of v's record, and returns its code.
func (w *writer) instruction(v *ir.Value) uint64 {
	switch {
	case v.Op.IsBinary():
		w.operand(v.Args[0])
		w.typedOperand(v.Args[1])
		w.literal(binaryCode(v.Op))
		w.optionalFlags(v)
		return funcBinary
	case v.Op.IsCast():
		w.operand(v.Args[0])
		w.literal(w.typeID(v.Type), uint64(v.Op-ir.OpTrunc))
		w.optionalFlags(v)
		return funcCast
	case v.Op.IsTerminator():
		return w.terminator(v)
	case v.Op >= ir.OpAlloca && v.Op <= ir.OpFence:
		return w.memoryInstruction(v)
	}

	switch v.Op {
	case ir.OpFNeg:
		w.operand(v.Args[0])
		w.literal(0)
		w.optionalFlags(v)
		return funcUnary
	case ir.OpICmp, ir.OpFCmp:
		w.operand(v.Args[0])
		w.typedOperand(v.Args[1])
		w.literal(uint64(v.Pred))
		w.optionalFlags(v)
		return funcCompare
	case ir.OpSelect:
		w.operand(v.Args[1])
		w.typedOperand(v.Args[2])
		w.operand(v.Args[0])
		w.optionalFlags(v)
		return funcSelect
	case ir.OpFreeze:
		w.operand(v.Args[0])
		return funcFreeze
	case ir.OpGEP:
		w.literal(encodeFlags(v), w.typeID(v.Elem))
		w.operands(v.Args)
		return funcGEP
	case ir.OpExtractElement:
		w.operands(v.Args)
		return funcExtractElement
	case ir.OpInsertElement, ir.OpShuffle:
		w.operand(v.Args[0])
		w.typedOperand(v.Args[1])
		w.operand(v.Args[2])
		if v.Op == ir.OpShuffle {
			return funcShuffleVector
		}
		return funcInsertElement
	case ir.OpExtractValue, ir.OpInsertValue:
		w.operands(v.Args)
		w.literal(v.Extra.Words...)
		if v.Op == ir.OpInsertValue {
			return funcInsertValue
		}
		return funcExtractValue
	case ir.OpPhi:
		w.literal(w.typeID(v.Type))
		for i, a := range v.Args {
			w.number(encodeSigned(int64(w.next-w.valueID(a))), w.blockID(v.Targets[i]))
		}
		w.optionalFlags(v)
		return funcPhi
	case ir.OpVAArg:
		w.literal(w.typeID(v.Args[0].Type))
		w.typedOperand(v.Args[0])
		w.literal(w.typeID(v.Type))
		return funcVAArg
	case ir.OpCall:
		return w.call(v)
	case ir.OpLandingPad:
		w.literal(w.typeID(v.Type), flagBit(v, ir.Cleanup), uint64(len(v.Args)))
		for _, clause := range v.Args {
			w.literal(bit(clause.Type.Kind == ir.ArrayKind))
			w.operand(clause)
		}
		return funcLandingPad
	}
	w.cannotWrite("a " + v.Op.String() + " is not an instruction")
	return 0
}

func flagBit(v *ir.Value, flag ir.Flags) uint64 { return bit(v.Flags&flag != 0) }

func (w *writer) memoryInstruction(v *ir.Value) uint64 {
	align, volatile := uint64(bits.Len64(v.Align())), flagBit(v, ir.Volatile)
	order, scope := uint64(v.Order), 1-flagBit(v, ir.SingleThread)
	access := func(plain, atomic uint64) uint64 {
		if w.literal(align, volatile); v.Order == ir.NotAtomic {
			return plain
		}
		w.literal(order, scope)
		return atomic
	}
	switch v.Op {
	case ir.OpAlloca:
		w.literal(w.typeID(v.Elem), w.typeID(v.Args[0].Type))
		w.number(w.valueID(v.Args[0]))
		w.literal(align&31 | align>>5<<8 | allocaExplicitType)
		return funcAlloca
	case ir.OpLoad:
		w.operand(v.Args[0])
		w.literal(w.typeID(v.Type))
		return access(funcLoad, funcAtomicLoad)
	case ir.OpStore:
		w.operand(v.Args[1])
		w.operand(v.Args[0])
		return access(funcStore, funcAtomicStore)
	case ir.OpAtomicRMW:
		w.operands(v.Args)
		w.literal(v.Int, volatile, order, scope, align)
		return funcAtomicRMW
	case ir.OpCmpXchg:
		w.operands(v.Args[:2])
		w.typedOperand(v.Args[2])
		w.literal(volatile, order, scope, v.Int, flagBit(v, ir.Weak), align)
		return funcCmpXchg
	}
	w.literal(order, scope)
	return funcFence
}

func (w *writer) call(v *ir.Value) uint64 {
	w.writeBundles(v)
	w.literal(w.attrListID(v.Attrs), v.Int<<1|callExplicitType|callTail*flagBit(v, ir.Tail|ir.MustTail)|
		callMustTail*flagBit(v, ir.MustTail)|callNoTail*flagBit(v, ir.NoTail)|callFastMath*flagBit(v, ir.FastMath))
	w.optionalFlags(v)
	w.calleeAndArguments(v)
	return funcCall
}

func (w *writer) writeBundles(v *ir.Value) {
	if v.Extra == nil {
		return
	}
	rest := v.Args[1+len(v.CallArgs()):]
	for _, bundle := range v.Extra.Bundles {
		w.literal(w.bundleTags.id(bundle.Tag))
		for _, a := range rest[:bundle.Count] {
			if a.Op == ir.OpMetadata {
				w.literal(bundleMetadata)
				w.typedOperand(a)
			} else {
				w.operand(a)
			}
		}
		rest = rest[bundle.Count:]
		w.emit(funcOperandBundle)
	}
}

func (w *writer) calleeAndArguments(v *ir.Value) {
	w.literal(w.typeID(v.Elem))
	w.operand(v.Args[0])
	args, fixed := v.CallArgs(), len(v.Elem.Fields)
	if len(args) < fixed || len(args) > fixed && !v.Elem.Variadic || v.Type != v.Elem.Elem {
		w.cannotWrite("a call does not match its type " + v.Elem.String())
	}
	for _, a := range args[:fixed] {
		w.typedOperand(a)
	}
	w.operands(args[fixed:])
}

func (w *writer) terminator(v *ir.Value) uint64 {
	targets := func() {
		for _, b := range v.Targets {
			w.number(w.blockID(b))
		}
	}
	switch v.Op {
	case ir.OpRet:
		w.operands(v.Args)
		return funcRet
	case ir.OpBr:
		if targets(); len(v.Args) > 0 {
			w.typedOperand(v.Args[0])
		}
		return funcBr
	case ir.OpSwitch:
		w.literal(w.typeID(v.Args[0].Type))
		w.typedOperand(v.Args[0])
		w.number(w.blockID(v.Targets[0]))
		for i := 1; i < len(v.Args); i++ {
			w.number(w.valueID(v.Args[i]), w.blockID(v.Targets[i]))
		}
		return funcSwitch
	case ir.OpIndirectBr:
		w.literal(w.typeID(v.Args[0].Type))
		w.typedOperand(v.Args[0])
		targets()
		return funcIndirectBr
	case ir.OpInvoke:
		w.writeBundles(v)
		w.literal(w.attrListID(v.Attrs), v.Int|invokeExplicitType)
		targets()
		w.calleeAndArguments(v)
		return funcInvoke
	case ir.OpResume:
		w.operand(v.Args[0])
		return funcResume
	}
	return funcUnreachable
}
