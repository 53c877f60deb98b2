package ir

// Builder appends instructions to a block. It folds nothing but casts and offsets that change nothing.
type Builder struct {
	Block *Block
	Loc   *Loc // given to each new instruction that has none
}

// Emit appends a new instruction, and returns it.
func (b *Builder) Emit(v *Value) *Value {
	if v.Loc == nil {
		v.Loc = b.Loc
	}
	return b.Keep(b.Block.Func.Adopt(v))
}

// Keep appends an instruction that already has an ID in this function, and returns it.
func (b *Builder) Keep(v *Value) *Value {
	v.Block = b.Block
	b.Block.Values = append(b.Block.Values, v)
	return v
}

// Op appends any instruction that needs only operands.
func (b *Builder) Op(op Op, t *Type, args ...*Value) *Value {
	return b.Emit(&Value{Op: op, Type: t, Args: args})
}

// NewBlock adds an empty block to the function, without moving there.
func (b *Builder) NewBlock() *Block { return b.Block.Func.NewBlock() }

// Binary appends arithmetic.
func (b *Builder) Binary(op Op, x, y *Value) *Value { return b.Op(op, x.Type, x, y) }

// BinaryConst appends arithmetic with a constant on the right.
func (b *Builder) BinaryConst(op Op, x *Value, y int64) *Value {
	return b.Binary(op, x, Const(x.Type, y))
}

// Cast converts v, unless it has the type already.
func (b *Builder) Cast(op Op, v *Value, to *Type) *Value {
	if v.Type == to {
		return v
	}
	return b.Op(op, to, v)
}

// Resize truncates an integer, or widens it with extend (OpZExt or OpSExt).
func (b *Builder) Resize(extend Op, v *Value, to *Type) *Value {
	if to.Scalar().Bits < v.Type.Scalar().Bits {
		return b.Cast(OpTrunc, v, to)
	}
	return b.Cast(extend, v, to)
}

// Compare appends icmp or fcmp, as pred says.
func (b *Builder) Compare(pred Pred, x, y *Value) *Value {
	op := OpICmp
	if pred <= FTrue {
		op = OpFCmp
	}
	return b.Emit(&Value{Op: op, Pred: pred, Type: x.Type.WithScalar(I1), Args: []*Value{x, y}})
}

// Select appends a choice between two values.
func (b *Builder) Select(condition, yes, no *Value) *Value {
	return b.Op(OpSelect, yes.Type, condition, yes, no)
}

// GEP appends base + index * size of elem.
func (b *Builder) GEP(elem *Type, base, index *Value) *Value {
	return b.Emit(&Value{Op: OpGEP, Type: base.Type, Elem: elem, Args: []*Value{base, index}})
}

// Offset appends base + offset, which stays inside base's object.
func (b *Builder) Offset(base *Value, offset int64) *Value {
	if offset == 0 {
		return base
	}
	v := b.GEP(I8, base, Const32(offset))
	v.Flags = InBounds | NSW
	return v
}

// Alloca appends a stack allocation of count elements.
func (b *Builder) Alloca(elem *Type, count *Value, align uint64) *Value {
	return b.Emit(&Value{Op: OpAlloca, Type: Ptr, Elem: elem, Args: []*Value{count}}).SetAlign(align)
}

// Load appends a load.
func (b *Builder) Load(t *Type, pointer *Value, align uint64) *Value {
	return b.Op(OpLoad, t, pointer).SetAlign(align)
}

// Store appends a store.
func (b *Builder) Store(v, pointer *Value, align uint64) *Value {
	return b.Op(OpStore, Void, v, pointer).SetAlign(align)
}

// CompilerFence appends a fence that costs no instruction, and across which no access to memory is moved or merged.
func (b *Builder) CompilerFence() {
	b.Emit(&Value{Op: OpFence, Type: Void, Order: SeqCst, Flags: SingleThread})
}

// ExtractElement appends the read of one lane.
func (b *Builder) ExtractElement(vector *Value, lane uint64) *Value {
	return b.Op(OpExtractElement, vector.Type.Elem, vector, Const32(int64(lane)))
}

// InsertElement appends the change of one lane.
func (b *Builder) InsertElement(vector, element *Value, lane uint64) *Value {
	return b.Op(OpInsertElement, vector.Type, vector, element, Const32(int64(lane)))
}

// ExtractValue appends the read of one member.
func (b *Builder) ExtractValue(aggregate *Value, member uint64) *Value {
	v := b.Op(OpExtractValue, aggregate.Type.Member(member), aggregate)
	v.Extra = &Extra{Words: []uint64{member}}
	return v
}

// InsertValue appends the change of one member.
func (b *Builder) InsertValue(aggregate, value *Value, member uint64) *Value {
	v := b.Op(OpInsertValue, aggregate.Type, aggregate, value)
	v.Extra = &Extra{Words: []uint64{member}}
	return v
}

// Phi appends a phi without inputs. The block must hold only phis so far.
func (b *Builder) Phi(t *Type) *Value { return b.Op(OpPhi, t) }

// Call appends a direct call with the function's own type and convention.
func (b *Builder) Call(f *Global, args ...*Value) *Value {
	v := b.CallPointer(f.Type, f.Ref(), args...)
	v.Int = f.CallConv
	return v
}

// CallPointer appends a call with the C convention.
func (b *Builder) CallPointer(t *Type, callee *Value, args ...*Value) *Value {
	return b.Emit(&Value{Op: OpCall, Type: t.Elem, Elem: t, Args: append([]*Value{callee}, args...)})
}

// Jump ends the block with a branch.
func (b *Builder) Jump(to *Block) *Value {
	return b.Emit(&Value{Op: OpBr, Type: Void, Targets: []*Block{to}})
}

// Branch ends the block with a conditional branch.
func (b *Builder) Branch(condition *Value, yes, no *Block) *Value {
	return b.Emit(&Value{Op: OpBr, Type: Void, Args: []*Value{condition}, Targets: []*Block{yes, no}})
}

// BranchRarely is Branch, with weights that say that the condition is almost never true.
func (b *Builder) BranchRarely(condition *Value, rare, usual *Block) *Value {
	v := b.Branch(condition, rare, usual)
	v.Meta = Rarely
	return v
}

// Rarely is the metadata of a branch or select whose condition is almost never true.
var Rarely = []Attachment{{"prof", Tuple(Text("branch_weights"), Wrap(Const32(1)), Wrap(Const32(1<<20)))}}

// Switch ends the block with a switch that has no cases yet.
func (b *Builder) Switch(on *Value, otherwise *Block) *Value {
	return b.Emit(&Value{Op: OpSwitch, Type: Void, Args: []*Value{on}, Targets: []*Block{otherwise}})
}

// AddCase gives a switch one more case.
func (v *Value) AddCase(when *Value, to *Block) { v.AddIncoming(when, to) }

// Return ends the block with a return of result, which is nil or of type Void if there is none.
func (b *Builder) Return(result *Value) *Value {
	if result == nil || result.Type == Void {
		return b.Op(OpRet, Void)
	}
	return b.Op(OpRet, Void, result)
}

// Unreachable ends the block.
func (b *Builder) Unreachable() *Value { return b.Op(OpUnreachable, Void) }
