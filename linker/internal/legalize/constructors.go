package legalize

import (
	"cmp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// gatherConstructors builds the arrays that libc runs before main, forwards, and at exit, backwards.
func gatherConstructors(p *program) {
	gatherFunctions(p, "llvm.global_ctors", "init_array")
	gatherFunctions(p, "llvm.global_dtors", "fini_array")
}

func gatherFunctions(p *program, listName, array string) {
	type entry struct {
		priority int64
		function *ir.Value
	}
	var entries []entry
	if list := p.symbols[listName]; list != nil && list.Init != nil {
		for i := range list.Type.Len {
			e := list.Init.Member(i)
			entries = append(entries, entry{e.Member(0).Signed(), e.Member(1)})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.priority, b.priority) })
	var functions []*ir.Value
	for _, e := range entries {
		if !e.function.IsZero() {
			functions = append(functions, e.function)
		}
	}
	table := p.define("pnacl."+array, ir.Aggregate(ir.Array(uint64(len(functions)), ir.Ptr), functions...), true)
	p.provide("__"+array+"_start", table.Ref())
	p.provide("__"+array+"_end", ir.ConstOffset(table.Ref(), int64(table.Type.Size())))
}
