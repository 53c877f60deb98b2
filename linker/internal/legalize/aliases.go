package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// resolveAliases replaces each alias with its target, and each weak symbol that stayed undefined with null.
func resolveAliases(p *program) {
	for _, g := range p.Globals {
		if g.Kind == ir.Alias {
			p.symbols[g.Name] = aliasTarget(g)
		}
	}
	absent := func(g *ir.Global) bool { return g.Linkage == ir.ExternWeak && !Provides(g.Name) }
	for _, g := range p.Globals {
		if g.Kind == ir.Alias {
			g.ReplaceWith(g.Init)
		} else if absent(g) {
			g.ReplaceWith(ir.Zero(ir.Ptr))
		}
	}
	p.Remove(func(g *ir.Global) bool { return g.Kind == ir.Alias || absent(g) })
}

// aliasTarget follows aliases of whole globals. It gives up on a cycle.
func aliasTarget(g *ir.Global) *ir.Global {
	const longestChain = 1000
	for range longestChain {
		if g.Kind != ir.Alias || g.Init.Op != ir.OpGlobal {
			break
		}
		g = g.Init.Global
	}
	return g
}
