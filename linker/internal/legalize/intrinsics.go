package legalize

import (
	"math/big"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// An expansion is the rule for calls of one intrinsic. It may emit calls of other intrinsics.
type expansion func(p *program, b *ir.Builder, v *ir.Value) *ir.Value

// lowerIntrinsics leaves only the intrinsics of the ABI, on the types of the ABI.
func lowerIntrinsics(p *program) {
	for f := range p.EachFunction() {
		for p.err == nil && contains(f, needsExpansion) {
			rewriteFunction(f, needsExpansion, p.expandIntrinsic)
		}
	}
}

func needsExpansion(v *ir.Value) bool {
	switch calledIntrinsic(v) {
	case "":
		return false
	case "ctlz", "cttz", "abs":
		if !v.Args[2].IsZero() {
			return true
		}
	}
	return abi.ImportType(v.CalleeName()) != v.Elem
}

func (p *program) expandIntrinsic(b *ir.Builder, v *ir.Value) *ir.Value {
	name := calledIntrinsic(v)
	if expand := expansionOf(name); expand != nil {
		return expand(p, b, v)
	}
	if len(v.Args) > 1 && v.Type.Kind == ir.VectorKind && (isMaths(name) || abi.ImportType("llvm."+name+"."+v.Type.Elem.Suffix()) != nil) {
		return p.callByLane(b, v)
	}
	if isMaths(name) {
		return p.callMaths(b, v, name)
	}
	wayOut := "write it in plain C, or leave it out under #ifndef __pnacl__"
	if strings.HasPrefix(name, "instrprof") {
		wayOut = "compile without -disable-llvm-passes, so that clang lowers it"
	}
	return p.refuseHere(b, v, "the portable machine has no "+v.CalleeName(), wayOut)
}

func expansionOf(name string) expansion {
	switch name {
	case "ctlz", "cttz", "abs":
		return defineEverywhere
	case "memcpy", "memmove", "memcpy.inline":
		return copyMemory
	case "memset", "memset.inline":
		return fillMemory
	case "masked.load", "masked.store", "masked.gather", "masked.scatter":
		return accessMasked
	case "sadd.with.overflow", "uadd.with.overflow", "ssub.with.overflow", "usub.with.overflow", "smul.with.overflow", "umul.with.overflow":
		return checkOverflow
	case "scmp", "ucmp":
		return compareThreeWay
	case "sshl.sat", "ushl.sat":
		return shiftSaturating
	case "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum":
		return floatExtreme
	case "is.fpclass":
		return classifyFloat
	case "frexp", "modf", "sincos":
		return callMathsForPair
	case "eh.typeid.for":
		return typeSelector
	}
	if strings.HasPrefix(name, "vector.reduce.") {
		return reduceVector
	}
	return shortExpansions[name]
}

var shortExpansions = map[string]expansion{
	"fmuladd": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Binary(ir.OpFAdd, b.Binary(ir.OpFMul, v.Args[1], v.Args[2]), v.Args[3])
	},
	"canonicalize": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Binary(ir.OpFMul, v.Args[1], ir.ConstFloat(v.Type, 1))
	},
	"fptosi.sat": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value { return b.Cast(ir.OpFPToSI, v.Args[1], v.Type) },
	"fptoui.sat": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value { return b.Cast(ir.OpFPToUI, v.Args[1], v.Type) },
	"ptrmask": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		return reinterpret(b, b.Binary(ir.OpAnd, reinterpret(b, v.Args[1], v.Args[2].Type), v.Args[2]), v.Type)
	},
	"load.relative": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		return b.GEP(ir.I8, v.Args[1], b.Load(ir.I32, b.GEP(ir.I8, v.Args[1], v.Args[2]), 4))
	},
	"thread.pointer": func(p *program, b *ir.Builder, _ *ir.Value) *ir.Value {
		return p.callBuiltin(b, abi.IntrinsicThreadPointer, ir.Ptr)
	},
	// Programs ask for their own frame to measure the stack. There is no chain of frames to follow further.
	"frameaddress": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		if !v.Args[1].IsZero() {
			return ir.Zero(ir.Ptr)
		}
		return new(scratch).reserve(b.Block.Func, 8, 8)
	},
	"stackaddress": func(p *program, b *ir.Builder, _ *ir.Value) *ir.Value {
		return p.callBuiltin(b, "llvm.stacksave.p0", ir.Ptr)
	},
	"debugtrap": plainTrap,
	// The vectorizer uses these two for loops that search for the first or the last of something.
	"experimental.cttz.elts": func(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
		lanes := v.Args[1]
		if lanes.Type.Elem != ir.I1 {
			lanes = b.Compare(ir.NE, lanes, ir.Zero(lanes.Type))
		}
		bits := b.Cast(ir.OpBitcast, lanes, ir.Int(int(lanes.Type.Len)))
		return b.Resize(ir.OpZExt, p.callBuiltin(b, "llvm.cttz."+bits.Type.Suffix(), bits.Type, bits, ir.Bool(false)), v.Type)
	},
	"experimental.vector.extract.last.active": func(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
		last := v.Args[3]
		for lane := range v.Args[1].Type.Len {
			last = b.Select(b.ExtractElement(v.Args[2], lane), b.ExtractElement(v.Args[1], lane), last)
		}
		return last
	},
	"ubsantrap": plainTrap,
}

