package differential

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The types of the table: those that ISAs have, and some of each kind that LLVM must widen or split.
var (
	integerTypes = []*ir.Type{
		ir.I1, ir.I8, ir.I16, ir.I32, ir.Int(33), ir.I64, ir.I128, ir.Int(176),
		ir.Vector(4, ir.I1), ir.Vector(16, ir.I8), ir.Vector(8, ir.I16), ir.Vector(4, ir.I32), ir.Vector(2, ir.I64), ir.Vector(3, ir.I16), ir.Vector(3, ir.I64),
	}
	floatTypes = []*ir.Type{ir.F32, ir.F64, ir.Vector(4, ir.F32), ir.Vector(2, ir.F64), ir.Vector(3, ir.F32), ir.Vector(4, ir.F64)}
)

func integerEdges(bits int) (values []*big.Int) {
	pattern, _ := new(big.Int).SetString(strings.Repeat("9b1d4f27c60a85e3", 3), 16)
	top := power(bits - 1)
	values = []*big.Int{top, new(big.Int).Sub(top, one), new(big.Int).Add(top, one), power(bits / 2), pattern, new(big.Int).Rsh(pattern, uint(193-bits))}
	for _, n := range []int{0, 1, 2, 7, -1, -2, bits - 1, bits, bits + 1, 1<<24 + 1} {
		values = append(values, big.NewInt(int64(n)))
	}
	if bits == 64 { // halfway between two floats, or two doubles, but for the lowest bit
		values = append(values, big.NewInt(1<<62+1<<38+1), big.NewInt(-1<<63+1<<39+1), big.NewInt(-1<<63+1<<10+1))
	}
	for i, v := range values {
		values[i] = wrap(v, bits)
	}
	slices.SortFunc(values, (*big.Int).Cmp)
	return slices.CompactFunc(values, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
}

func floatEdges(bits int) (values []*big.Int) {
	for _, f := range []float64{
		0, 1, 0.1, 1.5, 3, 127.9, 128, 255.5, 256, 32768, 65535.9, 1<<31 - 0.5, 1 << 31, 1 << 32, 1 << 63, 1 << 64, 1 + 0x1p-24, 1 + 0x1p-52,
		math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32, math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64, math.Inf(1),
	} {
		values = append(values, fromFloat(f, bits), fromFloat(-f, bits))
	}
	signalling := new(big.Int).Add(fromFloat(math.Inf(1), bits), big.NewInt(5))
	return append(values, fromFloat(math.NaN(), bits), signalling, wrap(big.NewInt(-1), bits))
}

func edges(t *ir.Type) []*big.Int {
	if t.Scalar().Kind == ir.FloatKind {
		return floatEdges(t.Scalar().Bits)
	}
	return integerEdges(t.Scalar().Bits)
}

// tuples pairs each edge of the first operand with each of the second. A third operand takes its edges in turn.
func tuples(operands ...*ir.Type) (all [][]*big.Int) {
	first := edges(operands[0])
	if len(operands) == 1 {
		return slices.Collect(slices.Chunk(first, 1))
	}
	second, last := edges(operands[1]), edges(operands[len(operands)-1])
	for i, x := range first {
		for j, y := range second {
			all = append(all, []*big.Int{x, y, last[(i+j)%len(last)]}[:len(operands)])
		}
	}
	return all
}

// byLane makes an operation whose model works on one lane at a time.
func byLane(code string, result *ir.Type, model scalarModel, operands ...*ir.Type) operation {
	return operation{code: code, result: result, operands: operands, inputs: tuples(operands...), model: func(values []lanes) (out lanes) {
		for lane := range laneCount(result) {
			var x [3]*big.Int
			for k, v := range values {
				x[k] = v[lane%len(v)]
			}
			out = append(out, wrap(model(operands[0].Scalar().Bits, x[0], x[1], x[2]), result.Scalar().Bits))
		}
		return out
	}}
}

// withLiteral is o with its last operand a constant, which takes other paths through the translator and LLVM.
func (o operation) withLiteral(value *big.Int) operation {
	o.literals, o.inputs = 1, slices.Clone(o.inputs)
	for i, tuple := range o.inputs {
		o.inputs[i] = append(slices.Clone(tuple[:len(tuple)-1]), value)
	}
	return o
}

// withLiterals is o, and for the commonest types o with each of some constants.
func (o operation) withLiterals() []operation {
	all, t := []operation{o}, o.operands[len(o.operands)-1]
	var values []*big.Int
	switch t {
	case ir.I32, ir.I64, ir.Vector(8, ir.I16):
		bits := t.Scalar().Bits
		values = []*big.Int{wrap(big.NewInt(-1), bits), big.NewInt(int64(bits + 1))}
	case ir.F32, ir.F64:
		values = []*big.Int{fromFloat(math.Copysign(0, -1), t.Bits), fromFloat(-1, t.Bits), wrap(big.NewInt(-1), t.Bits)}
	}
	for _, value := range values {
		all = append(all, o.withLiteral(value))
	}
	return all
}

func operations() (table []operation) {
	for _, t := range integerTypes {
		table = slices.Concat(table, integerOperations(t), integerConversions(t))
	}
	for _, t := range floatTypes {
		table = slices.Concat(table, floatOperations(t), floatConversions(t))
	}
	for _, t := range slices.Concat(integerTypes, floatTypes) {
		choose := func(_ int, x, y, c *big.Int) *big.Int { return []*big.Int{y, x}[c.Bit(0)] }
		table = append(table, byLane(fmt.Sprintf("%%r = select %s $c, %[2]s $a, %[2]s $b", t.WithScalar(ir.I1), t), t, choose, t, t, t.WithScalar(ir.I1)))
		if t.Kind == ir.VectorKind {
			table = append(table, vectorOperations(t)...)
		}
	}
	return table
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func intrinsic(name string, t *ir.Type, m intrinsicModel) operation {
	var args []string
	for k := range m.operands {
		args = append(args, fmt.Sprintf("%s $%c", t, 'a'+k))
	}
	if name == "ctlz" || name == "cttz" || name == "abs" {
		args = append(args, "i1 false")
	}
	code := fmt.Sprintf("%%r = call %s @llvm.%s.%s(%s)", t, name, t.Suffix(), strings.Join(args, ", "))
	return byLane(code, t, m.model, slices.Repeat([]*ir.Type{t}, m.operands)...)
}

func integerOperations(t *ir.Type) (table []operation) {
	bits := t.Scalar().Bits
	for _, name := range sortedKeys(integerInstructions) {
		o := byLane(fmt.Sprintf("%%r = %s %s $a, $b", name, t), t, integerInstructions[name], t, t)
		if strings.HasSuffix(name, "div") || strings.HasSuffix(name, "rem") {
			if bits > 64 {
				continue
			}
			o.inputs = slices.DeleteFunc(o.inputs, func(tuple []*big.Int) bool { return tuple[1].Sign() == 0 }) // which traps
		}
		table = append(table, o.withLiterals()...)
	}
	for _, name := range sortedKeys(integerIntrinsics) {
		if name != "bswap" || bits%16 == 0 {
			table = append(table, intrinsic(name, t, integerIntrinsics[name]))
		}
	}
	for _, predicate := range strings.Fields("eq ne ugt uge ult ule sgt sge slt sle") {
		table = append(table, byLane(fmt.Sprintf("%%r = icmp %s %s $a, $b", predicate, t), t.WithScalar(ir.I1), compareIntegers(predicate), t, t))
	}
	if t.Kind == ir.VectorKind || bits > 64 {
		return table
	}
	for _, name := range strings.Fields("sadd uadd ssub usub smul umul") {
		code := fmt.Sprintf("%%pair = call {%[1]s, i1} @llvm.%[2]s.with.overflow.%[1]s(%[1]s $a, %[1]s $b)\n  %%r = extractvalue {%[1]s, i1} %%pair, ", t, name)
		table = append(table, byLane(code+"0", t, integerInstructions[name[1:]], t, t), byLane(code+"1", ir.I1, overflows(name), t, t))
	}
	return table
}

func conversion(name string, from, to *ir.Type) operation {
	to = from.WithScalar(to)
	return byLane(fmt.Sprintf("%%r = %s %s $a to %s", name, from, to), to, convert(name, to.Scalar().Bits), from)
}

func integerConversions(t *ir.Type) (table []operation) {
	for _, to := range []*ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.I128} {
		switch bits := t.Scalar().Bits; {
		case to == ir.I128 && t.Kind == ir.VectorKind:
		case to.Bits < bits:
			table = append(table, conversion("trunc", t, to))
		case to.Bits > bits:
			table = append(table, conversion("zext", t, to), conversion("sext", t, to))
		}
	}
	if t.Scalar().Bits <= 64 {
		table = append(table, conversion("sitofp", t, ir.F32), conversion("uitofp", t, ir.F32), conversion("sitofp", t, ir.F64), conversion("uitofp", t, ir.F64))
	}
	return table
}

func floatOperations(t *ir.Type) (table []operation) {
	for _, name := range sortedKeys(floatInstructions) {
		table = append(table, byLane(fmt.Sprintf("%%r = %s %s $a, $b", name, t), t, floatInstructions[name], t, t).withLiterals()...)
	}
	for _, name := range sortedKeys(floatIntrinsics) {
		table = append(table, intrinsic(name, t, floatIntrinsics[name]))
	}
	for mask, predicate := range strings.Fields("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true") {
		table = append(table, byLane(fmt.Sprintf("%%r = fcmp %s %s $a, $b", predicate, t), t.WithScalar(ir.I1), compareFloats(mask), t, t))
	}

	// A code generator is tempted to merge these pairs, or to lose track of a NaN between them.
	multiply, subtract, divide := floatInstructions["fmul"], floatInstructions["fsub"], floatInstructions["fdiv"]
	pair := func(first, second string, model func(bits int, x, y *big.Int) *big.Int) operation {
		code := strings.ReplaceAll("%x = "+first+"\n  %r = "+second, "T", t.String())
		return byLane(code, t, func(bits int, x, y, _ *big.Int) *big.Int { return model(bits, x, y) }, t, t)
	}
	return append(table,
		byLane(fmt.Sprintf("%%r = fneg %s $a", t), t, negate, t),
		pair("fmul T $a, $b", "fsub T %x, $a", func(n int, x, y *big.Int) *big.Int { return subtract(n, multiply(n, x, y, nil), x, nil) }),
		pair("fmul T $a, $b", "fneg T %x", func(n int, x, y *big.Int) *big.Int { return negate(n, multiply(n, x, y, nil), nil, nil) }),
		pair("fdiv T $a, $b", "call T @llvm.copysign."+t.Suffix()+"(T $a, T %x)", func(n int, x, y *big.Int) *big.Int {
			return floatIntrinsics["copysign"].model(n, x, divide(n, x, y, nil), nil)
		}),
		pair("fcmp olt T $a, $b", "select "+t.WithScalar(ir.I1).String()+" %x, T $a, T $b", func(n int, x, y *big.Int) *big.Int {
			return map[bool]*big.Int{true: x, false: y}[toFloat(x, n) < toFloat(y, n)]
		}),
	)
}

func floatConversions(t *ir.Type) (table []operation) {
	for _, to := range []*ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.Int(33), ir.I64} {
		if to.Bits != 33 || t.Kind != ir.VectorKind {
			table = slices.Concat(table, conversion("fptosi", t, to).withLiterals(), conversion("fptoui", t, to).withLiterals())
		}
	}
	resize := conversion("fptrunc", t, ir.F32)
	if t.Scalar() == ir.F32 {
		resize = conversion("fpext", t, ir.F64)
	}
	return slices.Concat(table, resize.withLiterals(), conversion("bitcast", t, ir.Int(t.Scalar().Bits)).withLiterals())
}

