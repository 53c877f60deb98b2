package legalize

// The portable machine has no 16-bit floating point. A half becomes the i16 of its bits, and an operation on halves
// one on floats whose result is rounded. A float has over twice the digits, so + - * / and sqrt round as if once.
// The conversions have no branches, and serve vectors too.

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	halfSign, halfInfinity, halfQuiet = 0x8000, 0x7c00, 0x200
	halfFraction, halfBias            = 10, 15
)

var halfSuffix = regexp.MustCompile(`(\.(?:v\d+)?)f16\b`)

func isHalf(t *ir.Type) bool { return t.Scalar().Kind == ir.FloatKind && t.Scalar().Bits == 16 }

// halfBits maps each type to the same with i16 for half.
type halfBits map[*ir.Type]*ir.Type

func lowerHalves(p *program) {
	bits := halfBits{}
	for _, f := range p.Functions() {
		if contains(f, bits.touches) {
			rewriteFunction(f, func(v *ir.Value) bool { return computes(v) && bits.touches(v) }, p.computeOnFloats)
			bits.retype(f)
		}
		for _, param := range f.Params {
			param.Type = bits.of(param.Type)
		}
	}
	for _, f := range p.Functions() {
		f.Type = bits.of(f.Type)
	}
}

func (h halfBits) of(t *ir.Type) *ir.Type {
	switch {
	case t.Kind == ir.FloatKind && t.Bits == 16:
		return ir.I16
	case t.Elem == nil && t.Fields == nil:
		return t
	case h[t] != nil:
		return h[t]
	}
	changed := ir.Type{Kind: t.Kind, Packed: t.Packed, Variadic: t.Variadic, Len: t.Len}
	if t.Elem != nil {
		changed.Elem = h.of(t.Elem)
	}
	for _, field := range t.Fields {
		changed.Fields = append(changed.Fields, h.of(field))
	}
	if h[t] = t; changed.Elem != t.Elem || !slices.Equal(changed.Fields, t.Fields) {
		h[t] = ir.Intern(changed)
	}
	return h[t]
}

func (h halfBits) touches(v *ir.Value) bool {
	return h.of(v.Type) != v.Type || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return h.of(a.Type) != a.Type })
}

// retype changes the types of a function in which halves are only moved.
func (h halfBits) retype(f *ir.Global) {
	for v := range f.Instructions() {
		if v.Type = h.of(v.Type); v.Op.IsCall() {
			v.Elem = h.of(v.Elem)
		}
		for i, a := range v.Args {
			if !a.IsLocal() {
				v.Args[i] = h.constant(a)
			}
		}
	}
}

func (h halfBits) constant(c *ir.Value) *ir.Value {
	if h.of(c.Type) == c.Type {
		return c
	}
	changed := *c
	changed.Type, changed.Args = h.of(c.Type), nil
	for _, member := range c.Args {
		changed.Args = append(changed.Args, h.constant(member))
	}
	return &changed
}

// computes reports whether an instruction takes floating-point values as numbers, and not just as bits.
func computes(v *ir.Value) bool {
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFRem, ir.OpFNeg, ir.OpFCmp,
		ir.OpFPExt, ir.OpFPTrunc, ir.OpFPToSI, ir.OpFPToUI, ir.OpSIToFP, ir.OpUIToFP:
		return true
	}
	name := calledIntrinsic(v)
	return name != "" && !strings.HasPrefix(name, "masked.")
}

func (p *program) computeOnFloats(b *ir.Builder, v *ir.Value) *ir.Value {
	args := slices.Clone(v.Args)
	for i, a := range args {
		if isHalf(a.Type) {
			args[i] = extendHalf(b, a)
		}
	}
	switch {
	case v.Op == ir.OpFPExt:
		return b.Cast(ir.OpFPExt, args[0], v.Type)
	case v.Op == ir.OpFPTrunc:
		return roundToHalf(b, args[0], v.Type)
	case calledIntrinsic(v) == "is.fpclass": // this makes a subnormal half a subnormal float, and leaves a signaling NaN alone
		scaled := b.Binary(ir.OpFMul, args[1], ir.ConstFloat(args[1].Type, 0x1p-112))
		args[1] = b.Select(b.Compare(ir.FUNO, args[1], args[1]), args[1], scaled)
	}
	if v.Op == ir.OpCall {
		return roundResult(b, p.callBuiltin(b, halfSuffix.ReplaceAllString(v.CalleeName(), "${1}f32"), floatsFor(v.Type), args[1:]...), v.Type)
	}
	wide := *v
	wide.Type, wide.Args, wide.Extra = floatsFor(v.Type), args, nil
	return roundResult(b, b.Emit(&wide), v.Type)
}

