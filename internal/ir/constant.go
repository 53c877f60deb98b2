package ir

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// Const is the integer n, cut or sign-extended to t. For a vector it is n in every lane.
func Const(t *Type, n int64) *Value {
	if t.Scalar().Bits > 64 {
		return ConstBig(t, big.NewInt(n))
	}
	return ConstBits(t, uint64(n))
}

// Const32 is an i32.
func Const32(n int64) *Value { return Const(I32, n) }

// Bool is an i1.
func Bool(b bool) *Value { return ConstBits(I1, uint64(flag(b))) }

// ConstBits is the integer or float that has these low bits. For a vector they fill every lane.
func ConstBits(t *Type, bits uint64) *Value {
	switch {
	case t.Kind == VectorKind:
		return Splat(t, ConstBits(t.Elem, bits))
	case t.Bits > 64:
		return ConstBig(t, new(big.Int).SetUint64(bits))
	}
	return &Value{Op: OpConst, Type: t, Int: bits & (math.MaxUint64 >> (64 - t.Bits))}
}

// ConstBig is the integer n modulo the range of t.
func ConstBig(t *Type, n *big.Int) *Value {
	if t.Kind == VectorKind {
		return Splat(t, ConstBig(t.Elem, n))
	}
	words := make([]uint64, (t.Bits+63)/64)
	bytes := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits))).FillBytes(make([]byte, 8*len(words)))
	for i := range words {
		words[i] = binary.BigEndian.Uint64(bytes[len(bytes)-8*(i+1):])
	}
	v := &Value{Op: OpConst, Type: t, Int: words[0]}
	if len(words) > 1 {
		v.Extra = &Extra{Words: words}
	}
	return v
}

// ConstFloat is a float or double, or a vector of one.
func ConstFloat(t *Type, f float64) *Value {
	if t.Scalar() == F32 {
		return ConstBits(t, uint64(math.Float32bits(float32(f))))
	}
	return ConstBits(t, math.Float64bits(f))
}

// Zero is the value of any type whose bits are all clear.
func Zero(t *Type) *Value {
	if t.Kind == IntKind || t.Kind == FloatKind {
		return ConstBits(t, 0)
	}
	return &Value{Op: OpZero, Type: t}
}

// Poison is the value that no program may depend on.
func Poison(t *Type) *Value { return &Value{Op: OpPoison, Type: t} }

// Bytes is an array of i8 that shares data.
func Bytes(data []byte) *Value {
	t := Array(uint64(len(data)), I8)
	if len(data) == 0 {
		return Zero(t)
	}
	return &Value{Op: OpData, Type: t, Extra: &Extra{Data: data}}
}

// Aggregate is a constant struct, array or vector.
func Aggregate(t *Type, members ...*Value) *Value {
	if len(members) == 0 {
		return Zero(t)
	}
	return &Value{Op: OpAggregate, Type: t, Args: members}
}

// Splat is a constant vector with lane in each place.
func Splat(t *Type, lane *Value) *Value {
	return Aggregate(t, slices.Repeat([]*Value{lane}, int(t.Len))...)
}

// ConstCast is a cast as a constant expression.
func ConstCast(op Op, v *Value, to *Type) *Value {
	return &Value{Op: op, Flags: ConstantExpr, Type: to, Args: []*Value{v}}
}

// ConstOffset is the constant pointer base + offset.
func ConstOffset(base *Value, offset int64) *Value {
	if offset == 0 {
		return base
	}
	return &Value{Op: OpGEP, Flags: ConstantExpr, Type: Ptr, Elem: I8, Args: []*Value{base, Const32(offset)}}
}

// Signed is an integer constant of at most 64 bits, sign-extended.
func (v *Value) Signed() int64 {
	spare := max(64-v.Type.Bits, 0)
	return int64(v.Int) << spare >> spare
}

// Big is the bits of an OpConst of any width, as an unsigned number.
func (v *Value) Big() *big.Int {
	if v.Type.Bits <= 64 {
		return new(big.Int).SetUint64(v.Int)
	}
	var bytes []byte
	for _, w := range slices.Backward(v.Extra.Words) {
		bytes = binary.BigEndian.AppendUint64(bytes, w)
	}
	return new(big.Int).SetBytes(bytes)
}

// IsZero reports whether v is a constant whose bits are all clear.
func (v *Value) IsZero() bool {
	switch v.Op {
	case OpConst:
		return v.Int == 0 && (v.Type.Bits <= 64 || v.Big().Sign() == 0)
	case OpData:
		return !slices.ContainsFunc(v.Extra.Data, func(b byte) bool { return b != 0 })
	case OpAggregate:
		return !slices.ContainsFunc(v.Args, func(m *Value) bool { return !m.IsZero() })
	}
	return v.Op == OpZero
}

// Member is member i of a constant struct, array or vector, or nil if v is not a literal one.
func (v *Value) Member(i uint64) *Value {
	t := v.Type.Member(i)
	switch {
	case t == nil:
		return nil
	case v.Op == OpAggregate:
		return v.Args[i]
	case v.Op == OpZero:
		return Zero(t)
	case v.Op == OpUndef, v.Op == OpPoison:
		return &Value{Op: v.Op, Type: t}
	case v.Op == OpData:
		var word [8]byte
		copy(word[:], v.Extra.Data[i*t.Size():(i+1)*t.Size()])
		return ConstBits(t, binary.LittleEndian.Uint64(word[:]))
	}
	return nil
}

// Leaves calls visit for v and for everything that a constant v is made of. It does not enter globals.
// seen, if not nil, keeps a shared part from being entered twice.
func (v *Value) Leaves(seen map[*Value]bool, visit func(*Value)) {
	if v.IsLocal() || len(v.Args) == 0 {
		visit(v)
		return
	}
	if seen != nil {
		if seen[v] {
			return
		}
		seen[v] = true
	}
	visit(v)
	for _, a := range v.Args {
		a.Leaves(seen, visit)
	}
}
