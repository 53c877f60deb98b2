package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// stripNoUnwind corrects what the optimizer would believe about unwinding.
//
// clang marks all C as nounwind, so the optimizer would delete a catch around qsort. In a program that throws,
// the mark is taken off everything that is not plainly C++ with exceptions; the optimizer puts it back where it is true.
func stripNoUnwind(p *program) {
	for name := range setjmpNames {
		if g := p.symbols[name]; p.lacks(name) && !g.Attrs.OfFunc().Has(ir.AttrReturnsTwice) {
			g.Attrs = g.Attrs.WithFunc(append(ir.AttrSet{{Kind: ir.AttrReturnsTwice}}, g.Attrs.OfFunc()...))
		}
	}
	if !p.lacks(throwPrimitive) {
		return
	}
	stripped := map[*ir.AttrList]*ir.AttrList{}
	strip := func(attrs *ir.AttrList) *ir.AttrList {
		if !attrs.OfFunc().Has(ir.AttrNoUnwind) {
			return attrs
		}
		if stripped[attrs] == nil {
			stripped[attrs] = attrs.WithFunc(attrs.Func.Without(func(a ir.Attr) bool { return a.Kind == ir.AttrNoUnwind }))
		}
		return stripped[attrs]
	}
	p.symbols[throwPrimitive].Attrs = strip(p.symbols[throwPrimitive].Attrs)
	for f := range p.EachFunction() {
		isLikeC := slices.ContainsFunc(f.Attrs.OfFunc(), func(a ir.Attr) bool { return a.Key == abi.NoExceptionsHint })
		if strings.HasPrefix(f.Name, "_Z") && !isLikeC {
			continue
		}
		f.Attrs = strip(f.Attrs)
		for v := range f.Instructions() {
			if v.Op.IsCall() {
				v.Attrs = strip(v.Attrs)
			}
		}
	}
}
