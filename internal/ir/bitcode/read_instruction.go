package bitcode

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// readInstruction fills in v, which starts with the type Void.
func (d *decoder) readInstruction(v *ir.Value) {
	switch d.code {
	case funcBinary:
		x := d.takeValue()
		v.Type, v.Args = x.Type, d.argSlab.of(x, d.takeTyped(x.Type))
		v.Op = d.binaryOp(d.take(), x.Type)
		d.takeFlags(v)
	case funcUnary:
		x := d.takeValue()
		v.Op, v.Type, v.Args = ir.OpFNeg, x.Type, d.argSlab.of(x)
		d.atMost(d.take(), 0, "unary operation")
		d.takeFlags(v)
	case funcCast:
		v.Args, v.Type, v.Op = d.argSlab.of(d.takeValue()), d.takeDataType(), d.castOp(d.take())
		d.takeFlags(v)
	case funcCompare:
		d.readCompare(v)
	case funcSelect:
		yes := d.takeValue()
		no, condition := d.takeTyped(yes.Type), d.takeValue()
		v.Op, v.Type, v.Args = ir.OpSelect, yes.Type, d.argSlab.of(condition, yes, no)
		d.takeFlags(v)
	case funcFreeze:
		x := d.takeValue()
		v.Op, v.Type, v.Args = ir.OpFreeze, x.Type, d.argSlab.of(x)
	case funcGEP:
		d.readGEPInstruction(v)
	case funcExtractElement:
		vector := d.takeVector()
		v.Op, v.Type, v.Args = ir.OpExtractElement, vector.Type.Elem, d.argSlab.of(vector, d.takeValue())
	case funcInsertElement:
		vector := d.takeVector()
		v.Op, v.Type, v.Args = ir.OpInsertElement, vector.Type, d.argSlab.of(vector, d.takeTyped(vector.Type.Elem), d.takeValue())
	case funcShuffleVector:
		x := d.takeVector()
		y, mask := d.takeTyped(x.Type), d.takeVector()
		v.Op, v.Type, v.Args = ir.OpShuffle, mask.Type.WithScalar(x.Type.Elem), d.argSlab.of(x, y, mask)
	case funcExtractValue:
		v.Op, v.Args = ir.OpExtractValue, d.argSlab.of(d.takeValue())
		v.Type = d.takePath(v)
	case funcInsertValue:
		v.Op, v.Args = ir.OpInsertValue, d.argSlab.of(d.takeValue(), d.takeValue())
		if v.Type = v.Args[0].Type; d.takePath(v) != v.Args[1].Type {
			d.badRecord("inserts a member of the wrong type")
		}
	case funcPhi:
		v.Op, v.Type = ir.OpPhi, d.takeDataType()
		n := (len(d.ops) - 1) / 2
		v.Args, v.Targets = d.argSlab.take(n), d.targetSlab.take(n)
		for i := range n {
			v.Args[i], v.Targets[i] = d.valueOfType(d.valueCount()-uint64(decodeSigned(d.take())), v.Type), d.takeBlock()
		}
		d.takeFlags(v)
	case funcVAArg:
		v.Op, v.Args, v.Type = ir.OpVAArg, d.argSlab.of(d.takeTyped(d.takeDataType())), d.takeDataType()
	case funcCall:
		d.readCall(v)
	case funcLandingPad:
		v.Op, v.Type = ir.OpLandingPad, d.takeDataType()
		d.takeFlag(v, ir.Cleanup)
		for range d.take() {
			d.take() // catch or filter, which the clause's type tells too
			v.Args = append(v.Args, d.takeValue())
		}
	case funcAlloca, funcLoad, funcAtomicLoad, funcStore, funcAtomicStore, funcAtomicRMW, funcCmpXchg, funcFence:
		d.readMemoryInstruction(v)
	default:
		d.readTerminator(v)
	}
}

func (d *decoder) takeDataType() *ir.Type {
	t := d.takeType()
	if !isData(t) {
		d.badRecord("works on a %s", t)
	}
	return t
}

func (d *decoder) takeVector() *ir.Value {
	v := d.takeValue()
	if v.Type.Kind != ir.VectorKind {
		d.badRecord("needs a vector, and has a %s", v.Type)
	}
	return v
}

func (d *decoder) takeFlag(v *ir.Value, flag ir.Flags) {
	if d.take() != 0 {
		v.Flags |= flag
	}
}

