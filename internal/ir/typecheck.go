package ir

import "slices"

// wellTyped reports whether v's operands, targets and result fit its operation. f is nil for a constant.
func wellTyped(v *Value, f *Global) bool {
	if len(v.Targets) > 0 && !v.Op.IsTerminator() && v.Op != OpPhi && v.Op != OpBlockAddress {
		return false
	}
	switch {
	case v.Op <= OpBlockAddress:
		return literalFits(v)
	case v.Op.IsPure():
		return computationFits(v)
	case f == nil:
		return false
	case v.Op.IsCall():
		return callFits(v)
	case v.Op.IsDebug():
		return v.Extra != nil && len(v.Extra.MD) > 0
	case v.Op.IsTerminator():
		return v.Type == Void && terminatorFits(v, f)
	}
	return memoryOpFits(v)
}

func (v *Value) takes(types ...*Type) bool {
	return slices.EqualFunc(v.Args, types, func(a *Value, t *Type) bool { return a.Type == t })
}

func (t *Type) is(k Kind) bool { return t.Scalar().Kind == k }

// holdsData reports whether a value of this type can be in memory.
func (t *Type) holdsData() bool {
	return t != nil && t.Kind >= IntKind && t.Kind <= StructKind && !t.Opaque
}

func literalFits(v *Value) bool {
	t := v.Type
	switch v.Op {
	case OpConst:
		return (t.Kind == IntKind || t.Kind == FloatKind) && (t.Bits <= 64 || v.Extra != nil && len(v.Extra.Words) == (t.Bits+63)/64)
	case OpZero:
		return t.Kind != IntKind && t.Kind != FloatKind
	case OpData:
		return (t.Kind == ArrayKind || t.Kind == VectorKind) && slices.Contains([]int{8, 16, 32, 64}, t.Elem.Bits) &&
			v.Extra != nil && uint64(len(v.Extra.Data)) == product(t.Len, t.Elem.size)
	case OpAggregate:
		for i, a := range v.Args {
			if a.Type != t.Member(uint64(i)) {
				return false
			}
		}
		return (t.IsAggregate() || t.Kind == VectorKind) && uint64(len(v.Args)) == t.Count()
	case OpGlobal, OpBlockAddress:
		return t.Kind == PtrKind
	}
	return true
}

func computationFits(v *Value) bool {
	t, args := v.Type, v.Args
	if v.Op == OpPhi {
		return len(args) == len(v.Targets) && t.holdsData() && !slices.ContainsFunc(args, func(a *Value) bool { return a.Type != t })
	}
	if len(args) == 0 {
		return false
	}
	first, last := args[0].Type, args[len(args)-1].Type
	switch {
	case v.Op.IsBinary():
		return v.takes(t, t) && (v.Op < OpFAdd && t.is(IntKind) || v.Op >= OpFAdd && t.is(FloatKind))
	case v.Op.IsCast():
		return len(args) == 1 && castFits(v.Op, first, t)
	}
	switch v.Op {
	case OpFNeg:
		return v.takes(t) && t.is(FloatKind)
	case OpFreeze:
		return v.takes(t)
	case OpICmp:
		return v.takes(first, first) && (first.is(IntKind) || first.is(PtrKind)) && t == first.WithScalar(I1) && v.Pred >= EQ && v.Pred <= SLE
	case OpFCmp:
		return v.takes(first, first) && first.is(FloatKind) && t == first.WithScalar(I1) && v.Pred <= FTrue
	case OpSelect:
		return t.holdsData() && (v.takes(I1, t, t) || v.takes(t.WithScalar(I1), t, t))
	case OpGEP:
		return gepFits(v)
	case OpExtractElement:
		return len(args) == 2 && first.Kind == VectorKind && first.Elem == t && last.Kind == IntKind
	case OpInsertElement:
		return t.Kind == VectorKind && v.takes(t, t.Elem, last) && last.Kind == IntKind
	case OpShuffle:
		return t.Kind == VectorKind && first.Kind == VectorKind && first.Elem == t.Elem && v.takes(first, first, Vector(t.Len, I32)) && args[2].IsConstant()
	case OpExtractValue:
		return len(args) == 1 && memberAt(first, v.Extra) == t
	}
	return v.takes(t, memberAt(t, v.Extra)) // insertvalue
}

func memberAt(t *Type, path *Extra) *Type {
	if path == nil || len(path.Words) == 0 {
		return nil
	}
	for _, i := range path.Words {
		if t == nil || !t.IsAggregate() {
			return nil
		}
		t = t.Member(i)
	}
	return t
}

