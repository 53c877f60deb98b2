package taint

// Both analyses err towards a secret, so a value is one only if both say so. This one is quick and always ends, and
// runs first. Only if it finds a leak does package flow run.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/flow"
)

type refinement struct {
	module    *ir.Module
	isRefined bool
	leaks     []Leak
	precise   *flow.Result // nil if it did not run, or did not end
	obstacle  flow.Obstacle
}

// Coarse leaves out the refinement, for a caller that would rather have more secrets than wait.
func (a *Analysis) Coarse() *Analysis {
	a.isRefined, a.leaks = true, a.coarseLeaks()
	return a
}

// Obstacle says why the leaks were not refined, or is "".
func (a *Analysis) Obstacle() flow.Obstacle {
	a.refine()
	return a.obstacle
}

func (a *Analysis) refine() {
	if a.isRefined || len(a.Coarse().leaks) == 0 {
		return
	}
	result := flow.Analyse(a.module)
	if a.obstacle = result.Obstacle; a.obstacle != "" {
		return
	}
	isFound := map[*ir.Value]bool{}
	for _, l := range a.leaks {
		isFound[l.At] = true
	}
	a.precise, a.leaks = &result, slices.DeleteFunc(result.Leaks, func(l Leak) bool { return !isFound[l.At] })
}

// confirms reports whether the refinement, too, takes v for a secret.
func (r *refinement) confirms(f *ir.Global, v *ir.Value) bool {
	if r.precise == nil {
		return true
	}
	secrets := r.precise.Secrets[f]
	return int(v.ID) < len(secrets) && secrets[v.ID] != nil
}
