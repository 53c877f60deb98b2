package legalize

// Expansions of the floating-point intrinsics. What is not exact in every ISA's instructions goes to the
// program's own libm, so that results are the same everywhere.

import (
	"math"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// libm lists the intrinsics that become calls of a library function.
var libm = strings.Fields(`acos asin atan atan2 ceil cos cosh exp exp10 exp2 floor fma frexp ldexp llrint llround log log10 log2
	lrint lround modf nearbyint pow powi rint round roundeven sin sincos sinh tan tanh trunc`)

// mayBecome lists the intrinsics into which the optimizer can turn another.
var mayBecome = map[string][]string{
	"pow":  {"exp", "exp2", "exp10", "ldexp", "powi"},
	"exp2": {"ldexp"},
	"sin":  {"tan"},
}

func isMaths(intrinsic string) bool { return slices.Contains(libm, intrinsic) }

// mathsFunction names the library function for an intrinsic on float or double.
func mathsFunction(intrinsic string, t *ir.Type) string {
	switch intrinsic {
	case "powi":
		return "__powi" + floatMode(t) + "2"
	case "roundeven", "nearbyint": // there is one rounding mode, and no exception flag
		intrinsic = "rint"
	}
	if t == ir.F32 {
		return intrinsic + "f"
	}
	return intrinsic
}

// floatMode is how the names of compiler support functions spell float and double.
func floatMode(t *ir.Type) string {
	if t == ir.F32 {
		return "sf"
	}
	return "df"
}

// mathsHelpers lists what an intrinsic may come to call. The optimizer can narrow double to float.
func mathsHelpers(intrinsic string) (names []string) {
	if !isMaths(intrinsic) {
		return nil
	}
	for _, name := range append([]string{intrinsic}, mayBecome[intrinsic]...) {
		names = append(names, mathsFunction(name, ir.F32), mathsFunction(name, ir.F64))
	}
	return names
}

func (p *program) callMaths(b *ir.Builder, v *ir.Value, intrinsic string) *ir.Value {
	args, result := slices.Clone(v.CallArgs()), v.Type
	switch intrinsic {
	case "lrint", "lround":
		result = ir.I32
	case "llrint", "llround":
		result = ir.I64
	}
	call := p.callHelper(b, mathsFunction(intrinsic, args[0].Type), result, args...)
	if result.Bits < v.Type.Bits {
		return p.refuseHere(b, v, v.CalleeName()+" is wider than long", "use llvm.l"+intrinsic)
	}
	return b.Cast(ir.OpTrunc, call, v.Type)
}

// callMathsForPair expands the intrinsics with two results, which C returns through pointers.
func callMathsForPair(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	intrinsic, x := calledIntrinsic(v), v.Args[1]
	if x.Type.Kind == ir.VectorKind {
		return p.callByLane(b, v)
	}
	name, t := mathsFunction(intrinsic, x.Type), v.Type
	both := new(scratch).reserve(b.Block.Func, t.Size(), t.Align())
	second := b.Offset(both, int64(t.Offset(1)))
	if intrinsic == "sincos" {
		p.callHelper(b, name, ir.Void, x, both, second)
		return b.Load(t, both, t.Align())
	}
	first := p.callHelper(b, name, x.Type, x, second)
	return pair(b, t, first, b.Load(t.Fields[1], second, t.Fields[1].Align()))
}

// floatExtreme expands the minima and maxima. All take -0 to be below +0; they differ in whether NaN wins.
func floatExtreme(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	name, x, y := calledIntrinsic(v), v.Args[1], v.Args[2]
	better, mergeZeros := ir.FOLT, ir.OpOr
	if strings.HasPrefix(name, "max") {
		better, mergeZeros = ir.FOGT, ir.OpAnd
	}
	merged := b.Cast(ir.OpBitcast, b.Binary(mergeZeros, floatBits(b, x), floatBits(b, y)), v.Type)
	ordered := b.Select(b.Compare(ir.FOEQ, x, y), merged, b.Select(b.Compare(better, x, y), x, y))
	// If either is NaN, ordered is y.
	if strings.HasSuffix(name, "num") {
		return b.Select(b.Compare(ir.FUNO, y, y), x, ordered)
	}
	return b.Select(b.Compare(ir.FUNO, x, x), x, ordered)
}

func floatBits(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Cast(ir.OpBitcast, x, x.Type.WithScalar(ir.Int(x.Type.Scalar().Bits)))
}

// classifyFloat expands is.fpclass into tests of ranges of bits.
func classifyFloat(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	sign, infinity, leastNormal := uint64(1<<63), math.Float64bits(math.Inf(1)), uint64(1<<52)
	if v.Args[1].Type.Scalar() == ir.F32 {
		sign, infinity, leastNormal = 1<<31, 0xff<<23, 1<<23
	}
	quiet := infinity | leastNormal>>1
	// In order of magnitude, each with its bit in the mask for a positive and a negative number.
	classes := [...]struct{ least, positive, negative uint64 }{
		{0, 6, 5}, {1, 7, 4}, {leastNormal, 8, 3}, {infinity, 9, 2}, {infinity + 1, 0, 0}, {quiet, 1, 1}, {least: sign},
	}
	bits := floatBits(b, v.Args[1])
	magnitude := b.Binary(ir.OpAnd, bits, ir.ConstBits(bits.Type, sign-1))
	signs := func(i int) uint64 {
		return v.Args[2].Int>>classes[i].positive&1 | v.Args[2].Int>>classes[i].negative&1<<1
	}

	result := ir.Zero(v.Type)
	for i, end := 0, 0; i < len(classes)-1; i = end {
		for end = i + 1; end < len(classes)-1 && signs(end) == signs(i); {
			end++
		}
		x, least := bits, classes[i].least
		switch signs(i) {
		case 0:
			continue
		case 2:
			least |= sign
		case 3:
			x = magnitude
		}
		within := b.Compare(ir.ULT, b.Binary(ir.OpSub, x, ir.ConstBits(x.Type, least)), ir.ConstBits(x.Type, classes[end].least-classes[i].least))
		if result.IsZero() {
			result = within
		} else {
			result = b.Binary(ir.OpOr, result, within)
		}
	}
	return result
}
