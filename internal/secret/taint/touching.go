package taint

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Touching finds the instructions that have a secret operand or result in some context, and the calls that lead to one.
// With orGuarded, an instruction also touches a secret that decides whether it runs.
func (a *Analysis) Touching(orGuarded bool) (instructions, calls map[*ir.Value]bool) {
	instructions, calls = map[*ir.Value]bool{}, map[*ir.Value]bool{}
	var work []*instance
	found := map[*instance]bool{}
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			touches := in.values[v.ID].Taint != 0 || marks.IsSource(v) || orGuarded && in.dependence(v).Taint != 0
			for _, operand := range v.Args {
				touches = touches || operand.IsLocal() && in.values[operand.ID].Taint != 0
			}
			if touches && !v.Op.IsDebug() {
				if instructions[v] = true; !found[in] {
					found[in], work = true, append(work, in)
				}
			}
		}
	}
	for i := 0; i < len(work); i++ { // the list grows
		for _, caller := range work[i].callers {
			if !found[caller] {
				found[caller], work = true, append(work, caller)
			}
		}
	}
	for _, in := range work {
		for call, callee := range in.callees {
			if found[callee] {
				calls[call.at] = true
			}
		}
	}
	return instructions, calls
}
