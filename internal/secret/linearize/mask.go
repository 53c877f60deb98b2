package linearize

import "github.com/rules-pnacl/pnacl/internal/ir"

// masker turns secret selects into arithmetic. The mask passes through an empty piece of assembly,
// so that the code generator cannot know that it has only two values, and bring a branch back.
type masker struct {
	*ir.Builder
	opaque *ir.Global
	masks  map[conjunction]*ir.Value
	mimic  *ir.Symbols // on a target that has mimicry, to declare its choices
}

func (m masker) bit(condition *ir.Value) *ir.Value {
	return m.Call(m.opaque, m.Cast(ir.OpZExt, condition, ir.I32))
}

func (m masker) mask(condition *ir.Value, t *ir.Type) *ir.Value {
	key := conjunction{x: condition, at: m.Block}
	if m.masks[key] == nil {
		m.masks[key] = m.Binary(ir.OpSub, ir.Const32(0), m.bit(condition))
	}
	return m.Resize(ir.OpSExt, m.masks[key], t)
}

// lower returns what stands for v, or v if it is fine.
func (m masker) lower(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpSelect && v.Args[0].Type == ir.I1:
		return m.choose(v.Args[0], v.Args[1], v.Args[2])
	case v.Op == ir.OpZExt && v.Args[0].Type == ir.I1:
		return m.Resize(ir.OpZExt, m.bit(v.Args[0]), v.Type)
	case v.Op == ir.OpSExt && v.Args[0].Type == ir.I1:
		return m.mask(v.Args[0], v.Type)
	}
	return v
}

func (m masker) choose(condition, yes, no *ir.Value) *ir.Value {
	t := yes.Type
	if t.Kind != ir.IntKind {
		bits := ir.Int(int(t.Width()))
		return asType(m.Builder, m.choose(condition, asType(m.Builder, yes, bits), asType(m.Builder, no, bits)), t)
	}
	if chosen := m.leaveToMimicry(condition, yes, no); chosen != nil {
		return chosen
	}
	if condition.Op == ir.OpXor && isTrue(condition.Args[1]) { // both sides of a branch then share one mask
		condition, yes, no = condition.Args[0], no, yes
	}
	mask := condition
	if t != ir.I1 {
		mask = m.mask(condition, t)
	}
	return m.Binary(ir.OpXor, no, m.Binary(ir.OpAnd, m.Binary(ir.OpXor, yes, no), mask))
}

// asType gives the same bits another type.
func asType(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case v.Type == ir.Ptr:
		return b.Cast(ir.OpPtrToInt, v, t)
	case t == ir.Ptr:
		return b.Cast(ir.OpIntToPtr, v, t)
	}
	return b.Cast(ir.OpBitcast, v, t)
}
