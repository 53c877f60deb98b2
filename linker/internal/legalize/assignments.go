package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// untrackAssignments rewrites dbg_assign records, which depend on marks that lowering does not carry over.
// A variable that still has an alloca is declared to live there; the others get plain values.
func untrackAssignments(p *program) {
	for f := range p.EachFunction() {
		if contains(f, is(ir.OpDbgAssign)) {
			untrack(f)
		}
	}
}

type instance struct{ variable, inlinedAt *ir.MD }

// followLostStores serves a variable whose alloca is not always up to date, since the optimizer has removed a store. From each
// assignment that is left it lies in memory, and from each other it has the assigned value.
func followLostStores(f *ir.Global) {
	performed, stale, inParts := map[*ir.MD]bool{}, map[instance]bool{}, map[instance]bool{}
	var records []*ir.Value
	for v := range f.Instructions() {
		if performed[ir.FindMeta(v.Meta, "DIAssignID")] = true; v.Op == ir.OpDbgAssign {
			records = append(records, v)
		}
	}
	for _, v := range records {
		variable := instance{v.Extra.MD[0], v.Loc.InlinedAt}
		stale[variable] = stale[variable] || !performed[v.Extra.MD[2]]
		inParts[variable] = inParts[variable] || slices.Contains(v.Extra.MD[1].ExpressionOps(), ir.DWOpFragment)
	}
	initial := map[*ir.Value]bool{} // those of the allocas themselves, which hold nothing yet
	for _, v := range records {
		if variable := (instance{v.Extra.MD[0], v.Loc.InlinedAt}); !stale[variable] || inParts[variable] {
			continue
		}
		if place := v.Args[len(v.Args)-1]; place.Op == ir.OpAlloca && performed[v.Extra.MD[2]] {
			initial[v] = ir.FindMeta(place.Meta, "DIAssignID") == v.Extra.MD[2]
			v.Flags, v.Args, v.Extra = 0, []*ir.Value{place}, &ir.Extra{MD: []*ir.MD{v.Extra.MD[0], ir.NewExpression(ir.DWOpDeref)}}
		} else {
			v.Args, v.Extra = v.Args[:len(v.Args)-1], &ir.Extra{MD: v.Extra.MD[:2]}
		}
		v.Op = ir.OpDbgValue
	}
	f.RemoveValues(func(v *ir.Value) bool { return initial[v] })
}

func untrack(f *ir.Global) {
	followLostStores(f)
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
