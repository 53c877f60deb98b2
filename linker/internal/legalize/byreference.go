package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// passByReference passes aggregates, and vectors that the ABI lacks, in the caller's memory. A parameter becomes
// the address of its value; the address for a result is one more parameter, the last.
func passByReference(p *program) {
	var memory scratch
	for f := range p.EachFunction() {
		if result := f.Type.Elem; needsReferences(f.Type) {
			retypeParams(f, referenced, func(b *ir.Builder, pointer *ir.Value, t *ir.Type) *ir.Value { return b.Load(t, pointer, t.Align()) })
			if mustSplit(result) {
				out := f.AddParam(ir.Ptr)
				rewriteFunction(f, is(ir.OpRet), func(b *ir.Builder, v *ir.Value) *ir.Value {
					b.Store(v.Args[0], out, v.Args[0].Type.Align())
					v.Args = nil
					return v
				})
				result = ir.Void
			}
			setType(f, result)
		}
		rewriteFunction(f, func(v *ir.Value) bool {
			return v.Op == ir.OpCall && needsReferences(v.Elem) && calledIntrinsic(v) == ""
		},
			func(b *ir.Builder, v *ir.Value) *ir.Value { return callByReference(b, v, &memory) })
	}
}

func needsReferences(t *ir.Type) bool {
	return mustSplit(t.Elem) || slices.ContainsFunc(t.Fields, mustSplit)
}

// referenced is the type of the parameter that carries a value of type t.
func referenced(t *ir.Type) *ir.Type {
	if mustSplit(t) {
		return ir.Ptr
	}
	return t
}

func callByReference(b *ir.Builder, v *ir.Value, memory *scratch) *ir.Value {
	var area layout
	place := func(t *ir.Type) *ir.Value {
		offset := area.place(t.Size(), t.Align())
		return b.Offset(memory.reserve(b.Block.Func, area.size, area.align), int64(offset))
	}
	args := slices.Clone(v.CallArgs())
	for i, arg := range args {
		if mustSplit(arg.Type) {
			args[i] = place(arg.Type)
			b.Store(arg, args[i], arg.Type.Align())
		}
	}
	if !mustSplit(v.Type) {
		setArgs(v, v.Type, args)
		return v
	}
	out := place(v.Type)
	args = append(args, out)
	b.CallPointer(signature(ir.Void, args), v.Args[0], args...).Attrs = v.Attrs
	return b.Load(v.Type, out, v.Type.Align())
}
