package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// copyByVal makes the caller copy each struct that it passes by value, and pass the address of the copy.
func copyByVal(p *program) {
	var copies scratch
	p.rewrite(func(v *ir.Value) bool {
		return v.Op == ir.OpCall && (hasByVal(v.Attrs) || v.Callee() != nil && hasByVal(v.Callee().Attrs))
	},
		func(b *ir.Builder, v *ir.Value) *ir.Value {
			var area layout
			for i, arg := range v.CallArgs() {
				attrs := v.Attrs.OfParam(i)
				if !attrs.Has(ir.AttrByVal) && v.Callee() != nil {
					attrs = v.Callee().Attrs.OfParam(i)
				}
				byVal := attrs.Get(ir.AttrByVal)
				if byVal == nil {
					continue
				}
				size, align := byVal.Type.Size(), byVal.Type.Align()
				if stated := attrs.Get(ir.AttrAlign); stated != nil {
					align = max(align, stated.Int)
				}
				offset := area.place(size, align)
				v.Args[1+i] = b.Offset(copies.reserve(b.Block.Func, area.size, area.align), int64(offset))
				aligned := ir.AttrSet{{Form: ir.FormInt, Kind: ir.AttrAlign, Int: align}}
				call := p.callBuiltin(b, "llvm.memcpy.p0.p0.i32", ir.Void, v.Args[1+i], arg, ir.Const32(int64(size)), ir.Bool(false))
				call.Attrs = &ir.AttrList{Params: []ir.AttrSet{aligned, attrs.Without(func(a ir.Attr) bool { return a.Kind != ir.AttrAlign })}}
			}
			return v
		})
}

func hasByVal(attrs *ir.AttrList) bool {
	return attrs != nil && slices.ContainsFunc(attrs.Params, func(s ir.AttrSet) bool { return s.Has(ir.AttrByVal) })
}
