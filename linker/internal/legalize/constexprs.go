package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// expandConstantExpressions leaves only literals and globals as constant operands.
func expandConstantExpressions(p *program) {
	for f := range p.EachFunction() {
		expandOperands(f, isComputed, expandConstant)
	}
}

// isComputed reports whether v is a constant expression, or a composite with one or a global in it.
func isComputed(v *ir.Value) bool {
	if v.Op == ir.OpAggregate {
		return slices.ContainsFunc(v.Args, func(m *ir.Value) bool { return m.Op == ir.OpGlobal || isComputed(m) })
	}
	return v.Flags&ir.ConstantExpr != 0
}

func expandConstant(b *ir.Builder, v *ir.Value) *ir.Value {
	if !isComputed(v) {
		return v
	}
	if v.Op == ir.OpAggregate {
		whole := ir.Zero(v.Type)
		for i, member := range v.Args {
			whole = insertMember(b, whole, expandConstant(b, member), uint64(i))
		}
		return whole
	}
	if a, ok := evaluate(v); ok {
		switch {
		case a.base == nil && v.Type != ir.Ptr:
			return ir.Const(v.Type, a.offset)
		case a.base == nil:
			return b.Cast(ir.OpIntToPtr, ir.Const32(a.offset), ir.Ptr)
		case v.Type == ir.Ptr && a.offset >= 0 && uint64(a.offset) <= a.base.Type.Size():
			return b.Offset(a.base.Ref(), a.offset)
		}
	}
	instruction := *v
	instruction.Flags &^= ir.ConstantExpr
	instruction.Args = make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		instruction.Args[i] = expandConstant(b, a)
	}
	return b.Emit(&instruction)
}

func insertMember(b *ir.Builder, whole, member *ir.Value, i uint64) *ir.Value {
	if whole.Type.Kind == ir.VectorKind {
		return b.InsertElement(whole, member, i)
	}
	return b.InsertValue(whole, member, i)
}

// address is a number, or the address of a global plus a number.
type address struct {
	base   *ir.Global
	offset int64 // sign-extended from the width of its type
}

// evaluate folds a constant pointer or integer of up to 64 bits. An address in more than 32 bits is zero-extended.
func evaluate(v *ir.Value) (a address, ok bool) {
	if !v.IsConstant() || v.Type.Kind != ir.PtrKind && (v.Type.Kind != ir.IntKind || v.Type.Bits > 64) {
		return a, false
	}
	operands := make([]address, len(v.Args))
	for i, operand := range v.Args {
		if operands[i], ok = evaluate(operand); !ok {
			return a, false
		}
	}
	if a, ok = fold(v, operands); !ok || a.base != nil && v.Type.Width() < 32 {
		return address{}, false
	}
	spare := 64 - v.Type.Width()
	a.offset = a.offset << spare >> spare
	return a, true
}

func fold(v *ir.Value, operands []address) (address, bool) {
	switch v.Op {
	case ir.OpConst:
		return address{nil, v.Signed()}, true
	case ir.OpZero, ir.OpUndef, ir.OpPoison:
		return address{}, true
	case ir.OpGlobal:
		return address{v.Global, 0}, true
	case ir.OpTrunc, ir.OpBitcast:
		return operands[0], true
	case ir.OpPtrToInt, ir.OpIntToPtr:
		a := operands[0]
		if spare := 64 - v.Args[0].Type.Width(); a.base == nil {
			a.offset = int64(uint64(a.offset) << spare >> spare)
		}
		return a, true
	case ir.OpGEP:
		a, numeric := operands[0], true
		gepTerms(v, func(i int, scale, offset uint64) {
			a.offset += operands[i].offset*int64(scale) + int64(offset)
			numeric = numeric && operands[i].base == nil
		})
		return a, numeric
	}
	if len(operands) != 2 {
		return address{}, false
	}
	switch x, y := operands[0], operands[1]; {
	case v.Op == ir.OpAdd && x.base == nil:
		return address{y.base, x.offset + y.offset}, true
	case v.Op == ir.OpAdd && y.base == nil:
		return address{x.base, x.offset + y.offset}, true
	case v.Op == ir.OpSub && y.base == nil:
		return address{x.base, x.offset - y.offset}, true
	case v.Op == ir.OpSub && x.base == y.base:
		return address{nil, x.offset - y.offset}, true
	case v.Op == ir.OpXor && x.base == nil && y.base == nil:
		return address{nil, x.offset ^ y.offset}, true
	}
	return address{}, false
}
