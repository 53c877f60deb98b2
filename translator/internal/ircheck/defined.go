package ircheck

import (
	"errors"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// checkDefined refuses whatever could be poison or undefined. before is what precedes v in its block.
func (f *function) checkDefined(v *ir.Value, before []*ir.Value) error {
	switch {
	case v.Flags&^(ir.Volatile|ir.Tail) != 0:
		return errors.New("a flag makes a promise")
	case slices.ContainsFunc(v.Meta, func(a ir.Attachment) bool { return a.Kind != "prof" }):
		return errors.New("metadata makes a promise")
	case slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !isDefined(a) && f.registerOf(v) == "" }):
		return errors.New("an operand may be undefined")
	}
	last := len(v.Args) - 1
	ok := true
	switch {
	case v.Op.IsShift():
		ok = isBelow(v.Args[1], uint64(v.Type.Scalar().Bits))
	case v.Op.IsDivision():
		ok = f.canDivide(v)
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		ok = isBelow(v.Args[last], v.Args[0].Type.Len)
	case v.Op == ir.OpShuffle:
		ok = isBelow(v.Args[last], 2*v.Args[0].Type.Len)
	case v.Op == ir.OpAlloca:
		ok = v.Block == v.Block.Func.Blocks[0] && v.Elem == f.ranges.word && v.Args[0].Op == ir.OpConst && v.Args[0].Int == 1 &&
			v.Align() <= v.Elem.Size() // aligning the stack could step over its guard
	case v.Op == ir.OpUnreachable:
		ok = len(before) > 0 && f.isTrap(before[len(before)-1])
	case slices.Contains(forbidden, v.Op):
		ok = false
	}
	if !ok {
		return errors.New("it may be undefined")
	}
	return nil
}

var forbidden = []ir.Op{
	ir.OpFRem, ir.OpFPToSI, ir.OpFPToUI, ir.OpAddrSpaceCast, ir.OpVAArg, ir.OpLandingPad, ir.OpIndirectBr, ir.OpInvoke, ir.OpResume,
}

func isDefined(v *ir.Value) bool {
	switch v.Op {
	case ir.OpConst, ir.OpZero, ir.OpData, ir.OpGlobal, ir.OpAsm:
		return true
	case ir.OpAggregate:
		return !slices.ContainsFunc(v.Args, func(lane *ir.Value) bool { return lane.Op != ir.OpConst })
	}
	return v.IsLocal() || v.Flags == ir.ConstantExpr && isThreadWord(v)
}

// everyLane reports whether v is a constant integer or vector whose lanes all pass a test.
func everyLane(v *ir.Value, test func(lane *ir.Value) bool) bool {
	if v.Type.Kind != ir.VectorKind {
		return v.Op == ir.OpConst && test(v)
	}
	for i := range v.Type.Len {
		if lane := v.Member(i); lane == nil || !everyLane(lane, test) {
			return false
		}
	}
	return true
}

// isBelow shows that v, taken as unsigned, is less than limit.
func isBelow(v *ir.Value, limit uint64) bool {
	switch v.Op {
	case ir.OpAnd:
		return v.Args[1].IsConstant() && isBelow(v.Args[1], limit)
	case ir.OpURem:
		return v.Args[1].IsConstant() && isBelow(v.Args[1], limit+1)
	case ir.OpZExt:
		return isBelow(v.Args[0], limit)
	}
	return everyLane(v, func(lane *ir.Value) bool { return lane.Big().IsUint64() && lane.Int < limit })
}

func (f *function) canDivide(v *ir.Value) bool {
	divisor, signed := v.Args[1], v.Op == ir.OpSDiv || v.Op == ir.OpSRem
	if v.Type.Scalar().Bits > 64 { // LLVM would call a function that is not there
		return false
	}
	if everyLane(divisor, func(lane *ir.Value) bool { return lane.Int != 0 && (!signed || lane.Signed() != -1) }) {
		return true
	}
	test := f.guard(v.Block)
	if !signed {
		zero, ok := compares(test, ir.EQ, divisor)
		return ok && zero == 0
	}
	if test == nil { // it must be "divisor + 1 <= 1", which holds for just 0 and -1
		return false
	}
	sum := test.Args[0]
	one, ok := compares(test, ir.ULE, sum)
	return ok && one == 1 && sum.Op == ir.OpAdd && sum.Args[0] == divisor && sum.Args[1].Op == ir.OpConst && sum.Args[1].Int == 1
}
