package linearize

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// splitter computes on numbers that are wider than a register, a word at a time. RISC-V has no flags and no
// conditional move. So llc branches wherever it orders two wide numbers, as it does to find a carry, and wherever
// it recognizes a choice.
type splitter struct {
	expander
	word   *ir.Type
	opaque *ir.Global
}

// split returns what stands for v, or v if it is fine.
func (s splitter) split(v *ir.Value) *ir.Value {
	operands := v.Args
	if v.Op == ir.OpCall {
		operands = v.CallArgs()
	}
	if len(operands) == 0 || operands[0].Type.Kind != ir.IntKind || !s.isWide(operands[0].Type) {
		return v
	}
	x, y := operands[0], operands[len(operands)-1]
	t := x.Type
	switch {
	case v.Op == ir.OpICmp && (v.Pred == ir.EQ || v.Pred == ir.NE):
		return s.Compare(v.Pred, s.fold(ir.OpOr, s.words(s.Binary(ir.OpXor, x, y))), ir.Zero(s.word))
	case v.Op == ir.OpAShr && y.Op == ir.OpConst && y.Int == uint64(t.Bits-1): // it may be the start of an absolute value
		return s.Cast(ir.OpSExt, s.Call(s.opaque, s.Cast(ir.OpTrunc, s.Binary(v.Op, x, y), ir.I32)), t)
	case v.Op.IsShift() && x.Op == ir.OpXor && y.Op == ir.OpConst && y.Int == 1: // it may be part of an average
		return s.Binary(ir.OpXor, s.Binary(v.Op, x, y), s.Cast(ir.OpZExt, s.Call(s.opaque, ir.Const32(0)), t))
	case strings.HasPrefix(v.CalleeName(), "llvm.ctpop."):
		counts := s.words(x)
		for i, w := range counts {
			counts[i] = s.intrinsic("ctpop", w)
		}
		return s.Cast(ir.OpZExt, s.fold(ir.OpAdd, counts), t)
	case t.Bits <= 2*s.word.Bits: // one carry needs no choice
	case v.Op == ir.OpAdd:
		return s.joined(s.add(s.words(x), s.words(y), 0), t)
	case v.Op == ir.OpSub:
		return s.joined(s.add(s.words(x), s.words(s.BinaryConst(ir.OpXor, y, -1)), 1), t)
	case v.Op == ir.OpMul:
		return s.joined(s.multiply(s.words(x), s.words(y)), t)
	}
	return v
}

// words has the lowest first.
func (s splitter) words(x *ir.Value) (all []*ir.Value) {
	for from := 0; from < x.Type.Bits; from += s.word.Bits {
		all = append(all, s.Cast(ir.OpTrunc, s.BinaryConst(ir.OpLShr, x, int64(from)), s.word))
	}
	return all
}

func (s splitter) joined(words []*ir.Value, t *ir.Type) *ir.Value {
	for i, w := range words {
		words[i] = s.BinaryConst(ir.OpShl, s.Cast(ir.OpZExt, w, t), int64(i*s.word.Bits))
	}
	return s.fold(ir.OpOr, words)
}

func (s splitter) fold(op ir.Op, values []*ir.Value) *ir.Value {
	all := values[0]
	for _, v := range values[1:] {
		all = s.Binary(op, all, v)
	}
	return all
}

func (s splitter) double(word *ir.Value) *ir.Value {
	return s.Cast(ir.OpZExt, word, ir.Int(2*s.word.Bits))
}

// column adds numbers of two words, whose sum fits in two.
func (s splitter) column(terms ...*ir.Value) (low, high *ir.Value) {
	halves := s.words(s.fold(ir.OpAdd, terms))
	return halves[0], halves[1]
}

func (s splitter) add(x, y []*ir.Value, carryIn int64) []*ir.Value {
	carry := ir.Const(s.word, carryIn)
	for i := range x {
		x[i], carry = s.column(s.double(x[i]), s.double(y[i]), s.double(carry))
	}
	return x
}

func (s splitter) multiply(x, y []*ir.Value) []*ir.Value {
	product := make([]*ir.Value, len(x))
	for i := range product {
		product[i] = ir.Zero(s.word)
	}
	for i := range x {
		carry := ir.Zero(s.word)
		for j := range y[:len(x)-i] {
			product[i+j], carry = s.column(s.Binary(ir.OpMul, s.double(x[i]), s.double(y[j])), s.double(product[i+j]), s.double(carry))
		}
	}
	return product
}
