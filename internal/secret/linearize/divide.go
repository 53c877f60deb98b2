package linearize

import (
	"fmt"
	"math/big"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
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
	high := multiplyHigh(e.Builder, n, ir.ConstBig(n.Type, multiplier))
	half := e.BinaryConst(ir.OpLShr, e.Binary(ir.OpSub, n, high), 1)
	return e.BinaryConst(ir.OpLShr, e.Binary(ir.OpAdd, half, high), int64(log-1))
}

func multiplyHigh(b *ir.Builder, n, m *ir.Value) *ir.Value {
	high := func(v *ir.Value) *ir.Value { return b.BinaryConst(ir.OpLShr, v, 32) }
	low := func(v *ir.Value) *ir.Value { return b.BinaryConst(ir.OpAnd, v, 1<<32-1) }
	times := func(x, y *ir.Value) *ir.Value { return b.Binary(ir.OpMul, x, y) }
	if n.Type == ir.I32 {
		return b.Cast(ir.OpTrunc, high(times(b.Cast(ir.OpZExt, n, ir.I64), b.Cast(ir.OpZExt, m, ir.I64))), ir.I32)
	}
	middle := b.Binary(ir.OpAdd, times(high(n), low(m)), high(times(low(n), low(m))))
	carry := high(b.Binary(ir.OpAdd, times(low(n), high(m)), low(middle)))
	return b.Binary(ir.OpAdd, b.Binary(ir.OpAdd, times(high(n), high(m)), high(middle)), carry)
}

// planDivision repairs a division by a variable. If that is public, the division is of a constant, for its reciprocal.
// If not, it is long division, a bit at a time.
func (r *repairer) planDivision(l taint.Leak) {
	v, word := l.At, ir.I32
	if v.Type.Bits > 32 {
		word = ir.I64
	}
	signed, isPublic, rounds := v.Op == ir.OpSDiv || v.Op == ir.OpSRem, r.isPublic(v.Args[1], v.Block), v.Type.Bits
	if known := r.active.Of(v.Args[0], v.Block); known.Low >= 0 && known.High < 1<<min(rounds-1, 39) {
		rounds = max(bits.Len64(uint64(known.High)), 1)
	}
	if isPublic {
		r.charge(l, "a secret is divided by multiplying, with %d-bit words", word.Bits)
	} else {
		r.charge(l, "a division by a secret takes %d rounds", rounds)
	}
	r.replace(v, l.Why, func(e *emitter) *ir.Value {
		withSign := func(v, sign *ir.Value) *ir.Value { return e.Binary(ir.OpSub, e.Binary(ir.OpXor, v, sign), sign) }
		apart := func(v *ir.Value) (magnitude, sign *ir.Value) {
			if !signed {
				return e.Cast(ir.OpZExt, v, word), ir.Zero(word)
			}
			v = e.Cast(ir.OpSExt, v, word)
			sign = e.BinaryConst(ir.OpAShr, v, int64(word.Bits-1))
			return withSign(v, sign), sign
		}
		var d, dSign, reciprocal *ir.Value
		if isPublic {
			d, dSign = apart(v.Args[1])
			reciprocal = e.Binary(ir.OpUDiv, ir.Const(word, -1), d)
		}
		return e.secretly(func() (quotient *ir.Value) {
			n, nSign := apart(v.Args[0])
			if isPublic { // the estimate is right, or too small by one
				quotient = multiplyHigh(e.Builder, n, reciprocal)
				isShort := e.Compare(ir.UGE, e.Binary(ir.OpSub, n, e.Binary(ir.OpMul, quotient, d)), d)
				quotient = e.Binary(ir.OpAdd, quotient, e.Cast(ir.OpZExt, isShort, word))
			} else {
				d, dSign = apart(v.Args[1])
				e.trapIf(e.Compare(ir.EQ, d, ir.Zero(word)), abi.TrapDivideByZero)
				long := e.helper(fmt.Sprint("divide.", word), word, map[*ir.Type]string{ir.I32: "ssp", ir.I64: "SSp"}[word], divideLong)
				quotient = e.Call(long, e.BinaryConst(ir.OpShl, n, int64(word.Bits-rounds)), d, ir.Const32(int64(rounds)))
			}
			quotient = e.Cast(ir.OpTrunc, withSign(quotient, e.Binary(ir.OpXor, nSign, dSign)), v.Type)
			if v.Op == ir.OpUDiv || v.Op == ir.OpSDiv {
				return quotient
			}
			return e.Binary(ir.OpSub, v.Args[0], e.Binary(ir.OpMul, quotient, v.Args[1]))
		})
	})
}

// divideLong moves the dividend's bits into the remainder from the top, and the quotient's bits into their place.
func divideLong(e *emitter, params []*ir.Value) {
	n, d, word := params[0], params[1], params[0].Type
	e.Return(e.repeat([]*ir.Value{ir.Const32(1), n, ir.Zero(word)}, e.atMost(params[2]), func(now []*ir.Value) []*ir.Value {
		next := []*ir.Value{e.plus(now[0], 1), nil, nil}
		next[2] = e.secretly(func() *ir.Value {
			rest := e.Binary(ir.OpOr, e.BinaryConst(ir.OpShl, now[2], 1), e.BinaryConst(ir.OpLShr, now[1], int64(word.Bits-1)))
			fits := e.Compare(ir.UGE, rest, d)
			next[1] = e.Binary(ir.OpOr, e.BinaryConst(ir.OpShl, now[1], 1), e.Cast(ir.OpZExt, fits, word))
			return e.Select(fits, e.Binary(ir.OpSub, rest, d), rest)
		})
		return next
	})[1])
}