func castFits(op Op, from, to *Type) bool {
	if op == OpBitcast {
		return from.Width() > 0 && from.Width() == to.Width() && from.is(PtrKind) == to.is(PtrKind)
	}
	if from.WithScalar(I1) != to.WithScalar(I1) {
		return false
	}
	from, to = from.Scalar(), to.Scalar()
	between := func(a, b Kind) bool { return from.Kind == a && to.Kind == b }
	switch op {
	case OpTrunc:
		return between(IntKind, IntKind) && from.Bits > to.Bits
	case OpZExt, OpSExt:
		return between(IntKind, IntKind) && from.Bits < to.Bits
	case OpFPToUI, OpFPToSI:
		return between(FloatKind, IntKind)
	case OpUIToFP, OpSIToFP:
		return between(IntKind, FloatKind)
	case OpFPTrunc:
		return between(FloatKind, FloatKind) && from.Bits > to.Bits
	case OpFPExt:
		return between(FloatKind, FloatKind) && from.Bits < to.Bits
	case OpPtrToInt:
		return between(PtrKind, IntKind)
	case OpIntToPtr:
		return between(IntKind, PtrKind)
	}
	return between(PtrKind, PtrKind)
}

func gepFits(v *Value) bool {
	t := v.Elem
	if t == nil || !v.Type.is(PtrKind) || !v.Args[0].Type.is(PtrKind) {
		return false
	}
	isVector := v.Args[0].Type.Kind == VectorKind
	for i, index := range v.Args[1:] {
		isVector = isVector || index.Type.Kind == VectorKind
		if lane := index; i > 0 && t.Kind == StructKind {
			if index.Type.Kind == VectorKind {
				lane = index.Member(0)
			}
			if lane == nil || lane.Op != OpConst {
				return false
			}
			t = t.Member(lane.Int)
		} else if i > 0 {
			t = t.Elem
		}
		if !t.holdsData() || !index.Type.is(IntKind) {
			return false
		}
	}
	return isVector == (v.Type.Kind == VectorKind)
}

func memoryOpFits(v *Value) bool {
	t := v.Type
	if i := v.PointerIndex(); i >= len(v.Args) || i >= 0 && v.Args[i].Type.Kind != PtrKind || v.Order > SeqCst {
		return false
	}
	switch v.Op {
	case OpAlloca:
		return len(v.Args) == 1 && v.Args[0].Type.Kind == IntKind && v.Elem.holdsData() && t.Kind == PtrKind
	case OpLoad:
		return len(v.Args) == 1 && t.holdsData() && v.Order != Release && v.Order != AcqRel
	case OpStore:
		return len(v.Args) == 2 && v.Args[0].Type.holdsData() && t == Void && v.Order != Acquire && v.Order != AcqRel
	case OpAtomicRMW:
		return v.takes(v.Args[0].Type, t) && t.Width() > 0 && v.Order >= Monotonic
	case OpCmpXchg:
		return len(t.Fields) == 2 && t == Struct(t.Fields[0], I1) && v.takes(v.Args[0].Type, t.Fields[0], t.Fields[0]) &&
			v.Order >= Monotonic && slices.Contains([]uint64{uint64(Monotonic), uint64(Acquire), uint64(SeqCst)}, v.Int)
	case OpFence:
		return v.takes() && t == Void && v.Order >= Acquire
	case OpVAArg:
		return v.takes(Ptr) && t.holdsData()
	}
	return v.Op == OpLandingPad && t.holdsData()
}

func callFits(v *Value) bool {
	bundled := 0
	if v.Extra != nil {
		for _, b := range v.Extra.Bundles {
			bundled += b.Count
		}
	}
	t := v.Elem
	if len(v.Args) <= bundled || t == nil || t.Kind != FuncKind || t.Elem != v.Type || v.Args[0].Type.Kind != PtrKind ||
		v.Op == OpInvoke && len(v.Targets) != 2 {
		return false
	}
	args := v.CallArgs()
	if t.Variadic {
		args = args[:min(len(args), len(t.Fields))]
	}
	return slices.EqualFunc(args, t.Fields, func(a *Value, p *Type) bool { return a.Type == p })
}

func terminatorFits(v *Value, f *Global) bool {
	switch v.Op {
	case OpRet:
		return len(v.Targets) == 0 && (f.Type.Elem == Void && v.takes() || f.Type.Elem != Void && v.takes(f.Type.Elem))
	case OpBr:
		return len(v.Targets) == 1 && v.takes() || len(v.Targets) == 2 && v.takes(I1)
	case OpSwitch:
		return len(v.Args) > 0 && len(v.Args) == len(v.Targets) && v.Args[0].Type.Kind == IntKind &&
			!slices.ContainsFunc(v.Args[1:], func(a *Value) bool { return a.Op != OpConst || a.Type != v.Args[0].Type })
	case OpIndirectBr:
		return v.takes(Ptr)
	case OpResume:
		return len(v.Targets) == 0 && len(v.Args) == 1
	}
	return len(v.Targets) == 0 && v.takes()
}
