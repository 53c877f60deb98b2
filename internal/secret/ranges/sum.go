package ranges

import (
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Term is a multiple of a value. The value may be a pointer.
type Term struct {
	Value *ir.Value
	Scale int64
}

// Sum is a value as a constant and terms, all of its own width.
type Sum struct {
	Terms    []Term
	Constant int64
}

// Split takes v apart, down to the values that isWhole accepts or that are no sums. isWhole may be nil.
// It stops at a mark that makes a secret, since what lies under that only seems public.
func Split(v *ir.Value, isWhole func(*ir.Value) bool) Sum {
	return split(v, isWhole, marks.DescribesPlace)
}

func split(v *ir.Value, isWhole, isTransparent func(*ir.Value) bool) Sum {
	var s Sum
	budget := 32
	var add func(v *ir.Value, scale int64)
	add = func(v *ir.Value, scale int64) {
		small := func(n int64) bool { return max(n, -n) < 1<<24 && max(scale, -scale) < 1<<24 }
		byConstant := v.Op.IsBinary() && v.Args[1].Op == ir.OpConst
		switch budget--; {
		case v.Op == ir.OpZero:
		case v.Op == ir.OpConst && v.Type.Bits <= 64 && max(v.Signed(), -v.Signed()) <= 1<<32 && v.Signed() >= -1<<32 && small(0):
			s.Constant += scale * v.Signed()
		case budget < 0 || !v.IsLocal() || isWhole != nil && isWhole(v):
			s.add(Term{v, scale})
		case v.Op == ir.OpAdd, v.Op == ir.OpOr && byConstant && v.Args[1].Int < uint64(Step(v.Args[0])):
			add(v.Args[0], scale)
			add(v.Args[1], scale)
		case v.Op == ir.OpSub:
			add(v.Args[0], scale)
			add(v.Args[1], -scale)
		case v.Op == ir.OpXor && byConstant && v.Type.Bits <= 64 && v.Args[1].Signed() == -1:
			add(v.Args[1], scale)
			add(v.Args[0], -scale)
		case v.Op == ir.OpMul && byConstant && v.Type.Bits <= 32 && small(v.Args[1].Signed()):
			add(v.Args[0], scale*v.Args[1].Signed())
		case v.Op == ir.OpShl && byConstant && v.Args[1].Int < uint64(min(24, v.Type.Bits)) && small(0):
			add(v.Args[0], scale<<v.Args[1].Int)
		case v.Op == ir.OpGEP && small(int64(v.Elem.Size())):
			add(v.Args[0], scale)
			add(v.Args[1], scale*int64(v.Elem.Size()))
		case v.Op == ir.OpPtrToInt, v.Op == ir.OpIntToPtr, v.Op == ir.OpPhi && len(v.Args) == 1:
			add(v.Args[0], scale)
		case isTransparent(v):
			add(v.Args[1], scale)
		default:
			s.add(Term{v, scale})
		}
	}
	add(v, 1)
	return s
}

func (s *Sum) add(t Term) {
	if t.Value.Op == ir.OpGlobal {
		t.Value = t.Value.Global.Ref()
	}
	if i := slices.IndexFunc(s.Terms, func(u Term) bool { return u.Value == t.Value }); i >= 0 {
		t.Scale += s.Terms[i].Scale
		s.Terms = slices.Delete(s.Terms, i, i+1)
	}
	if t.Scale != 0 {
		s.Terms = append(s.Terms, t)
	}
}

// Plus is s + scale * t.
func (s Sum) Plus(t Sum, scale int64) Sum {
	s = Sum{slices.Clone(s.Terms), s.Constant + scale*t.Constant}
	for _, term := range t.Terms {
		s.add(Term{term.Value, scale * term.Scale})
	}
	return s
}

// OfSum bounds a sum where the block at uses it.
func (f *Finder) OfSum(s Sum, at *ir.Block) Range {
	r := Exactly(s.Constant)
	for _, t := range s.Terms {
		r = r.Plus(f.Of(t.Value, at).Times(Exactly(t.Scale)))
	}
	return r
}

const largestStep = 1 << 16

// Step is a power of two that divides v.
func Step(v *ir.Value) int64 {
	var zeros func(v *ir.Value, depth int) int
	zeros = func(v *ir.Value, depth int) int {
		operand := func(i int) int { return zeros(v.Args[i], depth-1) }
		switch {
		case v.Op == ir.OpConst:
			return bits.TrailingZeros64(v.Int)
		case v.Op == ir.OpGlobal && v.Global.Kind == ir.Variable:
			return bits.TrailingZeros64(max(v.Global.Align, 1))
		case v.Op == ir.OpAlloca:
			return bits.TrailingZeros64(max(v.Align(), 1))
		case depth == 0:
		case v.Op == ir.OpZExt, v.Op == ir.OpSExt, v.Op == ir.OpTrunc, v.Op == ir.OpPtrToInt, v.Op == ir.OpIntToPtr:
			return operand(0)
		case v.Op == ir.OpAnd:
			return max(operand(0), operand(1))
		case v.Op == ir.OpAdd, v.Op == ir.OpSub, v.Op == ir.OpOr, v.Op == ir.OpXor:
			return min(operand(0), operand(1))
		case v.Op == ir.OpMul:
			return operand(0) + operand(1)
		case v.Op == ir.OpShl && v.Args[1].Op == ir.OpConst:
			return operand(0) + int(v.Args[1].Int%uint64(v.Type.Bits))
		case v.Op == ir.OpGEP:
			return min(operand(0), operand(1)+bits.TrailingZeros64(v.Elem.Size()))
		case v.Op == ir.OpSelect:
			return min(operand(1), operand(2))
		}
		return 0
	}
	return 1 << min(zeros(v, 5), bits.TrailingZeros64(largestStep))
}

// roundsDown is the power of two that divides x - low, if low is the low bits of x, as after unrolling. Otherwise it is 1.
func roundsDown(x, low *ir.Value) int64 {
	if low.Op == ir.OpAnd && low.Args[0] == x && low.Args[1].Op == ir.OpConst {
		if n := low.Args[1].Int + 1; n != 0 && n <= largestStep && n&(n-1) == 0 {
			return int64(n)
		}
	}
	return 1
}

// Stride divides the sum of the terms. It is 0 if there are none.
func Stride(terms []Term) (stride int64) {
	for _, t := range terms {
		step := Step(t.Value)
		for _, u := range terms {
			if u.Scale == -t.Scale {
				step = max(step, roundsDown(t.Value, u.Value), roundsDown(u.Value, t.Value))
			}
		}
		for n := max(t.Scale, -t.Scale) * step; n != 0; {
			stride, n = n, stride%n
		}
	}
	return stride
}