func plainTrap(p *program, b *ir.Builder, _ *ir.Value) *ir.Value {
	p.callBuiltin(b, "llvm.trap", ir.Void)
	return nil
}

// defineEverywhere clears the flag that makes ctlz, cttz or abs poison for one input.
func defineEverywhere(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Args[2] = ir.Bool(false); mustSplit(v.Type) {
		return p.callByLane(b, v)
	}
	return v
}

// callByLane calls an intrinsic's scalar form for each lane. The result is a vector, or a struct of vectors.
func (p *program) callByLane(b *ir.Builder, v *ir.Value) *ir.Value {
	vectors, scalar := []*ir.Value{ir.Zero(v.Type)}, v.Type.Scalar()
	if v.Type.Kind == ir.StructKind {
		first, second := v.Type.Fields[0], v.Type.Fields[1]
		vectors, scalar = []*ir.Value{ir.Zero(first), ir.Zero(second)}, ir.Struct(first.Elem, second.Elem)
	}
	name := scalarSuffixes.ReplaceAllString(v.CalleeName(), ".")
	for lane := range vectors[0].Type.Len {
		result := p.callBuiltin(b, name, scalar, lanesOf(b, v.CallArgs(), lane)...)
		for i := range vectors {
			part := result
			if len(vectors) > 1 {
				part = b.ExtractValue(result, uint64(i))
			}
			vectors[i] = b.InsertElement(vectors[i], part, lane)
		}
	}
	if len(vectors) > 1 {
		return pair(b, v.Type, vectors[0], vectors[1])
	}
	return vectors[0]
}

func pair(b *ir.Builder, t *ir.Type, first, second *ir.Value) *ir.Value {
	return b.InsertValue(b.InsertValue(ir.Zero(t), first, 0), second, 1)
}

// checkOverflow expands the forms of *.with.overflow that the ABI lacks: on vectors, and on more than 64 bits.
func checkOverflow(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	name, x, y := calledIntrinsic(v), v.Args[1], v.Args[2]
	signed, operation := name[0] == 's', name[1:4]
	if operation != "mul" {
		result := b.Binary(map[string]ir.Op{"add": ir.OpAdd, "sub": ir.OpSub}[operation], x, y)
		var overflow *ir.Value
		switch {
		case signed: // the result lies on the wrong side of x
			towards := map[string]ir.Pred{"add": ir.SLT, "sub": ir.SGT}[operation]
			overflow = b.Binary(ir.OpXor, b.Compare(ir.SLT, result, x), b.Compare(towards, y, ir.Zero(y.Type)))
		case operation == "add":
			overflow = b.Compare(ir.ULT, result, x)
		default:
			overflow = b.Compare(ir.ULT, x, y)
		}
		return pair(b, v.Type, result, overflow)
	}
	bits := 2 * x.Type.Scalar().Bits
	if bits > abi.MaxIntBits {
		return p.refuseHere(b, v, "a checked multiplication of "+x.Type.String()+" is too wide", "use integers of at most 512 bits")
	}
	extend, double := ir.OpZExt, x.Type.WithScalar(ir.Int(bits))
	if signed {
		extend = ir.OpSExt
	}
	exact := b.Binary(ir.OpMul, b.Cast(extend, x, double), b.Cast(extend, y, double))
	result := b.Cast(ir.OpTrunc, exact, x.Type)
	return pair(b, v.Type, result, b.Compare(ir.NE, b.Cast(extend, result, double), exact))
}

