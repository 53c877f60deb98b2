package ranges

import (
	"math/rand/v2"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
)

func (r Range) holds(n int64, t *ir.Type) bool {
	return r == Any || (uint64(n)-uint64(r.Low))&(1<<t.Bits-1) <= uint64(r.Span())
}

// randomRange also gives one of its members. Its ends are often near where a type wraps.
func randomRange(random *rand.Rand) (Range, int64) {
	low := []int64{0, 1 << 7, 1 << 8, -1 << 7, 1 << 31, 1 << 32}[random.IntN(6)] + random.Int64N(40) - 20
	span := []int64{0, 0, 7, 300, 1 << 31}[random.IntN(5)]
	return Range{low, low + span}, low + random.Int64N(span+1)
}

func evaluate(op ir.Op, t *ir.Type, x, y int64) int64 {
	a, b := ir.Const(t, x), ir.Const(t, y)
	count := b.Int % uint64(t.Bits)
	if op.IsDivision() && b.Int == 0 {
		return 0
	}
	return map[ir.Op]func() int64{
		ir.OpAdd: func() int64 { return x + y }, ir.OpSub: func() int64 { return x - y }, ir.OpMul: func() int64 { return x * y },
		ir.OpUDiv: func() int64 { return int64(a.Int / b.Int) }, ir.OpSDiv: func() int64 { return a.Signed() / b.Signed() },
		ir.OpURem: func() int64 { return int64(a.Int % b.Int) }, ir.OpSRem: func() int64 { return a.Signed() % b.Signed() },
		ir.OpShl: func() int64 { return x << count }, ir.OpLShr: func() int64 { return int64(a.Int >> count) },
		ir.OpAShr: func() int64 { return a.Signed() >> count },
		ir.OpAnd:  func() int64 { return x & y }, ir.OpOr: func() int64 { return x | y }, ir.OpXor: func() int64 { return x ^ y },
	}[op]()
}

func TestRangesHoldTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		kind := []*ir.Type{ir.I8, ir.I32, ir.I64}[random.IntN(3)]
		xs, x := randomRange(random)
		ys, y := randomRange(random)
		op := ir.OpAdd + ir.Op(random.IntN(int(ir.OpXor-ir.OpAdd)+1))
		if got, want := arithmetic(op, kind, xs, ys), evaluate(op, kind, x, y); !got.holds(want, kind) {
			t.Fatalf("%v %v of %v and %v gives %v, but of %d and %d it gives %d", op, kind, xs, ys, got, x, y, want)
		}

		a, b := ir.Const(kind, x), ir.Const(kind, y)
		for pred, isTrue := range map[ir.Pred]bool{ir.EQ: a.Int == b.Int, ir.ULT: a.Int < b.Int, ir.SGE: a.Signed() >= b.Signed()} {
			fact := relationOf(&ir.Value{Pred: pred, Args: []*ir.Value{a, b}}, isTrue)
			if !fact.narrow(a, xs, ys).holds(x, kind) || !fact.narrow(b, ys, xs).holds(y, kind) {
				t.Fatalf("comparison %d of %v is %v for %d in %v and %d in %v, and loses one", pred, kind, isTrue, x, xs, y, ys)
			}
		}
	}
}

func TestRounds(t *testing.T) {
	for _, c := range []struct {
		start, next, test string
		rounds            int64
	}{
		{"0", "add i32 %i, 1", "ult i32 %next, %byte", 255},
		{"0", "add i32 %i, 4", "sle i32 %next, %byte", 64},
		{"%byte", "add i32 %i, -1", "sgt i32 %next, -1", 256},
		{"%byte", "add i32 %i, 1", "ne i32 %next, 256", 256},
		{"%any", "lshr i32 %i, 4", "ne i32 %next, 0", 8},
		{"%byte", "udiv i32 %i, 10", "ugt i32 %i, 9", 4},
		{"%byte", "add i32 %i, -1", "ult i32 %next, 1000", 0},
		{"%byte", "mul i32 %i, 3", "ne i32 %next, 1", 0},
	} {
		m := irtest.Parse(t, `define void @f(i32 %any) {
			entry:
				%byte = and i32 %any, 255
				br label %loop
			loop:
				%i = phi i32 [ `+c.start+`, %entry ], [ %next, %loop ]
				%next = `+c.next+`
				%again = icmp `+c.test+`
				br i1 %again, label %loop, label %done
			done:
				ret void
			}`)
		f := New(m, nil)
		if got := f.Rounds(f.Flow(m.Find("f")).Loops[0]); got != c.rounds {
			t.Errorf("from %s by %s while %s: got %d rounds, want %d", c.start, c.next, c.test, got, c.rounds)
		}
	}
}
