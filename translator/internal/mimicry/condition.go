package mimicry

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// condition is met if a bit has an outcome.
type condition struct {
	bit     *ir.Value
	outcome bool
}

// conditionOf looks through negations, so that both sides of a branch name the same bit.
func conditionOf(bit *ir.Value, outcome bool) condition {
	for {
		inner, flips := negated(bit)
		if inner == nil {
			return condition{bit, outcome}
		}
		bit, outcome = inner, outcome != flips
	}
}

// negated takes apart an exclusive or with a constant, or returns nil.
func negated(bit *ir.Value) (inner *ir.Value, flips bool) {
	if bit.Op == ir.OpXor {
		for i, a := range bit.Args {
			if a.Op == ir.OpConst {
				return bit.Args[1-i], a.Int == 1
			}
		}
	}
	return nil, false
}

// tests splits a conjunction into parts, for an activating branch each: once one has activated, the rest are ignored.
func (f *function) tests(c condition) []condition {
	const mostTests = 3
	if c.bit == nil {
		return nil
	}
	parts := f.side.remaining(c, deepestConjunction)
	if len(parts) > mostTests {
		parts = []condition{c}
	}
	for i := 0; i < len(parts) && len(parts) < mostTests; {
		if c := parts[i]; isConjunction(c) && f.onlyChooses(c.bit) {
			parts = slices.Replace(parts, i, i+1, c.part(0), c.part(1))
		} else {
			i++
		}
	}
	return parts
}

// costOfTesting is a guess, in instructions. A disjunction must first be computed.
func (f *function) costOfTesting(c condition) (n int) {
	for _, test := range f.tests(c) {
		if n++; (test.bit.Op == ir.OpAnd || test.bit.Op == ir.OpOr) && f.onlyChooses(test.bit) {
			n += 2
		}
	}
	return n
}

// onlyChooses reports whether a bit need not be in a register if regions test its parts.
func (f *function) onlyChooses(bit *ir.Value) bool {
	const mostVisits = 32
	work := []*ir.Value{bit}
	for i := 0; i < len(work); i++ {
		for _, user := range f.uses[work[i].ID] {
			switch inner, _ := negated(user); {
			case isChoice(user), user.CalleeName() == abi.BeginSide:
			case (inner != nil || user.Op == ir.OpAnd || user.Op == ir.OpOr) && len(work) < mostVisits:
				work = append(work, user)
			default:
				return false
			}
		}
	}
	return true
}

// branch is a comparison of two words, by the funct3 of the instruction that makes it.
type branch struct {
	funct3 int
	x, y   *ir.Value
}

// The lowest bit of funct3 negates a branch.
const beq, bne, blt, bge, bltu, bgeu = 0, 1, 4, 5, 6, 7

var branches = map[ir.Pred]struct {
	funct3  int
	swapped bool
}{
	ir.EQ: {beq, false}, ir.NE: {bne, false},
	ir.SLT: {blt, false}, ir.SGE: {bge, false}, ir.SGT: {blt, true}, ir.SLE: {bge, true},
	ir.ULT: {bltu, false}, ir.UGE: {bgeu, false}, ir.UGT: {bltu, true}, ir.ULE: {bgeu, true},
}

// unless is the branch that is taken unless c is met.
func (f *function) unless(c condition) branch {
	var taken branch
	if bit := c.bit; f.comparesInBranch(bit) {
		form, extend := branches[bit.Pred], ir.OpZExt
		if form.funct3 == blt || form.funct3 == bge {
			extend = ir.OpSExt
		}
		taken = branch{form.funct3, f.word(extend, bit.Args[0]), f.word(extend, bit.Args[1])}
		if bit.Pred == ir.SGT && taken.y.Op == ir.OpConst && taken.y.Signed() == -1 { // zero needs no register
			taken.funct3, taken.y = bge, ir.Const32(0)
		} else if form.swapped {
			taken.x, taken.y = taken.y, taken.x
		}
	} else {
		taken = branch{bne, f.word(ir.OpZExt, bit), ir.Const32(0)}
	}
	if c.outcome {
		taken.funct3 ^= 1
	}
	return taken
}

// comparesInBranch is false for a comparison with a constant whose result is in a register anyway.
func (f *function) comparesInBranch(bit *ir.Value) bool {
	if bit.Op != ir.OpICmp || bit.Args[0].Type.Kind != ir.IntKind || bit.Args[0].Type.Bits > 32 {
		return false
	}
	y := bit.Args[1]
	return y.Op != ir.OpConst || y.IsZero() || bit.Pred == ir.SGT && y.Signed() == -1 || f.onlyChooses(bit)
}

func (f *function) word(extend ir.Op, v *ir.Value) *ir.Value {
	switch {
	case v.Op != ir.OpConst:
		return f.Cast(extend, v, ir.I32)
	case extend == ir.OpSExt:
		return ir.Const32(v.Signed())
	}
	return ir.ConstBits(ir.I32, v.Int)
}
