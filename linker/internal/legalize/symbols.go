package legalize

import (
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// plainSymbols removes all that only a linker cares about. Only the entry points stay visible.
func plainSymbols(p *program) {
	p.Source, p.Triple, p.DataLayout, p.Asm = "", abi.Triple, abi.DataLayout, ""
	for _, g := range p.Globals {
		g.Linkage = ir.Internal
		if g.IsDeclaration() || slices.Contains(abi.Entries(p.library), g.Name) {
			g.Linkage = ir.External
		}
		g.Visibility, g.UnnamedAddr, g.DSOLocal, g.Section, g.Comdat = 0, 0, g.Linkage == ir.Internal, "", nil
		g.ExternallyInitialized, g.CallConv, g.Personality = false, ir.CallC, nil
		hints := g.Attrs.OfFunc().Without(func(a ir.Attr) bool { return !abi.IsFunctionHint(a) })
		if g.Attrs = nil; len(hints) > 0 && len(g.Blocks) > 0 {
			g.Attrs = &ir.AttrList{Func: hints}
		}
		if g.IsDeclaration() {
			g.Align = 0
		}
	}
	checkImports(p)
}

// checkImports refuses what is still undefined, and the machine's own functions under a wrong prototype.
func checkImports(p *program) {
	for _, g := range p.Globals {
		g.References(func(used *ir.Global) {
			if !used.IsDeclaration() {
				return
			}
			switch want := abi.ImportType(used.Name); {
			case want == nil && Provides(used.Name):
				p.refuse(g, firstUse(g, used), used.Name+" can only be called, by name and with its own prototype", "wrap the call in a function")
			case want == nil:
				p.refuse(g, firstUse(g, used), "undefined symbol: "+used.Name, "link the object or library that defines it")
			case want != used.Type:
				p.refuse(g, firstUse(g, used), fmt.Sprintf("%s is declared as %s, but it is %s", used.Name, used.Type, want), "correct the prototype")
			}
		})
	}
}

// firstUse finds an instruction of g that names used, or returns nil.
func firstUse(g, used *ir.Global) *ir.Value {
	for v := range g.Instructions() {
		for _, a := range v.Args {
			if a.Global == used {
				return v
			}
		}
	}
	return nil
}
