package ranges

import (
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The bounds of loops that no plain test of a counter ends: a value loses its bits, a counter hides behind an xor, or the branches settle.

// divisorOf is the constant by which v divides its first operand, or 0.
func divisorOf(v *ir.Value) int64 {
	switch {
	case !v.Op.IsBinary() || v.Args[1].Op != ir.OpConst || v.Args[1].Int >= 1<<30:
	case v.Op == ir.OpUDiv, v.Op == ir.OpSDiv:
		return int64(v.Args[1].Int)
	case v.Op == ir.OpLShr, v.Op == ir.OpAShr:
		return 1 << min(v.Args[1].Int%uint64(v.Type.Bits), 30)
	}
	return 0
}

// shrinks is the number of rounds after which a phi of the header has lost all its bits, or 0.
func (l loop) shrinks(phi *ir.Value) (rounds int64) {
	if phi.Type.Kind != ir.IntKind {
		return 0
	}
	all := int64(phi.Type.Bits)
	size := all
	if first := l.first(phi).Unsigned(phi.Type); first != Any {
		size = max(int64(bits.Len64(uint64(first.High))), 1)
	}
	for _, latch := range l.Latches {
		next := l.bare(phi.Incoming(latch))
		switch {
		case !next.Op.IsBinary():
			return 0
		case next.Op == ir.OpURem && next.Args[1] == phi, next.Op == ir.OpSRem && next.Args[1] == phi:
			if before := next.Args[0]; !l.isCarried(before) || l.bare(before.Incoming(latch)) != phi {
				return 0
			}
			rounds = max(rounds, size*3/2+2) // Euclid's algorithm is slowest on Fibonacci numbers
		case next.Op == ir.OpAnd && (next.Args[0] == phi && isOneLess(next.Args[1], phi) || next.Args[1] == phi && isOneLess(next.Args[0], phi)):
			rounds = max(rounds, size)
		case next.Args[0] != phi:
			return 0
		case divisorOf(next) > 1:
			each := int64(bits.Len64(uint64(divisorOf(next))) - 1)
			rounds = max(rounds, (size+each-1)/each)
		case next.Op == ir.OpShl && next.Args[1].Op == ir.OpConst && next.Args[1].Int%uint64(all) > 0:
			each := int64(next.Args[1].Int % uint64(all))
			rounds = max(rounds, (all+each-1)/each)
		default:
			return 0
		}
	}
	return rounds
}

func isOneLess(v, than *ir.Value) bool {
	s := Split(v, func(v *ir.Value) bool { return v == than })
	return s.Constant == -1 && slices.Equal(s.Terms, []Term{{than, 1}})
}

// untilZero bounds a loop that goes on only while a shrinking value is above a constant.
func (l loop) untilZero(test relation) int64 {
	v, floor := l.bare(test.y), l.bare(test.x)
	if test.pred == ir.NE && v.IsZero() {
		v, floor = floor, v
	}
	switch {
	case floor.Op != ir.OpConst || test.pred == ir.EQ || test.pred == ir.NE && !floor.IsZero():
		return 0
	case test.pred != ir.NE && (floor.IsZero() && test.gap() == 0 || test.isSigned() && floor.Signed() < 0):
		return 0
	}
	for _, phi := range l.Header.Phis() {
		isNext := !slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return l.bare(phi.Incoming(latch)) != v })
		if n := l.shrinks(phi); n > 0 && isNext {
			return n
		} else if n > 0 && v == phi {
			return n + 1
		}
	}
	return 0
}

// untilXor bounds a loop that counts up until (counter ^ x) == constant, which the optimizer makes of counter == (x ^ constant).
func (l loop) untilXor(test relation) int64 {
	v, constant := test.x, test.y
	if v.Op == ir.OpConst {
		v, constant = constant, v
	}
	if test.pred != ir.NE || v.Op != ir.OpXor || constant.Op != ir.OpConst || constant.Int >= 1<<30 {
		return 0
	}
	counter, fixed := v.Args[0], v.Args[1]
	if l.varies(fixed) {
		counter, fixed = fixed, counter
	}
	sum := l.split(counter, func(v *ir.Value) bool { return !l.varies(v) })
	p, first, other := l.progression(sum), l.opening(sum), l.Of(fixed, l.Header).Unsigned(v.Type)
	if l.varies(fixed) || p.slope <= 0 || p.waves || first == Any || other == Any || other.High >= 1<<30 {
		return 0
	}
	last := int64(1)<<bits.Len64(uint64(other.High)|constant.Int) - 1
	return max(last-first.Low, 0)/p.slope + 1
}

// settledExits bounds a loop in which, after some rounds, no branch can go another way than before.
func (l loop) settledExits() int64 {
	writes := slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool {
		return l.Holds(l.flow.CycleOf[b.ID]) && slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
			return !v.Op.IsPure() && !v.Op.IsDebug() && !v.Op.IsTerminator() && intrinsic(v) == "" &&
				!abi.IsMark(v.CalleeName()) && !abi.IsAnnotationCall(v.CalleeName()) &&
				(v.Op != ir.OpLoad || v.Flags&ir.Volatile != 0 || v.Order != ir.NotAtomic)
		})
	})
	const never = -1
	settled := map[*ir.Value]int64{}
	var after func(v *ir.Value) int64 // the rounds after which v stays the same
	latest := func(values []*ir.Value) (n int64) {
		for _, v := range values {
			if after(v) == never {
				return never
			}
			n = max(n, after(v))
		}
		return n
	}
	after = func(v *ir.Value) int64 {
		if n, ok := settled[v]; ok || !l.varies(v) {
			return n
		}
		switch settled[v] = never; {
		case l.isCarried(v) && l.shrinks(v) > 0:
			settled[v] = l.shrinks(v)
		case l.isCarried(v) && len(l.Latches) == 1 && after(v.Incoming(l.Latches[0])) != never:
			settled[v] = after(v.Incoming(l.Latches[0])) + 1
		case l.isMarked(v):
			settled[v] = after(v.Args[1])
		case v.Op == ir.OpPhi:
		case v.Op.IsPure(), v.Op == ir.OpLoad && !writes, intrinsic(v) != "":
			settled[v] = latest(v.Args)
		}
		return settled[v]
	}
	var conditions []*ir.Value
	for _, b := range l.Blocks {
		if branch := b.Terminator(); cfg.IsBranch(branch) && slices.ContainsFunc(branch.Targets, func(to *ir.Block) bool { return l.flow.Ends(l.Loop, to) }) {
			if !l.Holds(l.flow.CycleOf[b.ID]) {
				continue
			} else if !l.flow.RunsEachRound(l.Loop, b) {
				return 0
			}
			conditions = append(conditions, branch.Args[0])
		}
	}
	if n := latest(conditions); n > 0 {
		return n + 1
	}
	return 0
}
