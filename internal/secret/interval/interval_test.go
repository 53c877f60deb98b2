package interval

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// sample makes a set, and one of its numbers. Many lie near the ends of the signed and unsigned ranges.
func sample(r *rand.Rand, width int) (Set, int64) {
	number := func() int64 {
		return Const([]uint64{r.Uint64(), r.Uint64N(20) - 4, 1<<r.IntN(width) - r.Uint64N(3), -(1 << r.IntN(width)), r.Uint64N(64) * 4}[r.IntN(5)], width).Low
	}
	n := number()
	s := One(n)
	for range r.IntN(4) {
		s = s.Join(One(number()), width)
	}
	return s, n
}

// reference computes with big numbers.
func reference(op ir.Op, a, b int64, width int) int64 {
	x, y, z := new(big.Int).SetUint64(One(a).Bits(width)), new(big.Int).SetUint64(One(b).Bits(width)), new(big.Int)
	count := uint(y.Uint64() % uint64(width))
	if op == ir.OpSDiv || op == ir.OpSRem || op == ir.OpAShr {
		x, y = big.NewInt(a), big.NewInt(b)
	}
	map[ir.Op]func(x, y *big.Int) *big.Int{
		ir.OpAdd: z.Add, ir.OpSub: z.Sub, ir.OpMul: z.Mul, ir.OpUDiv: z.Quo, ir.OpSDiv: z.Quo, ir.OpURem: z.Rem, ir.OpSRem: z.Rem,
		ir.OpAnd: z.And, ir.OpOr: z.Or, ir.OpXor: z.Xor,
		ir.OpShl:  func(x, _ *big.Int) *big.Int { return z.Lsh(x, count) },
		ir.OpLShr: func(x, _ *big.Int) *big.Int { return z.Rsh(x, count) },
		ir.OpAShr: func(x, _ *big.Int) *big.Int { return z.Rsh(x, count) },
	}[op](x, y)
	return Const(z.And(z, new(big.Int).SetUint64(^uint64(0))).Uint64(), width).Low
}

// Whatever an operation gives for two numbers is in what it gives for their sets.
func TestNoResultIsLost(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		width := []int{1, 3, 8, 16, 32, 33, 62, 63, 64}[r.IntN(9)]
		x, a := sample(r, width)
		y, b := sample(r, width)
		check := func(what any, s Set, n int64, width int) {
			if all := All(width); !s.Has(n, width) || s.Low < all.Low || s.Low > all.High {
				t.Fatalf("%v of %d in %v and %d in %v, to %d bits: %v lacks %d", what, a, x, b, y, width, s, n)
			}
		}
		for _, n := range []int64{a, b} {
			check("join", x.Join(y, width), n, width)
			check("widen", x.Widen(y, width, []int64{5, 64, -3}), n, width)
		}
		for op := ir.OpAdd; op <= ir.OpXor; op++ {
			if !op.IsDivision() || b != 0 {
				check(op, Binary(op, x, y, width), reference(op, a, b, width), width)
			}
		}
		ua, ub := One(a).Bits(width), One(b).Bits(width)
		for i, holds := range []bool{a == b, a != b, ua > ub, ua >= ub, ua < ub, ua <= ub, a > b, a >= b, a < b, a <= b} {
			if pred := ir.EQ + ir.Pred(i); holds {
				left, right := Assume(pred, x, y, width)
				check(pred, left, a, width)
				check(pred, right, b, width)
				check(pred, Compare(pred, x, y, width), -1, 1)
			}
		}
		if width < Widest {
			check("zext", Cast(ir.OpZExt, x, width, Widest), int64(ua), Widest)
			check("sext", Cast(ir.OpSExt, x, width, Widest), a, Widest)
		}
		check("trunc", Cast(ir.OpTrunc, x, width, (width+1)/2), a, (width+1)/2)
	}
}

func TestCountersStayTight(t *testing.T) {
	fill, _ := Assume(ir.NE, Binary(ir.OpAdd, Range(0, 63), One(1), 32), One(64), 32)
	for _, c := range []struct{ got, want Set }{
		{fill, Range(1, 63)},
		{Binary(ir.OpAnd, All(32), One(63), 32), Range(0, 63)},
		{Binary(ir.OpOr, Binary(ir.OpShl, Range(0, 7), One(2), 32), One(1), 32), strided(1, 29, 4)},
		{strided(0, 8, 4).Widen(One(12), 32, []int64{128}), strided(0, 124, 4)},
	} {
		if c.got != c.want {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}