// takePath reads the indices of an extractvalue or insertvalue, and returns the type that they lead to.
func (d *decoder) takePath(v *ir.Value) *ir.Type {
	v.Extra = d.extraSlab.one()
	v.Extra.Words = slices.Clone(d.takeRest())
	t := v.Args[0].Type
	for _, i := range v.Extra.Words {
		if !t.IsAggregate() || i >= t.Count() {
			d.badRecord("names member %d of a %s", i, t)
		}
		t = t.Member(i)
	}
	if len(v.Extra.Words) == 0 {
		d.badRecord("is too short")
	}
	return t
}

func (d *decoder) readCompare(v *ir.Value) {
	x := d.takeValue()
	v.Op, v.Type, v.Args = ir.OpICmp, x.Type.WithScalar(ir.I1), d.argSlab.of(x, d.takeTyped(x.Type))
	first, last := ir.EQ, ir.SLE
	if x.Type.Scalar().Kind == ir.FloatKind {
		v.Op, first, last = ir.OpFCmp, ir.FFalse, ir.FTrue
	}
	pred := d.take()
	if pred < uint64(first) || pred > uint64(last) {
		d.badRecord("has the unknown predicate %d", pred)
	}
	v.Pred = ir.Pred(pred)
	d.takeFlags(v)
}

func (d *decoder) readGEPInstruction(v *ir.Value) {
	v.Op = ir.OpGEP
	d.takeFlags(v)
	v.Elem = d.takeDataType()
	args := append(d.args[:0], d.takeValue())
	if v.Type = args[0].Type; v.Type.Scalar().Kind != ir.PtrKind {
		d.badRecord("needs a pointer, and has a %s", v.Type)
	}
	for d.more() {
		index := d.takeValue()
		if index.Type.Kind == ir.VectorKind {
			v.Type = index.Type.WithScalar(v.Type.Scalar())
		}
		args = append(args, index)
	}
	v.Args, d.args = d.argSlab.of(args...), args
}

func (d *decoder) readMemoryInstruction(v *ir.Value) {
	switch d.code {
	case funcAlloca:
		v.Op, v.Type, v.Elem = ir.OpAlloca, ir.Ptr, d.takeDataType()
		countType := d.takeDataType()
		v.Args = d.argSlab.of(d.valueOfType(d.take(), countType))
		code := d.take()
		if code&^allocaAlignBits != allocaExplicitType {
			failf("unsupported alloca: inalloca and swifterror belong to other machines' calling conventions")
		}
		v.SetAlign(d.alignment(code&31 | code>>8<<5))
	case funcLoad, funcAtomicLoad:
		v.Op, v.Args, v.Type = ir.OpLoad, d.argSlab.of(d.takeValue()), d.takeDataType()
		d.takeAccess(v, d.code == funcAtomicLoad)
	case funcStore, funcAtomicStore:
		pointer := d.takeValue()
		v.Op, v.Args = ir.OpStore, d.argSlab.of(d.takeValue(), pointer)
		d.takeAccess(v, d.code == funcAtomicStore)
	case funcAtomicRMW:
		const lastOperation = 20
		v.Op, v.Args = ir.OpAtomicRMW, d.argSlab.of(d.takeValue(), d.takeValue())
		v.Type, v.Int = v.Args[1].Type, d.atMost(d.take(), lastOperation, "atomic operation")
		d.takeFlag(v, ir.Volatile)
		d.takeOrdering(v)
		v.SetAlign(d.alignment(d.take()))
	case funcCmpXchg:
		pointer, expected := d.takeValue(), d.takeValue()
		v.Op, v.Type = ir.OpCmpXchg, ir.Struct(expected.Type, ir.I1)
		v.Args = d.argSlab.of(pointer, expected, d.takeTyped(expected.Type))
		if kind := expected.Type.Kind; kind != ir.IntKind && kind != ir.PtrKind {
			d.badRecord("exchanges a %s", expected.Type)
		}
		d.takeFlag(v, ir.Volatile)
		d.takeOrdering(v)
		v.Int = d.atMost(d.take(), uint64(ir.SeqCst), "ordering")
		d.takeFlag(v, ir.Weak)
		v.SetAlign(d.alignment(d.take()))
	case funcFence:
		v.Op = ir.OpFence
		d.takeOrdering(v)
	}
}

func (d *decoder) takeAccess(v *ir.Value, atomic bool) {
	v.SetAlign(d.alignment(d.take()))
	d.takeFlag(v, ir.Volatile)
	if atomic {
		d.takeOrdering(v)
	}
}

