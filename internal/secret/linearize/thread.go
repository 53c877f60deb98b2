package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
)

// threadConditions is for code that was not optimized. There "while (i < n && secret)" gathers its two tests in a phi
// and branches on that, which hides that the first one ends the loop. Each constant input now jumps to where it leads.
func threadConditions(f *ir.Global) (changed bool) {
	uses := f.Uses()
	for _, b := range f.Blocks {
		phi, branch := b.Values[0], b.Terminator()
		if phi.Op != ir.OpPhi || branch.Op != ir.OpBr || !cfg.IsBranch(branch) || branch.Args[0] != phi || len(uses[phi.ID]) > 1 ||
			slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v != phi && v != branch && !v.Op.IsDebug() }) {
			continue
		}
		for i, from := range phi.Targets {
			if phi.Args[i].Op != ir.OpConst {
				continue
			}
			to, edge := branch.Targets[1-phi.Args[i].Int], slices.Index(from.Succs(), b)
			if edge < 0 || to == b || slices.Contains(from.Succs(), to) {
				continue
			}
			for _, other := range to.Phis() {
				other.AddIncoming(other.Incoming(b), from)
			}
			from.Succs()[edge], changed = to, true
		}
	}
	f.Prune()
	return changed
}