func compareThreeWay(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	greater := map[string]ir.Pred{"scmp": ir.SGT, "ucmp": ir.UGT}[calledIntrinsic(v)]
	x, y := v.Args[1], v.Args[2]
	return b.Binary(ir.OpSub, b.Cast(ir.OpZExt, b.Compare(greater, x, y), v.Type), b.Cast(ir.OpZExt, b.Compare(greater, y, x), v.Type))
}

func shiftSaturating(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	x, count := v.Args[1], v.Args[2]
	back, limit := ir.OpLShr, ir.Const(v.Type, -1)
	if calledIntrinsic(v) == "sshl.sat" {
		lowest, highest := signedRange(v.Type, v.Type.Scalar().Bits)
		back, limit = ir.OpAShr, b.Select(b.Compare(ir.SLT, x, ir.Zero(v.Type)), lowest, highest)
	}
	shifted := b.Binary(ir.OpShl, x, count)
	return b.Select(b.Compare(ir.EQ, b.Binary(back, shifted, count), x), shifted, limit)
}

// signedRange is the range of a signed integer of some bits, as constants of type t.
func signedRange(t *ir.Type, bits int) (lowest, highest *ir.Value) {
	half := new(big.Int).Lsh(big.NewInt(1), uint(bits-1))
	return ir.ConstBig(t, new(big.Int).Neg(half)), ir.ConstBig(t, half.Sub(half, big.NewInt(1)))
}

// reduceVector folds a vector's lanes into one value: integers by halves, floats in order.
func reduceVector(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	operation := strings.TrimPrefix(calledIntrinsic(v), "vector.reduce.")
	combine := func(x, y *ir.Value) *ir.Value {
		if op, found := reducingInstructions[operation]; found {
			return b.Binary(op, x, y)
		}
		if name, found := reducingIntrinsics[operation]; found {
			return p.callIntrinsic(b, name, x, y)
		}
		return p.callIntrinsic(b, operation, x, y)
	}
	vector := v.Args[len(v.Args)-1]
	for v.Type.Kind == ir.IntKind && vector.Type.Len > 2 && vector.Type.Len%2 == 0 {
		half := vector.Type.Len / 2
		vector = combine(subvector(b, vector, 0, half), subvector(b, vector, half, half))
	}
	terms := slices.Clone(v.Args[1 : len(v.Args)-1]) // fadd and fmul have a value to start from
	for lane := range vector.Type.Len {
		terms = append(terms, b.ExtractElement(vector, lane))
	}
	result := terms[0]
	for _, term := range terms[1:] {
		result = combine(result, term)
	}
	return result
}

var (
	reducingInstructions = map[string]ir.Op{
		"add": ir.OpAdd, "mul": ir.OpMul, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor, "fadd": ir.OpFAdd, "fmul": ir.OpFMul,
	}
	reducingIntrinsics = map[string]string{"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}
)

func subvector(b *ir.Builder, vector *ir.Value, first, count uint64) *ir.Value {
	mask := make([]*ir.Value, count)
	for i := range mask {
		mask[i] = ir.Const32(int64(first) + int64(i))
	}
	return b.Op(ir.OpShuffle, ir.Vector(count, vector.Type.Elem), vector, vector, ir.Aggregate(ir.Vector(count, ir.I32), mask...))
}
