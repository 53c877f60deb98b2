package shadow

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// typeOf is the type of a value's shadow. A pair has that of its first member.
func typeOf(t *ir.Type) *ir.Type {
	switch {
	case t == ir.Ptr:
		return ir.I32
	case t.Kind == ir.StructKind:
		return typeOf(t.Fields[0])
	}
	return t.WithScalar(ir.Int(t.Scalar().Bits))
}

// of is the shadow of an operand.
func (b *body) of(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpGlobal:
		return ir.Const32(int64(b.tags[v.Global.Ref()] & writesSecret))
	case v.IsLocal() && b.shadows[v] != nil:
		return b.shadows[v]
	}
	return ir.Zero(typeOf(v.Type))
}

// bitsOf leaves out what the shadow of a pointer says of its target.
func (b *body) bitsOf(v *ir.Value) *ir.Value {
	if v.Type == ir.Ptr {
		return b.masked(b.of(v), addressBits)
	}
	return b.of(v)
}

func (b *body) masked(s *ir.Value, mask int64) *ir.Value {
	if s.Op == ir.OpConst {
		return ir.Const32(int64(s.Int) & mask)
	}
	return b.BinaryConst(ir.OpAnd, s, mask)
}

func (b *body) or(x, y *ir.Value) *ir.Value {
	switch {
	case x.IsZero():
		return y
	case y.IsZero():
		return x
	}
	return b.Binary(ir.OpOr, x, y)
}

func (b *body) and(x, y *ir.Value) *ir.Value {
	if x.IsZero() || y.IsZero() {
		return ir.Zero(x.Type)
	}
	return b.Binary(ir.OpAnd, x, y)
}

func ones(t *ir.Type) *ir.Value {
	if t.Kind == ir.VectorKind {
		return ir.Splat(t, ones(t.Elem))
	}
	return ir.Const(t, -1)
}

// any is an i1 that says whether a shadow has a bit set.
func (b *body) any(s *ir.Value) *ir.Value {
	if s.IsZero() {
		return ir.Bool(false)
	}
	set := b.Compare(ir.NE, s, ir.Zero(s.Type))
	if s.Type.Kind != ir.VectorKind {
		return set
	}
	all := ir.Bool(false)
	for lane := range s.Type.Len {
		all = b.or(all, b.ExtractElement(set, lane))
	}
	return all
}

// smear makes all of a result secret if any of s is; of vectors with as many lanes, lane by lane.
func (b *body) smear(s *ir.Value, result *ir.Type) *ir.Value {
	t := typeOf(result)
	switch {
	case s.IsZero():
		return ir.Zero(t)
	case t.Kind == ir.VectorKind && s.Type.Kind == ir.VectorKind && s.Type.Len == t.Len:
		return b.Cast(ir.OpSExt, b.Compare(ir.NE, s, ir.Zero(s.Type)), t)
	case result == ir.Ptr:
		return b.Select(b.any(s), ir.Const32(addressBits), ir.Const32(0))
	}
	return b.Select(b.any(s), ones(t), ir.Zero(t))
}

func (b *body) smearAll(operands []*ir.Value, result *ir.Type) *ir.Value {
	all := ir.Zero(typeOf(result))
	for _, a := range operands {
		all = b.or(all, b.smear(b.bitsOf(a), result))
	}
	return all
}

// carried is for sums and products, in which a bit changes only those above it.
func (b *body) carried(s *ir.Value) *ir.Value {
	if s.IsZero() {
		return s
	}
	return b.or(s, b.Binary(ir.OpSub, ir.Zero(s.Type), s))
}

// propagate gives the shadow of an instruction that only computes.
func (b *body) propagate(v *ir.Value) *ir.Value {
	t, x := typeOf(v.Type), b.of(v.Args[0])
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return b.carried(b.or(x, b.of(v.Args[1])))
	case ir.OpXor:
		return b.or(x, b.of(v.Args[1]))
	case ir.OpAnd, ir.OpOr: // a public 0, or 1, decides the bit alone
		y, open := b.of(v.Args[1]), func(a, other *ir.Value) *ir.Value {
			if v.Op == ir.OpOr && !other.IsZero() {
				a = b.Binary(ir.OpXor, a, ones(t))
			}
			return b.and(a, other)
		}
		return b.or(b.and(x, y), b.or(open(v.Args[0], y), open(v.Args[1], x)))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if !x.IsZero() {
			x = b.Binary(v.Op, x, v.Args[1])
		}
		return b.or(x, b.smear(b.of(v.Args[1]), t))
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpBitcast:
		if x.IsZero() {
			return ir.Zero(t)
		}
		return b.Cast(v.Op, x, t)
	case ir.OpIntToPtr, ir.OpFNeg:
		return x
	case ir.OpPtrToInt:
		if b.isOnlyStored(v) {
			return x
		}
		return b.bitsOf(v.Args[0])
	case ir.OpGEP:
		if index := b.of(v.Args[1]); !index.IsZero() {
			return b.or(x, b.smear(index, ir.Ptr))
		}
		return x
	case ir.OpSelect:
		return b.or(b.Select(v.Args[0], b.of(v.Args[1]), b.of(v.Args[2])), b.smear(x, v.Type))
	case ir.OpExtractElement:
		return b.or(b.Op(v.Op, t, x, v.Args[1]), b.smear(b.of(v.Args[1]), t))
	case ir.OpInsertElement:
		return b.or(b.Op(v.Op, t, x, b.of(v.Args[1]), v.Args[2]), b.smear(b.of(v.Args[2]), t))
	case ir.OpShuffle:
		return b.Op(v.Op, t, x, b.of(v.Args[1]), v.Args[2])
	case ir.OpExtractValue:
		if v.Extra.Words[0] == 0 {
			return x
		}
		return b.any(x)
	}
	return b.smearAll(v.Args, v.Type)
}

func (b *body) isOnlyStored(v *ir.Value) bool {
	for _, user := range b.uses[v.ID] {
		if user.Op != ir.OpStore {
			return false
		}
	}
	return true
}

// intrinsic moves the bits of a shadow as the call moves those of its arguments, if that is all that it does.
func (b *body) intrinsic(v *ir.Value) *ir.Value {
	f, args := v.Callee(), v.CallArgs()
	switch {
	case strings.HasPrefix(f.Name, "llvm.bswap."), strings.HasPrefix(f.Name, "llvm.bitreverse."):
		return b.Call(f, b.of(args[0]))
	case strings.HasPrefix(f.Name, "llvm.fsh"):
		return b.or(b.Call(f, b.of(args[0]), b.of(args[1]), args[2]), b.smear(b.of(args[2]), v.Type))
	}
	return b.smearAll(args, v.Type)
}
