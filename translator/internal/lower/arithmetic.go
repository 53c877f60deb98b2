package lower

import (
	"math/big"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// compute translates an operation that touches no memory, giving a meaning to each case that LLVM leaves undefined.
func (f *function) compute(v *ir.Value, operand func(*ir.Value) *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpCall:
		return f.computeIntrinsic(v, operand)
	case ir.OpPtrToInt:
		return f.narrow(v.Args[0])
	case ir.OpIntToPtr:
		return f.widen(f.value(v.Args[0]))
	case ir.OpBitcast:
		return f.Cast(ir.OpBitcast, f.canonicalized(v.Args[0]), f.inRegister(v.Type))
	case ir.OpExtractValue:
		member := f.ExtractValue(f.value(v.Args[0]), v.Extra.Words[0])
		if v.Type == ir.Ptr {
			return f.widen(member)
		}
		return member
	case ir.OpICmp:
		if v.Args[0].Type == ir.Ptr {
			return f.copyOp(v, v.Type, f.each(v.Args, f.narrow)...)
		}
	}

	args := f.each(v.Args, operand)
	switch last := len(args) - 1; {
	case v.Op.IsShift():
		args[1] = f.modulo(args[1], uint64(v.Type.Scalar().Bits))
	case v.Op.IsDivision():
		return f.divide(v.Op, args[0], args[1])
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		args[last] = f.laneIndex(args[last], args[0].Type.Len)
	case v.Op == ir.OpFPToSI, v.Op == ir.OpFPToUI, v.Op == ir.OpUIToFP:
		return f.convert(v.Op, args[0], v.Type)
	}
	return f.copyOp(v, f.inRegister(v.Type), args...)
}

// modulo is n, taken as unsigned, modulo a limit that its type can hold (or 1).
func (f *function) modulo(n *ir.Value, limit uint64) *ir.Value {
	switch {
	case n.Op == ir.OpConst:
		return ir.ConstBig(n.Type, new(big.Int).Mod(n.Big(), new(big.Int).SetUint64(limit)))
	case n.IsConstant():
		lanes := make([]*ir.Value, n.Type.Len)
		for i := range lanes {
			lanes[i] = f.modulo(n.Member(uint64(i)), limit)
		}
		return ir.Aggregate(n.Type, lanes...)
	case bits.OnesCount64(limit) == 1:
		return f.BinaryConst(ir.OpAnd, n, int64(limit-1))
	case n.Type.Scalar().Bits > 64: // no ISA divides so wide a number, so reduce it by pieces
		sum, weight := ir.Zero(ir.I64), uint64(1)
		for low := 0; low < n.Type.Bits; low += 32 {
			piece := f.Cast(ir.OpZExt, f.Cast(ir.OpTrunc, f.BinaryConst(ir.OpLShr, n, int64(low)), ir.I32), ir.I64)
			sum, weight = f.Binary(ir.OpAdd, sum, f.BinaryConst(ir.OpMul, piece, int64(weight))), weight<<32%limit
		}
		return f.Cast(ir.OpZExt, f.modulo(sum, limit), n.Type)
	}
	return f.BinaryConst(ir.OpURem, n, int64(limit))
}

// funnelShift is fshl or fshr on more than 64 bits, where LLVM might need a division that no ISA has.
func (f *function) funnelShift(left bool, high, low, count *ir.Value) *ir.Value {
	width := uint64(high.Type.Bits)
	toward, away := ir.OpShl, ir.OpLShr
	if !left {
		high, low, toward, away = low, high, away, toward
	}
	count = f.modulo(count, width)
	rest := f.Binary(ir.OpSub, ir.ConstBits(high.Type, width-1), count)
	return f.Binary(ir.OpOr, f.Binary(toward, high, count), f.Binary(away, f.BinaryConst(away, low, 1), rest))
}

func (f *function) laneIndex(index *ir.Value, lanes uint64) *ir.Value {
	if index.Op == ir.OpConst {
		return ir.Const32(new(big.Int).Mod(index.Big(), new(big.Int).SetUint64(lanes)).Int64())
	}
	if index.Type.Bits < 32 {
		index = f.Cast(ir.OpZExt, index, ir.I32)
	}
	return f.modulo(index, lanes)
}

// divide traps on zero, and wraps where the quotient does not fit.
func (f *function) divide(op ir.Op, x, y *ir.Value) *ir.Value {
	signed := op == ir.OpSDiv || op == ir.OpSRem
	if alwaysDivides(y, signed) {
		return f.Binary(op, x, y)
	}
	if x.Type.Kind == ir.VectorKind {
		result := ir.Zero(x.Type)
		for lane := range x.Type.Len {
			result = f.InsertElement(result, f.divide(op, f.ExtractElement(x, lane), f.ExtractElement(y, lane)), lane)
		}
		return result
	}
	trapOnZero := func() { f.trapIf(f.Compare(ir.EQ, y, ir.Zero(y.Type)), abi.TrapDivideByZero) }
	if !signed {
		trapOnZero()
		return f.Binary(op, x, y)
	}
	isZeroOrMinusOne := f.Compare(ir.ULE, f.BinaryConst(ir.OpAdd, y, 1), ir.Const(y.Type, 1))
	return f.choose(isZeroOrMinusOne, func() *ir.Value {
		trapOnZero()
		if op == ir.OpSRem {
			return ir.Zero(x.Type)
		}
		return f.Binary(ir.OpSub, ir.Zero(x.Type), x)
	}, func() *ir.Value { return f.Binary(op, x, y) })
}

func alwaysDivides(y *ir.Value, signed bool) bool {
	if y.Type.Kind != ir.VectorKind || !y.IsConstant() {
		return y.Op == ir.OpConst && y.Int != 0 && (!signed || y.Signed() != -1)
	}
	for lane := range y.Type.Len {
		if !alwaysDivides(y.Member(lane), signed) {
			return false
		}
	}
	return true
}
