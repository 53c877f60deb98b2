package linearize

import (
	"math/big"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// divide multiplies by the reciprocal of a constant that is not zero.
func (e expander) divide(op ir.Op, x, divisor *ir.Value) *ir.Value {
	signed, word := op == ir.OpSDiv || op == ir.OpSRem, ir.I32
	if x.Type.Bits > 32 {
		word = ir.I64
	}
	var quotient *ir.Value
	if signed { // divide the magnitudes, and put the sign back
		n, d := e.Cast(ir.OpSExt, x, word), divisor.Signed()
		sign := e.BinaryConst(ir.OpAShr, n, int64(word.Bits-1))
		applySign := func(v *ir.Value) *ir.Value { return e.Binary(ir.OpSub, e.Binary(ir.OpXor, v, sign), sign) }
		if d > 0 {
			quotient = applySign(e.quotient(applySign(n), uint64(d)))
		} else {
			quotient = e.Binary(ir.OpSub, ir.Zero(word), applySign(e.quotient(applySign(n), -uint64(d))))
		}
	} else {
		quotient = e.quotient(e.Cast(ir.OpZExt, x, word), divisor.Int)
	}
	if quotient = e.Cast(ir.OpTrunc, quotient, x.Type); op == ir.OpUDiv || op == ir.OpSDiv {
		return quotient
	}
	return e.Binary(ir.OpSub, x, e.Binary(ir.OpMul, quotient, divisor))
}

// quotient is the unsigned n / d, by the round-up method of Granlund and Montgomery.
func (e expander) quotient(n *ir.Value, d uint64) *ir.Value {
	log := bits.Len64(d - 1)
	if d&(d-1) == 0 {
		return e.BinaryConst(ir.OpLShr, n, int64(log))
	}
	// The multiplier has one bit more than a word. Its top bit is left out here, and added back as n.
	multiplier := new(big.Int).Lsh(big.NewInt(1), uint(n.Type.Bits+log))
	multiplier.Div(multiplier, new(big.Int).SetUint64(d)).Add(multiplier, big.NewInt(1))
	high := e.multiplyHigh(n, ir.ConstBig(n.Type, multiplier).Int)
	half := e.BinaryConst(ir.OpLShr, e.Binary(ir.OpSub, n, high), 1)
	return e.BinaryConst(ir.OpLShr, e.Binary(ir.OpAdd, half, high), int64(log-1))
}

func (e expander) multiplyHigh(n *ir.Value, m uint64) *ir.Value {
	high := func(v *ir.Value) *ir.Value { return e.BinaryConst(ir.OpLShr, v, 32) }
	low := func(v *ir.Value) *ir.Value { return e.BinaryConst(ir.OpAnd, v, 1<<32-1) }
	times := func(v *ir.Value, by uint64) *ir.Value { return e.BinaryConst(ir.OpMul, v, int64(by)) }
	if n.Type == ir.I32 {
		return e.Cast(ir.OpTrunc, high(times(e.Cast(ir.OpZExt, n, ir.I64), m)), ir.I32)
	}
	middle := e.Binary(ir.OpAdd, times(high(n), m&(1<<32-1)), high(times(low(n), m&(1<<32-1))))
	carry := high(e.Binary(ir.OpAdd, times(low(n), m>>32), low(middle)))
	return e.Binary(ir.OpAdd, e.Binary(ir.OpAdd, times(high(n), m>>32), high(middle)), carry)
}
