package ranges

import (
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Range holds a value if one of the integers from Low to High has the same bits. So a sum that wraps needs no care,
// and the value's type matters only where it is read as signed or unsigned.
type Range struct{ Low, High int64 }

// limit keeps the product of any end and a small factor within 64 bits.
const limit = 1 << 40

// Any says nothing.
var Any = Range{-limit, limit}

func between(low, high int64) Range {
	if low <= -limit || high >= limit {
		return Any
	}
	return Range{low, high}
}

// Exactly holds one number.
func Exactly(n int64) Range { return between(n, n) }

// Span is the distance between the ends.
func (r Range) Span() int64 { return r.High - r.Low }

// Plus holds each sum.
func (r Range) Plus(s Range) Range {
	if r == Any || s == Any {
		return Any
	}
	return between(r.Low+s.Low, r.High+s.High)
}

// Times holds each product.
func (r Range) Times(s Range) Range {
	size := func(r Range) int { return bits.Len64(uint64(max(-r.Low, r.High))) }
	if r == Any || s == Any || size(r)+size(s) > 62 {
		return Any
	}
	a, b, c, d := r.Low*s.Low, r.Low*s.High, r.High*s.Low, r.High*s.High
	return between(min(a, b, c, d), max(a, b, c, d))
}

// Union holds both.
func (r Range) Union(s Range) Range { return Range{min(r.Low, s.Low), max(r.High, s.High)} }

func width(t *ir.Type) int {
	if t == ir.Ptr {
		return 32
	}
	return t.Bits
}

// Unsigned holds the value itself, when it is read as unsigned. For a wide type that may be Any.
func (r Range) Unsigned(t *ir.Type) Range { return r.from(0, width(t)) }

// Signed is Unsigned for the other reading.
func (r Range) Signed(t *ir.Type) Range { return r.from(-1<<min(width(t)-1, 62), width(t)) }

func (r Range) from(lowest int64, width int) Range {
	if width >= bits.Len64(limit-1) {
		if r.Low < lowest {
			return Any
		}
		return r
	}
	size := int64(1) << width
	low := lowest + (r.Low-lowest)&(size-1)
	if low+r.Span() >= lowest+size {
		return Range{lowest, lowest + size - 1}
	}
	return Range{low, low + r.Span()}
}

func (r Range) readAs(t *ir.Type, signed bool) Range {
	if signed {
		return r.Signed(t)
	}
	return r.Unsigned(t)
}

// tighter picks the better of two ranges that both hold a value.
func (r Range) tighter(s Range) Range {
	if s.Span() < r.Span() {
		return s
	}
	return r
}

// relation is x pred y, for a pred of EQ, NE, or one that says "less".
type relation struct {
	pred ir.Pred
	x, y *ir.Value
}

var (
	negation = map[ir.Pred]ir.Pred{
		ir.EQ: ir.NE, ir.NE: ir.EQ, ir.UGT: ir.ULE, ir.UGE: ir.ULT, ir.ULT: ir.UGE, ir.ULE: ir.UGT,
		ir.SGT: ir.SLE, ir.SGE: ir.SLT, ir.SLT: ir.SGE, ir.SLE: ir.SGT,
	}
	mirror = map[ir.Pred]ir.Pred{ir.UGT: ir.ULT, ir.UGE: ir.ULE, ir.SGT: ir.SLT, ir.SGE: ir.SLE}
)

func relationOf(comparison *ir.Value, outcome bool) relation {
	r := relation{comparison.Pred, comparison.Args[0], comparison.Args[1]}
	if !outcome {
		r.pred = negation[r.pred]
	}
	if less, ok := mirror[r.pred]; ok {
		return relation{less, r.y, r.x}
	}
	return r
}

func (r relation) isSigned() bool { return r.pred >= ir.SGT }

// gap is the least that y exceeds x by.
func (r relation) gap() int64 {
	if r.pred == ir.ULT || r.pred == ir.SLT {
		return 1
	}
	return 0
}

// narrow applies the relation to v, which is one of its sides. other holds the other side.
func (r relation) narrow(v *ir.Value, own, other Range) Range {
	if r.pred == ir.EQ {
		return own.tighter(other)
	}
	is := own.readAs(v.Type, r.isSigned())
	other = other.readAs(v.Type, r.isSigned())
	switch {
	case other == Any:
	case is == Any:
		if v == r.x && (r.pred == ir.ULT || r.pred == ir.ULE) {
			is = Range{0, other.High}
		}
	case r.pred == ir.NE && other == Exactly(is.Low):
		is.Low++
	case r.pred == ir.NE && other == Exactly(is.High):
		is.High--
	case r.pred == ir.NE:
	case v == r.x:
		is.High = min(is.High, other.High-r.gap())
	default:
		is.Low = max(is.Low, other.Low+r.gap())
	}
	if is.Low > is.High { // the code cannot run
		return own
	}
	return own.tighter(is)
}
