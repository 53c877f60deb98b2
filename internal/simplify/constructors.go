package simplify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// gatherConstructors builds the arrays that libc runs before main, forwards, and at exit, backwards.
func gatherConstructors(p *program) {
	gatherFunctions(p, "llvm.global_ctors", "init_array")
	gatherFunctions(p, "llvm.global_dtors", "fini_array")
}

func gatherFunctions(p *program, listName, array string) {
	const defaultPriority = 65535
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
	// A program may also put pointers in the ELF sections itself.
	for _, g := range p.Globals {
		suffix, found := strings.CutPrefix(g.Section, "."+array)
		priority, err := strconv.ParseInt(strings.TrimPrefix(suffix, "."), 10, 32)
		if array == "init_array" && g.Section == ".preinit_array" {
			found, priority = true, -1
		} else if err != nil {
			priority = defaultPriority
		}
		if found && g.Init != nil {
			g.Init.Leaves(nil, func(v *ir.Value) {
				if v.Op == ir.OpGlobal {
					entries = append(entries, entry{priority, v})
				}
			})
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
