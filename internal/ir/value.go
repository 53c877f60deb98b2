package ir

import "math/bits"

// Value is a constant, a parameter or an instruction. Constants are not interned, and may be shared
// between functions: do not change one, and compare globals by their Global field.
type Value struct {
	Op       Op
	Pred     Pred
	Order    Ordering
	alignLog uint8 // 1 + log2 of the alignment; 0 if there is none
	Flags    Flags
	ID       int32 // of a parameter or instruction: unique in its function, and below NumValues
	Type     *Type
	Elem     *Type
	Int      uint64
	Args     []*Value
	Targets  []*Block
	Block    *Block // of an instruction
	Global   *Global
	Attrs    *AttrList
	Loc      *Loc
	Meta     []Attachment // other than !dbg; may be shared, so change it with SetMeta
	Extra    *Extra
}

// Extra holds what few values need.
type Extra struct {
	Name    string
	Data    []byte
	Words   []uint64
	MD      []*MD
	Asm     *Asm
	Bundles []Bundle
}

// Asm is inline assembly.
type Asm struct {
	Text, Constraints                       string
	SideEffect, AlignStack, Intel, CanThrow bool
}

// Bundle is an operand bundle of a call. Its operands follow the arguments in Args.
type Bundle struct {
	Tag   string
	Count int
}

// Align is the alignment of an access or alloca, or 0.
func (v *Value) Align() uint64 { return 1 << v.alignLog >> 1 }

// SetAlign sets the alignment to a power of two or 0, and returns v.
func (v *Value) SetAlign(align uint64) *Value {
	v.alignLog = uint8(bits.Len64(align))
	return v
}

// Name is the name of a local value, which most lack.
func (v *Value) Name() string {
	if v.Extra == nil {
		return ""
	}
	return v.Extra.Name
}

// IsLocal reports whether v is a parameter or an instruction, and so has an ID.
func (v *Value) IsLocal() bool { return v.Op >= OpParam && v.Flags&ConstantExpr == 0 }

// IsConstant reports whether v is a constant of any kind, the address of a global too.
func (v *Value) IsConstant() bool { return v.Op <= OpBlockAddress || v.Flags&ConstantExpr != 0 }

// Callee is the function that a call names directly, or nil. Its type may differ from the call's.
func (v *Value) Callee() *Global {
	if !v.Op.IsCall() || v.Args[0].Op != OpGlobal || v.Args[0].Global.Kind != Function {
		return nil
	}
	return v.Args[0].Global
}

// CalleeName is the name of Callee, or "".
func (v *Value) CalleeName() string {
	if f := v.Callee(); f != nil {
		return f.Name
	}
	return ""
}

// CallArgs are the arguments of a call. They share storage with Args.
func (v *Value) CallArgs() []*Value {
	end := len(v.Args)
	if v.Extra != nil {
		for _, b := range v.Extra.Bundles {
			end -= b.Count
		}
	}
	return v.Args[1:end:end]
}

// PointerIndex is the index in Args of the address that v accesses, or -1.
func (v *Value) PointerIndex() int {
	switch v.Op {
	case OpLoad, OpAtomicRMW, OpCmpXchg:
		return 0
	case OpStore:
		return 1
	}
	return -1
}

// AccessType is the type that a load, store, atomicrmw or cmpxchg moves.
func (v *Value) AccessType() *Type {
	switch v.Op {
	case OpStore:
		return v.Args[0].Type
	case OpCmpXchg:
		return v.Args[1].Type
	}
	return v.Type
}

// Incoming is what a phi takes from a predecessor, or nil.
func (v *Value) Incoming(from *Block) *Value {
	for i, b := range v.Targets {
		if b == from {
			return v.Args[i]
		}
	}
	return nil
}

// AddIncoming gives a phi the value for one more edge.
func (v *Value) AddIncoming(value *Value, from *Block) {
	v.Args, v.Targets = append(v.Args, value), append(v.Targets, from)
}
