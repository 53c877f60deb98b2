package legalize

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// openFrames corrects what the optimizer would believe about unwinding.
//
// clang marks all C as nounwind, so the optimizer would delete a catch around qsort. In a program that throws,
// the mark is taken off everything that is not plainly C++; the optimizer puts it back where it is true.
func openFrames(p *program) {
	for name := range setjmpNames {
		if g := p.symbols[name]; p.lacks(name) && !g.Attrs.OfFunc().Has(ir.AttrReturnsTwice) {
			g.Attrs = g.Attrs.WithFunc(append(ir.AttrSet{{Kind: ir.AttrReturnsTwice}}, g.Attrs.OfFunc()...))
		}
	}
	if !p.lacks(throwPrimitive) {
		return
	}
	opened := map[*ir.AttrList]*ir.AttrList{}
	open := func(attrs *ir.AttrList) *ir.AttrList {
		if !attrs.OfFunc().Has(ir.AttrNoUnwind) {
			return attrs
		}
		if opened[attrs] == nil {
			opened[attrs] = attrs.WithFunc(attrs.Func.Without(func(a ir.Attr) bool { return a.Kind == ir.AttrNoUnwind }))
		}
		return opened[attrs]
	}
	p.symbols[throwPrimitive].Attrs = open(p.symbols[throwPrimitive].Attrs)
	for _, f := range p.Functions() {
		if strings.HasPrefix(f.Name, "_Z") {
			continue
		}
		f.Attrs = open(f.Attrs)
		for v := range f.Instructions() {
			if v.Op.IsCall() {
				v.Attrs = open(v.Attrs)
			}
		}
	}
}