func vectorOperations(t *ir.Type) []operation {
	n, whole := laneCount(t), ir.Int(int(t.Width()))
	lane := func(index lanes) int64 { return new(big.Int).Mod(index[0], big.NewInt(int64(n))).Int64() }
	mask := make([]string, n)
	source := func(i int) int { return (i*5 + 3) % (2 * n) }
	for i := range mask {
		mask[i] = fmt.Sprint("i32 ", source(i))
	}
	across := func(code string, result *ir.Type, model func([]lanes) lanes, operands ...*ir.Type) operation {
		return operation{code: strings.ReplaceAll(code, "T", t.String()), result: result, operands: operands, inputs: tuples(operands...), model: model}
	}
	return slices.Concat(
		across("%r = extractelement T $a, i64 $b", t.Elem, func(v []lanes) lanes { return lanes{v[0][lane(v[1])]} }, t, ir.I64).withLiterals(),
		across("%r = insertelement T $a, "+t.Elem.String()+" $b, i32 $c", t, func(v []lanes) lanes {
			v[0][lane(v[2])] = v[1][0]
			return v[0]
		}, t, t.Elem, ir.I32).withLiterals(),
		[]operation{
			across(fmt.Sprintf("%%r = shufflevector T $a, T $b, <%d x i32> <%s>", n, strings.Join(mask, ", ")), t, func(v []lanes) (out lanes) {
				for i := range n {
					out = append(out, v[source(i)/n][source(i)%n])
				}
				return out
			}, t, t),
			across("%r = bitcast T $a to "+whole.String(), whole, func(v []lanes) lanes {
				all := new(big.Int)
				for _, bits := range slices.Backward(v[0]) {
					all.Or(all.Lsh(all, uint(t.Elem.Bits)), bits)
				}
				return lanes{all}
			}, t),
			across("%r = bitcast "+whole.String()+" $a to T", t, func(v []lanes) (out lanes) {
				for i := range n {
					out = append(out, wrap(new(big.Int).Rsh(v[0][0], uint(i*t.Elem.Bits)), t.Elem.Bits))
				}
				return out
			}, whole),
		})
}
