package optimize

import "github.com/rules-pnacl/pnacl/internal/ir"

// internalize says that the link is final: no definition can be replaced, and none but the exported is seen from
// outside. An alias is then just its target.
func internalize(p *program) {
	for _, g := range p.Globals {
		g.Comdat, g.Visibility = nil, 0
		switch {
		case g.IsDeclaration() || g.Linkage == ir.Appending:
			continue
		case p.exported[g.Name]:
			g.Linkage = ir.External
		case !g.Linkage.IsLocal():
			g.Linkage = ir.Internal
		}
		g.DSOLocal = true
	}
	removeAliases(p)
}

func removeAliases(p *program) {
	marks := usedMarks(p.Module)
	p.Remove(func(g *ir.Global) bool {
		// A list of used globals can name an alias of a part of one, but not the part itself.
		if g.Kind != ir.Alias || p.exported[g.Name] || marks[g] && g.Init.Op != ir.OpGlobal {
			return false
		}
		g.ReplaceWith(g.Init)
		return true
	})
}

func usedMarks(m *ir.Module) map[*ir.Global]bool {
	marks := map[*ir.Global]bool{}
	for _, g := range m.Globals {
		if g.Name == "llvm.used" || g.Name == "llvm.compiler.used" {
			g.References(func(used *ir.Global) { marks[used] = true })
		}
	}
	return marks
}
