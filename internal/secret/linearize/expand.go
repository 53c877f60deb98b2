package linearize

import (
	"math/big"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// expander rewrites operations on secrets that some code generator would build from branches or divisions,
// into plain arithmetic and selects. The selects are masked afterwards.
type expander struct {
	*ir.Builder
	symbols *ir.Symbols
	narrow  bool // the ISA has 32-bit registers
}

// expand returns what stands for v, or v if it is fine.
func (e expander) expand(v *ir.Value) *ir.Value {
	if v.Op == ir.OpExtractValue {
		return e.overflow(v)
	}
	args := v.Args
	name := ""
	if v.Op == ir.OpCall {
		if args = v.CallArgs(); v.Callee() == nil || !v.Callee().IsIntrinsic() || len(args) == 0 {
			return v
		}
		name = strings.TrimSuffix(strings.TrimPrefix(v.CalleeName(), "llvm."), "."+args[0].Type.Suffix())
	}
	if len(args) == 0 || v.Op == ir.OpPhi {
		return v
	}
	if v.Type.Kind != ir.VectorKind {
		if made := e.scalar(v, name, args); made != nil {
			return made
		}
		return v
	}
	hasLanes := name != "" || v.Op == ir.OpICmp || v.Op == ir.OpSelect || v.Op.IsDivision() || v.Op.IsShift() && args[1].IsLocal() ||
		v.Op.IsShift() && e.isWide(v.Type.Elem) ||
		(v.Op == ir.OpZExt || v.Op == ir.OpSExt) && args[0].Type.Elem == ir.I1
	if !hasLanes {
		return v
	}
	result := ir.Zero(v.Type)
	for i := range v.Type.Len {
		lanes := make([]*ir.Value, len(args))
		for j, a := range args {
			if lanes[j] = a; a.Type.Kind == ir.VectorKind && a.IsLocal() {
				lanes[j] = e.ExtractElement(a, i)
			} else if a.Type.Kind == ir.VectorKind {
				lanes[j] = a.Member(i)
			}
		}
		lane := e.scalar(v, name, lanes)
		if lane == nil && name != "" {
			lane = e.intrinsic(name, lanes...)
		} else if lane == nil {
			lane = e.Emit(&ir.Value{Op: v.Op, Pred: v.Pred, Type: v.Type.Elem, Args: lanes})
		}
		result = e.InsertElement(result, lane, i)
	}
	return result
}

// overflow expands the members of a wide sum or difference that tells whether it has overflowed.
func (e expander) overflow(member *ir.Value) *ir.Value {
	call := member.Args[0]
	name, _, _ := strings.Cut(strings.TrimPrefix(call.CalleeName(), "llvm."), ".with.overflow")
	op, isKnown := map[string]ir.Op{"uadd": ir.OpAdd, "sadd": ir.OpAdd, "usub": ir.OpSub, "ssub": ir.OpSub}[name]
	if !isKnown || !e.isWide(call.Args[1].Type) {
		return member
	}
	x, y := call.Args[1], call.Args[2]
	wrapped := e.Binary(op, x, y)
	switch {
	case member.Extra.Words[0] == 0:
		return wrapped
	case name == "uadd":
		return e.compare(ir.ULT, wrapped, x)
	case name == "usub":
		return e.compare(ir.ULT, x, y)
	}
	return e.overflowsSigned(op, x, y, wrapped)
}

// overflowsSigned looks at the signs: the result's differs from x's, though y does not lead that way.
func (e expander) overflowsSigned(op ir.Op, x, y, wrapped *ir.Value) *ir.Value {
	other := wrapped
	if op == ir.OpSub {
		other = x
	}
	signs := e.Binary(ir.OpAnd, e.Binary(ir.OpXor, x, wrapped), e.Binary(ir.OpXor, y, other))
	return e.Cast(ir.OpTrunc, e.BinaryConst(ir.OpLShr, signs, int64(x.Type.Bits-1)), ir.I1)
}

func (e expander) intrinsic(name string, args ...*ir.Value) *ir.Value {
	params := make([]*ir.Type, len(args))
	for i, a := range args {
		params[i] = a.Type
	}
	return e.Call(e.symbols.Declare("llvm."+name+"."+params[0].Suffix(), ir.Func(params[0], params...)), args...)
}

// scalar expands v's operation on scalar operands, or returns nil.
func (e expander) scalar(v *ir.Value, name string, args []*ir.Value) *ir.Value {
	x, y := args[0], args[min(1, len(args)-1)]
	t := x.Type
	switch {
	case v.Op == ir.OpICmp && e.isWide(t) && v.Pred != ir.EQ && v.Pred != ir.NE:
		return e.compare(v.Pred, x, y)
	case v.Op.IsShift() && y.IsLocal() && (e.isWide(t) || t.Bits&(t.Bits-1) != 0):
		return e.shift(v.Op, x, y)
	case v.Op.IsDivision() && y.Op == ir.OpConst && y.Int != 0:
		return e.divide(v.Op, x, y)
	case t.Kind != ir.IntKind:
		return nil
	}
	top := int64(t.Bits - 1)
	switch name {
	case "umin", "umax", "smin", "smax":
		return e.Select(e.compare(map[string]ir.Pred{"umin": ir.ULT, "umax": ir.UGT, "smin": ir.SLT, "smax": ir.SGT}[name], x, y), x, y)
	case "abs":
		return e.Select(e.compare(ir.SLT, x, ir.Zero(t)), e.Binary(ir.OpSub, ir.Zero(t), x), x)
	case "ctlz":
		for by := int64(1); by <= top; by *= 2 {
			x = e.Binary(ir.OpOr, x, e.BinaryConst(ir.OpLShr, x, by))
		}
		return e.intrinsic("ctpop", e.BinaryConst(ir.OpXor, x, -1))
	case "cttz":
		return e.intrinsic("ctpop", e.Binary(ir.OpAnd, e.BinaryConst(ir.OpXor, x, -1), e.BinaryConst(ir.OpSub, x, 1)))
	case "uadd.sat":
		sum := e.Binary(ir.OpAdd, x, y)
		return e.Select(e.compare(ir.ULT, sum, x), ir.Const(t, -1), sum)
	case "usub.sat":
		return e.Select(e.compare(ir.ULT, x, y), ir.Zero(t), e.Binary(ir.OpSub, x, y))
	case "sadd.sat", "ssub.sat":
		op := ir.OpAdd
		if name == "ssub.sat" {
			op = ir.OpSub
		}
		wrapped := e.Binary(op, x, y)
		limit := e.Binary(ir.OpXor, e.BinaryConst(ir.OpAShr, wrapped, top), ir.ConstBig(t, new(big.Int).Lsh(big.NewInt(1), uint(top))))
		return e.Select(e.overflowsSigned(op, x, y, wrapped), limit, wrapped)
	case "fshl", "fshr":
		if by := args[2]; by.IsLocal() && e.isWide(t) && t.Bits&(t.Bits-1) == 0 {
			rest := e.BinaryConst(ir.OpXor, by, -1)
			if name == "fshl" {
				return e.Binary(ir.OpOr, e.shift(ir.OpShl, x, by), e.shift(ir.OpLShr, e.BinaryConst(ir.OpLShr, y, 1), rest))
			}
			return e.Binary(ir.OpOr, e.shift(ir.OpShl, e.BinaryConst(ir.OpShl, x, 1), rest), e.shift(ir.OpLShr, y, by))
		}
	}
	return nil
}

func (e expander) isWide(t *ir.Type) bool { return t.Bits > 64 || e.narrow && t.Bits > 32 }

// compare orders wide numbers by the borrow of their difference.
func (e expander) compare(pred ir.Pred, x, y *ir.Value) *ir.Value {
	if !e.isWide(x.Type) {
		return e.Compare(pred, x, y)
	}
	if pred == ir.UGT || pred == ir.ULE || pred == ir.SGT || pred == ir.SLE {
		x, y = y, x
	}
	// Where the top bits differ they decide, and where they agree the difference's does.
	difference, deciding := e.Binary(ir.OpSub, x, y), y
	if pred >= ir.SGT {
		deciding = x
	}
	below := e.Binary(ir.OpXor, difference, e.Binary(ir.OpAnd, e.Binary(ir.OpXor, x, y), e.Binary(ir.OpXor, difference, deciding)))
	less := e.Cast(ir.OpTrunc, e.BinaryConst(ir.OpLShr, below, int64(x.Type.Bits-1)), ir.I1)
	if pred == ir.UGE || pred == ir.ULE || pred == ir.SGE || pred == ir.SLE {
		return e.Binary(ir.OpXor, less, always)
	}
	return less
}

// shift goes by each bit of the count in turn.
func (e expander) shift(op ir.Op, x, count *ir.Value) *ir.Value {
	count = e.Resize(ir.OpZExt, count, ir.I32)
	if width := x.Type.Bits; width&(width-1) != 0 {
		count = e.divide(ir.OpURem, count, ir.Const32(int64(width)))
	}
	for by := int64(1); by < int64(x.Type.Bits); by *= 2 {
		x = e.Select(e.Compare(ir.NE, e.BinaryConst(ir.OpAnd, count, by), ir.Const32(0)), e.BinaryConst(op, x, by), x)
	}
	return x
}
