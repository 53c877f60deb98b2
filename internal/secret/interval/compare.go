package interval

import (
	"math"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

var opposites = [...]ir.Pred{ir.NE, ir.EQ, ir.ULE, ir.ULT, ir.UGE, ir.UGT, ir.SLE, ir.SLT, ir.SGE, ir.SGT}

// Opposite is the comparison that holds where pred does not.
func Opposite(pred ir.Pred) ir.Pred { return opposites[pred-ir.EQ] }

// Assume keeps of two sets the numbers for which a comparison may hold. If it cannot hold, one of them is empty.
func Assume(pred ir.Pred, x, y Set, width int) (Set, Set) {
	if width > Widest {
		return x, y
	}
	switch pred {
	case ir.EQ:
		return x.meet(y, width), y.meet(x, width)
	case ir.NE:
		return x.without(y, width), y.without(x, width)
	case ir.UGT, ir.UGE, ir.SGT, ir.SGE:
		y, x = Assume(pred+(ir.ULT-ir.UGT), y, x, width)
		return x, y
	}
	gap := int64(0)
	if pred == ir.ULT || pred == ir.SLT {
		gap = 1
	}
	a, b := x.Signed(width), y.Signed(width)
	if pred == ir.ULT || pred == ir.ULE {
		var aFits, bFits bool
		a, aFits = x.Unsigned(width)
		if b, bFits = y.Unsigned(width); !bFits {
			return x, y
		} else if !aFits { // its negative numbers are large ones
			a = x.Signed(width).Within(0, math.MaxInt64)
		}
	}
	if a.IsEmpty() || a.Low > b.High || a.Low == b.High && gap == 1 {
		return Set{}, Set{}
	}
	return x.orSmaller(a.Within(a.Low, b.High-gap).Wrap(width)), y.orSmaller(b.Within(a.Low+gap, b.High).Wrap(width))
}

func (s Set) orSmaller(t Set) Set {
	if t.IsEmpty() || t.Span() < s.Span() {
		return t
	}
	return s
}

func (s Set) meet(t Set, width int) Set {
	switch {
	case t.IsOne() && s.Has(t.Low, width):
		return t
	case t.IsOne(), s.IsOne() && !t.Has(s.Low, width):
		return Set{}
	}
	limits := t.Signed(width)
	return s.orSmaller(s.Signed(width).Within(limits.Low, limits.High))
}

func (s Set) without(t Set, width int) Set {
	switch {
	case !t.IsOne() || !s.Has(t.Low, width):
		return s
	case s.IsOne():
		return Set{}
	case s.Low == t.Low:
		return s.Within(s.Low+1, s.High).Wrap(width)
	case Const(uint64(s.High), width) == t:
		return s.Within(s.Low, s.High-1)
	case width <= Widest-3 && s.Span()+uint64(s.stride) == 1<<width: // it goes all the way round, so may start anywhere
		return strided(t.Low+int64(s.stride), t.Low+1<<width-1, uint64(s.stride)).Wrap(width)
	}
	return s
}

// Compare is the results of a comparison, as a set of one bit.
func Compare(pred ir.Pred, x, y Set, width int) Set {
	if a, b := Assume(pred, x, y, width); a.IsEmpty() || b.IsEmpty() {
		return One(0)
	}
	if a, b := Assume(Opposite(pred), x, y, width); a.IsEmpty() || b.IsEmpty() {
		return Const(1, 1)
	}
	return All(1)
}
