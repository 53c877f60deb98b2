package fold

import "github.com/rules-pnacl/pnacl/internal/ir"

// arithmetic computes x op y, or returns nil. An operand that is nil is unknown.
func arithmetic(op ir.Op, x, y *ir.Value) *ir.Value {
	if x == nil || y == nil {
		return absorb(op, x, y)
	}
	a, b := x.Int, y.Int
	signedDivision := op == ir.OpSDiv || op == ir.OpSRem
	if op.IsDivision() && b == 0 || signedDivision && y.Signed() == -1 || op.IsShift() && b >= uint64(x.Type.Bits) {
		return nil
	}
	var result uint64
	switch op {
	case ir.OpAdd:
		result = a + b
	case ir.OpSub:
		result = a - b
	case ir.OpMul:
		result = a * b
	case ir.OpUDiv:
		result = a / b
	case ir.OpURem:
		result = a % b
	case ir.OpSDiv:
		result = uint64(x.Signed() / y.Signed())
	case ir.OpSRem:
		result = uint64(x.Signed() % y.Signed())
	case ir.OpShl:
		result = a << b
	case ir.OpLShr:
		result = a >> b
	case ir.OpAShr:
		result = uint64(x.Signed() >> b)
	case ir.OpAnd:
		result = a & b
	case ir.OpOr:
		result = a | b
	case ir.OpXor:
		result = a ^ b
	default:
		return nil
	}
	return ir.ConstBits(x.Type, result)
}

// absorb folds what one operand decides alone, as in the && and || of a feature test.
func absorb(op ir.Op, x, y *ir.Value) *ir.Value {
	if x == nil {
		x = y
	}
	if x != nil && ((op == ir.OpAnd || op == ir.OpMul) && x.Int == 0 || op == ir.OpOr && x.Signed() == -1) {
		return x
	}
	return nil
}

func compare(pred ir.Pred, x, y *ir.Value) *ir.Value {
	if x == nil || y == nil {
		return nil
	}
	equal, less := x.Int == y.Int, x.Int < y.Int
	if pred >= ir.SGT {
		less = x.Signed() < y.Signed()
	}
	switch pred {
	case ir.EQ, ir.NE:
		return ir.Bool(equal == (pred == ir.EQ))
	case ir.ULT, ir.SLT:
		return ir.Bool(less)
	case ir.ULE, ir.SLE:
		return ir.Bool(less || equal)
	case ir.UGT, ir.SGT:
		return ir.Bool(!less && !equal)
	}
	return ir.Bool(!less)
}
