package linearize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// restorePublicValues undoes the optimizer's choice, inside "if (secret == known)", to use the secret for both.
// It does so where a secret shows in more than a branch, and reports whether it changed anything.
func restorePublicValues(leaks []taint.Leak, plans map[*ir.Global]*plan) (changed bool) {
	done := map[*ir.Global]bool{}
	for _, l := range leaks {
		if f := l.Function(); l.Hazard != taint.BranchHazard && l.Hazard != taint.ConstantHazard && !done[f] {
			done[f] = true
			changed = restoreIn(f, plans[f]) || changed
		}
	}
	return changed
}

func restoreIn(f *ir.Global, p *plan) (changed bool) {
	dom, preds, uses := f.Dominators(), f.Preds(), f.Uses()
	isEquality := func(v *ir.Value) bool { return v.Op == ir.OpICmp && (v.Pred == ir.EQ || v.Pred == ir.NE) }
	for _, b := range dom.Order {
		if len(preds[b.ID]) != 1 {
			continue
		}
		branch := preds[b.ID][0].Terminator()
		if branch.Op != ir.OpBr || !cfg.IsBranch(branch) || branch.Targets[0] == branch.Targets[1] {
			continue
		}
		for _, part := range cfg.Implied(branch.Args[0], b == branch.Targets[0], isEquality) {
			hidden, known := part.Value.Args[0], part.Value.Args[1]
			if p.IsSecret[hidden] == nil {
				hidden, known = known, hidden
			}
			if part.Outcome != (part.Value.Pred == ir.EQ) || p.IsSecret[hidden] == nil || p.IsSecret[known] != nil || hidden.Type == ir.Ptr {
				continue
			}
			for _, user := range uses[hidden.ID] {
				for i, a := range user.Args {
					if a == hidden && user.Op != ir.OpPhi && !user.Op.IsDebug() && dom.Dominates(b, user.Block) {
						user.Args[i], changed = known, true
					}
				}
			}
		}
	}
	return changed
}
