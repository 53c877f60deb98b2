package optimize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// nullAbsent turns the address of each weak symbol that stayed undefined into null, so that tests of it fold.
// A call keeps its declaration: it must trap, and LLVM would take it that a call of null never happens.
func nullAbsent(p *program) {
	callees := map[*ir.Global]*ir.Global{}
	for _, g := range p.Globals {
		// LLVM finds a thread-local only by its name.
		if g.Linkage == ir.ExternWeak && g.ThreadLocal == 0 && !legalize.Provides(g.Name) {
			callees[g] = ir.NewGlobal(g.Kind, g.Name, g.Type)
			callees[g].Linkage = ir.ExternWeak
		}
	}
	if len(callees) == 0 {
		return
	}
	for f := range p.EachFunction() {
		for v := range f.Instructions() {
			if callee := v.Callee(); callee != nil && callees[callee] != nil {
				v.Args[0] = callees[callee].Ref()
			}
		}
	}
	for i, g := range p.Globals {
		if callees[g] != nil {
			g.ReplaceWith(ir.Zero(ir.Ptr))
			p.Globals[i] = callees[g]
		}
	}
}
