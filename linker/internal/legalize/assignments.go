package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// untrackAssignments rewrites dbg_assign records, which depend on marks that lowering does not carry over.
// A variable that still has an alloca is declared to live there; the others get plain values.
func untrackAssignments(p *program) {
	for f := range p.EachFunction() {
		if contains(f, is(ir.OpDbgAssign)) {
			untrack(f)
		}
	}
}

func untrack(f *ir.Global) {
	type instance struct{ variable, inlinedAt *ir.MD }
	inMemory := map[instance]bool{}
	for v := range f.Instructions() {
		if v.Op != ir.OpDbgAssign {
			continue
		}
		if place := v.Args[len(v.Args)-1]; place.Op == ir.OpAlloca && ir.FindMeta(place.Meta, "DIAssignID") == v.Extra.MD[2] {
			v.Op, v.Flags, v.Args, v.Extra = ir.OpDbgDeclare, 0, []*ir.Value{place}, &ir.Extra{MD: v.Extra.MD[:2]}
			inMemory[instance{v.Extra.MD[0], v.Loc.InlinedAt}] = true
		}
	}
	f.RemoveValues(func(v *ir.Value) bool {
		return (v.Op == ir.OpDbgAssign || v.Op == ir.OpDbgValue) && inMemory[instance{v.Extra.MD[0], v.Loc.InlinedAt}]
	})
	for v := range f.Instructions() {
		if v.Op == ir.OpDbgAssign {
			v.Op, v.Args, v.Extra = ir.OpDbgValue, v.Args[:len(v.Args)-1], &ir.Extra{MD: v.Extra.MD[:2]}
		}
	}
}
