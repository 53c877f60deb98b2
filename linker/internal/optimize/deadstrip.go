package optimize

import "github.com/rules-pnacl/pnacl/internal/ir"

// deadStrip removes the globals that nothing visible from outside can reach.
func deadStrip(p *program) {
	live := make(map[*ir.Global]bool, len(p.Globals))
	var work []*ir.Global
	mark := func(g *ir.Global) {
		if !live[g] {
			live[g], work = true, append(work, g)
		}
	}
	for _, g := range p.Globals {
		if !g.Linkage.IsLocal() && !g.IsDeclaration() {
			mark(g)
		}
	}
	for len(work) > 0 {
		g := work[len(work)-1]
		work = work[:len(work)-1]
		g.References(mark)
	}
	p.Remove(func(g *ir.Global) bool {
		if !live[g] {
			g.ReplaceWith(ir.Zero(ir.Ptr)) // debug information may still name it
		}
		return !live[g]
	})
}
