package interval

import (
	"math"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Plus adds without wrapping. If that overflows, any number may result.
func (s Set) Plus(t Set) Set {
	low, high := s.Low+t.Low, s.High+t.High
	switch {
	case s.IsEmpty() || t.IsEmpty():
		return Set{}
	case (low < s.Low) != (t.Low < 0) || (high < s.High) != (t.High < 0):
		return All(Widest)
	}
	return strided(low, high, gcd(s.Stride(), t.Stride()))
}

// Negated is the set with each sign changed.
func (s Set) Negated() Set {
	if s.Low == math.MinInt64 {
		return All(Widest)
	}
	return Set{-s.High, -s.Low, s.stride}
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// Times multiplies without wrapping.
func (s Set) Times(t Set) Set {
	if s.IsEmpty() || t.IsEmpty() {
		return Set{}
	}
	if bits.Len64(magnitude(s.Low)|magnitude(s.High))+bits.Len64(magnitude(t.Low)|magnitude(t.High)) >= Widest-1 {
		return All(Widest)
	}
	a, b, c, d := s.Low*t.Low, s.Low*t.High, s.High*t.Low, s.High*t.High
	stride := gcd(gcd(s.Stride()*magnitude(t.Low), t.Stride()*magnitude(s.Low)), s.Stride()*t.Stride())
	return strided(min(a, b, c, d), max(a, b, c, d), stride)
}

// exact computes on two numbers, with the meanings of the ABI. A division by zero traps, so any result will do.
func exact(op ir.Op, x, y Set, width int) uint64 {
	a, b := x.Bits(width), y.Bits(width)
	switch {
	case op.IsDivision() && b == 0:
		return 0
	case op.IsShift():
		b %= uint64(width)
	}
	switch op {
	case ir.OpAdd:
		return a + b
	case ir.OpSub:
		return a - b
	case ir.OpMul:
		return a * b
	case ir.OpUDiv:
		return a / b
	case ir.OpURem:
		return a % b
	case ir.OpSDiv:
		return uint64(x.Low / y.Low)
	case ir.OpSRem:
		return uint64(x.Low % y.Low)
	case ir.OpShl:
		return a << b
	case ir.OpLShr:
		return a >> b
	case ir.OpAShr:
		return uint64(x.Low >> b)
	case ir.OpAnd:
		return a & b
	case ir.OpOr:
		return a | b
	}
	return a ^ b
}

// Binary is the results of integer arithmetic on two sets that are not empty.
func Binary(op ir.Op, x, y Set, width int) Set {
	switch {
	case width > Widest:
		return All(width)
	case x.IsOne() && y.IsOne():
		return Const(exact(op, x, y, width), width)
	case op == ir.OpAdd:
		return x.Plus(y).Wrap(width)
	case op == ir.OpSub:
		return x.Plus(y.Negated()).Wrap(width)
	case op == ir.OpMul:
		return x.Times(y).Wrap(width)
	case op.IsShift() && y.IsOne():
		return shift(op, x, y.Bits(width)%uint64(width), width)
	case op == ir.OpAnd, op == ir.OpOr, op == ir.OpXor:
		if x.IsOne() {
			x, y = y, x
		}
		return bitwise(op, x, y, width).Wrap(width)
	}
	if (op == ir.OpSDiv || op == ir.OpSRem) && (x.Signed(width).Low < 0 || y.Signed(width).Low < 0) {
		return All(width)
	}
	a, aFits := x.Unsigned(width)
	b, bFits := y.Unsigned(width)
	switch {
	case (op == ir.OpURem || op == ir.OpSRem) && bFits && b.High > 0:
		if aFits && a.High < b.Low {
			return x
		}
		return Range(0, b.High-1).Wrap(width)
	case (op == ir.OpUDiv || op == ir.OpSDiv) && aFits && bFits && b.High > 0:
		return Range(a.Low/b.High, a.High/max(b.Low, 1)).Wrap(width)
	case op == ir.OpLShr && aFits:
		return Range(0, a.High).Wrap(width)
	}
	return All(width)
}

func shift(op ir.Op, x Set, by uint64, width int) Set {
	switch {
	case by == 0:
		return x
	case op == ir.OpShl && by < Widest-2:
		return x.Times(One(1 << by)).Wrap(width)
	case op == ir.OpShl:
		return All(width)
	case op == ir.OpAShr:
		x = x.Signed(width)
	default:
		var fits bool
		if x, fits = x.Unsigned(width); !fits {
			return Range(0, int64(uint64(math.MaxUint64)>>(Widest-width)>>by))
		}
	}
	stride := uint64(1)
	if x.Stride()%(1<<by) == 0 {
		stride = x.Stride() >> by
	}
	return strided(x.Low>>by, x.High>>by, stride).Wrap(width)
}

func bitwise(op ir.Op, x, y Set, width int) Set {
	a, aFits := x.Unsigned(width)
	b, bFits := y.Unsigned(width)
	if y.IsOne() {
		mask, fixed := y.Low, int64(1)<<bits.TrailingZeros32(x.stride)-1 // the bits that all of x share
		unit := mask & -mask
		switch {
		case op == ir.OpXor && mask == -1:
			return x.Negated().Plus(One(-1))
		case mask >= 0 && mask <= fixed && op == ir.OpAnd:
			return One(x.Low & mask)
		case mask >= 0 && mask <= fixed:
			return x.Plus(One(int64(exact(op, One(x.Low&fixed), y, width)) - x.Low&fixed))
		case op == ir.OpAnd && aFits && unit > 0 && (mask|(unit-1))&(1<<bits.Len64(uint64(a.High))-1) == 1<<bits.Len64(uint64(a.High))-1: // it rounds down
			if unit == 1 {
				return x
			}
			return strided(a.Low&mask, a.High&mask, uint64(unit))
		case op == ir.OpAnd && mask > 0 && aFits:
			return strided(0, min(mask, a.High), uint64(unit))
		case op == ir.OpAnd && mask > 0:
			return strided(0, mask, uint64(unit))
		}
	}
	switch {
	case op == ir.OpAnd && aFits && bFits:
		return Range(0, min(a.High, b.High))
	case op == ir.OpAnd && aFits:
		return Range(0, a.High)
	case op == ir.OpAnd && bFits:
		return Range(0, b.High)
	case !aFits || !bFits:
		return All(width)
	}
	low, high := int64(0), int64(uint64(1)<<bits.Len64(uint64(a.High|b.High))-1)
	if op == ir.OpOr {
		low = max(a.Low, b.Low)
	}
	if sum := a.High + b.High; sum >= 0 {
		high = min(high, sum)
	}
	return Range(low, high)
}

// Cast is a truncation, or an extension with or without the sign.
func Cast(op ir.Op, x Set, from, to int) Set {
	switch {
	case from > Widest || to > Widest:
		return All(to)
	case op == ir.OpSExt:
		return x.Signed(from)
	case op == ir.OpZExt:
		if unsigned, fits := x.Unsigned(from); fits {
			return unsigned.Wrap(to)
		}
		return All(to)
	}
	return x.Wrap(to)
}
