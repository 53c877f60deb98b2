package optimize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// deadStrip removes the globals that nothing visible from outside can reach.
func deadStrip(p *program) {
	live := ir.Reachable(slices.DeleteFunc(slices.Clone(p.Globals), func(g *ir.Global) bool {
		return g.Linkage.IsLocal() || g.IsDeclaration()
	})...)
	p.Remove(func(g *ir.Global) bool {
		if !live[g] {
			g.ReplaceWith(ir.Zero(ir.Ptr)) // debug information may still name it
		}
		return !live[g]
	})
}