// floatsFor is the type of a result with float for half. Only an intrinsic's is a struct.
func floatsFor(t *ir.Type) *ir.Type {
	switch {
	case isHalf(t):
		return t.WithScalar(ir.F32)
	case t.Kind == ir.StructKind && len(t.Fields) == 2:
		return ir.Struct(floatsFor(t.Fields[0]), floatsFor(t.Fields[1]))
	}
	return t
}

func roundResult(b *ir.Builder, v *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case v.Type == to:
		return v
	case to.Kind == ir.StructKind:
		return pair(b, to, roundResult(b, b.ExtractValue(v, 0), to.Fields[0]), roundResult(b, b.ExtractValue(v, 1), to.Fields[1]))
	}
	return roundToHalf(b, v, to)
}

func extendHalf(b *ir.Builder, half *ir.Value) *ir.Value {
	const shift, rebias = 23 - halfFraction, (127 - halfBias) << 23
	word, float := half.Type.WithScalar(ir.I32), half.Type.WithScalar(ir.F32)
	bits := b.Cast(ir.OpZExt, floatBits(b, half), word)
	magnitude := b.BinaryConst(ir.OpAnd, bits, halfSign-1)
	below := func(bound int64) *ir.Value { return b.Compare(ir.ULT, magnitude, ir.Const(word, bound)) }

	subnormal := floatBits(b, b.Binary(ir.OpFMul, b.Cast(ir.OpSIToFP, magnitude, float), ir.ConstFloat(float, 0x1p-24)))
	exponent := b.Select(below(halfInfinity), ir.Const(word, rebias), ir.Const(word, 2*rebias))
	normal := b.Binary(ir.OpAdd, b.BinaryConst(ir.OpShl, magnitude, shift), exponent)
	sign := b.BinaryConst(ir.OpShl, b.BinaryConst(ir.OpAnd, bits, halfSign), 16)
	return b.Cast(ir.OpBitcast, b.Binary(ir.OpOr, sign, b.Select(below(1<<halfFraction), subnormal, normal)), float)
}

// roundToHalf rounds a float or a double to nearest, with ties to even.
func roundToHalf(b *ir.Builder, x *ir.Value, to *ir.Type) *ir.Value {
	width, fraction, bias := int64(32), int64(23), int64(127)
	if x.Type.Scalar() == ir.F64 {
		width, fraction, bias = 64, 52, 1023
	}
	bits, dropped := floatBits(b, x), fraction-halfFraction
	magnitude := b.BinaryConst(ir.OpAnd, bits, math.MaxInt64>>(64-width))
	below := func(bound int64) *ir.Value { return b.Compare(ir.ULT, magnitude, ir.Const(bits.Type, bound)) }
	kept := b.BinaryConst(ir.OpLShr, magnitude, dropped)

	// Adding a number whose last place is 2^-24 has the hardware round to that.
	anchor := (bias + fraction - 24) << fraction
	sum := b.Binary(ir.OpFAdd, b.Cast(ir.OpBitcast, magnitude, x.Type), ir.ConstBits(x.Type, uint64(anchor)))
	subnormal := b.BinaryConst(ir.OpSub, floatBits(b, sum), anchor)
	nudged := b.BinaryConst(ir.OpAdd, b.Binary(ir.OpAdd, magnitude, b.BinaryConst(ir.OpAnd, kept, 1)), 1<<(dropped-1)-1-(bias-halfBias)<<fraction)
	result := b.Select(below((bias-halfBias+1)<<fraction), subnormal, b.BinaryConst(ir.OpLShr, nudged, dropped))
	result = b.Select(below((bias+halfBias+1)<<fraction), result, ir.Const(bits.Type, halfInfinity))
	nan := b.BinaryConst(ir.OpOr, b.BinaryConst(ir.OpAnd, kept, halfQuiet-1), halfInfinity|halfQuiet)
	result = b.Select(below((2*bias+1)<<fraction+1), result, nan)
	sign := b.BinaryConst(ir.OpAnd, b.BinaryConst(ir.OpLShr, bits, width-16), halfSign)
	return b.Cast(ir.OpBitcast, b.Cast(ir.OpTrunc, b.Binary(ir.OpOr, result, sign), to.WithScalar(ir.I16)), to)
}