func (d *decoder) takeOrdering(v *ir.Value) {
	v.Order = ir.Ordering(d.atMost(d.take(), uint64(ir.SeqCst), "ordering"))
	if d.atMost(d.take(), 1, "sync scope") == 0 {
		v.Flags |= ir.SingleThread
	}
}

func (d *decoder) readBundle() {
	bundle := ir.Bundle{Tag: lookup(d, d.bundleTags, d.take(), "bundle tag")}
	d.spend(len(bundle.Tag))
	for ; d.more(); bundle.Count++ {
		if d.ops[d.at] == bundleMetadata {
			d.take()
			d.bundleArgs = append(d.bundleArgs, d.takeTyped(ir.Metadata))
		} else {
			d.bundleArgs = append(d.bundleArgs, d.takeValue())
		}
	}
	d.bundles = append(d.bundles, bundle)
}

func (d *decoder) readCall(v *ir.Value) {
	v.Op, v.Attrs = ir.OpCall, d.attrList(d.take())
	code := d.take()
	if code&callExplicitType == 0 || code >= callFastMath<<1 {
		d.badRecord("has the unknown flags %d", code)
	}
	v.Int = code >> 1 & maxCallConv
	switch {
	case code&callNoTail != 0:
		v.Flags = ir.NoTail
	case code&callMustTail != 0:
		v.Flags = ir.MustTail
	case code&callTail != 0:
		v.Flags = ir.Tail
	}
	if code&callFastMath != 0 {
		d.takeFlags(v)
	}
	d.takeCalleeAndArguments(v)
}

func (d *decoder) takeCalleeAndArguments(v *ir.Value) {
	if v.Elem = d.takeType(); v.Elem.Kind != ir.FuncKind {
		d.badRecord("calls a %s", v.Elem)
	}
	v.Type = v.Elem.Elem
	args := append(d.args[:0], d.takeValue())
	for _, t := range v.Elem.Fields {
		args = append(args, d.takeTyped(t))
	}
	for v.Elem.Variadic && d.more() {
		args = append(args, d.takeValue())
	}
	if len(d.bundles) > 0 {
		args, v.Extra = append(args, d.bundleArgs...), &ir.Extra{Bundles: d.bundles}
		d.bundles, d.bundleArgs = nil, nil
	}
	v.Args, d.args = d.argSlab.of(args...), args
}

func (d *decoder) readTerminator(v *ir.Value) {
	switch d.code {
	case funcRet:
		if v.Op = ir.OpRet; d.more() {
			v.Args = d.argSlab.of(d.takeValue())
		}
	case funcBr:
		if v.Op = ir.OpBr; len(d.ops) == 1 {
			v.Targets = d.targetSlab.of(d.takeBlock())
		} else {
			v.Targets, v.Args = d.targetSlab.of(d.takeBlock(), d.takeBlock()), d.argSlab.of(d.takeTyped(ir.I1))
		}
	case funcSwitch:
		t, n := d.takeDataType(), max(1, (len(d.ops)-1)/2)
		v.Op, v.Args, v.Targets = ir.OpSwitch, d.argSlab.take(n), d.targetSlab.take(n)
		v.Args[0], v.Targets[0] = d.takeTyped(t), d.takeBlock()
		for i := 1; i < n; i++ {
			if v.Args[i], v.Targets[i] = d.valueOfType(d.take(), t), d.takeBlock(); v.Args[i].Op != ir.OpConst {
				d.badRecord("has a case that is not a number")
			}
		}
	case funcIndirectBr:
		v.Op, v.Args = ir.OpIndirectBr, d.argSlab.of(d.takeTyped(d.takeDataType()))
		for d.more() {
			v.Targets = append(v.Targets, d.takeBlock())
		}
	case funcInvoke:
		v.Op, v.Attrs = ir.OpInvoke, d.attrList(d.take())
		v.Int = d.atMost(d.take()^invokeExplicitType, maxCallConv, "calling convention")
		v.Targets = d.targetSlab.of(d.takeBlock(), d.takeBlock())
		d.takeCalleeAndArguments(v)
	case funcResume:
		v.Op, v.Args = ir.OpResume, d.argSlab.of(d.takeValue())
	case funcUnreachable:
		v.Op = ir.OpUnreachable
	default:
		d.unknownRecord()
	}
}
