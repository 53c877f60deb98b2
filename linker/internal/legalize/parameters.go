package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// widenParameters passes and returns narrow integers as i32, since ISAs disagree on who extends them.
func widenParameters(p *program) {
	for f := range p.EachFunction() {
		if hasNarrow(f.Type) {
			retypeParams(f, widened, func(b *ir.Builder, v *ir.Value, t *ir.Type) *ir.Value { return b.Cast(ir.OpTrunc, v, t) })
			setType(f, widened(f.Type.Elem))
		}
		rewriteFunction(f, func(v *ir.Value) bool {
			return v.Op == ir.OpRet && len(v.Args) > 0 && isNarrow(v.Args[0].Type) || v.Op == ir.OpCall && hasNarrow(v.Elem) && calledIntrinsic(v) == ""
		}, func(b *ir.Builder, v *ir.Value) *ir.Value {
			if v.Op == ir.OpRet {
				v.Args[0] = widen(b, v.Args[0], f.Attrs.OfResult())
				return v
			}
			args := slices.Clone(v.CallArgs())
			for i := range args {
				args[i] = widen(b, args[i], v.Attrs.OfParam(i))
			}
			return b.Cast(ir.OpTrunc, b.CallPointer(signature(widened(v.Type), args), v.Args[0], args...), v.Type)
		})
	}
}

func isNarrow(t *ir.Type) bool  { return t.Kind == ir.IntKind && t.Bits < 32 }
func hasNarrow(t *ir.Type) bool { return isNarrow(t.Elem) || slices.ContainsFunc(t.Fields, isNarrow) }

func widened(t *ir.Type) *ir.Type {
	if isNarrow(t) {
		return ir.I32
	}
	return t
}

func widen(b *ir.Builder, v *ir.Value, attrs ir.AttrSet) *ir.Value {
	return b.Cast(extension(attrs), v, widened(v.Type))
}

func extension(attrs ir.AttrSet) ir.Op {
	if attrs.Has(ir.AttrSExt) {
		return ir.OpSExt
	}
	return ir.OpZExt
}
