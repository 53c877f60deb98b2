package legalize

import (
	"maps"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// keepReachableAndHelpers removes what no entry point reaches, but for what later passes may call.
func keepReachableAndHelpers(p *program) {
	for _, f := range p.Functions() {
		f.Personality = nil
	}
	keep(p, Helpers(p.Module)...)
}

// keepReachable removes what no entry point reaches.
func keepReachable(p *program) { keep(p) }

func keep(p *program, roots ...string) {
	live := map[*ir.Global]bool{}
	var work []*ir.Global
	mark := func(g *ir.Global) {
		if g != nil && !live[g] {
			live[g], work = true, append(work, g)
		}
	}
	for _, name := range append(roots, abi.EntryStart, abi.EntryThread) {
		mark(p.symbols[p.wrapperOf(name)])
	}
	for len(work) > 0 {
		g := work[len(work)-1]
		work = work[:len(work)-1]
		g.References(mark)
	}
	p.Remove(func(g *ir.Global) bool { return !live[g] })
	maps.DeleteFunc(p.symbols, func(_ string, g *ir.Global) bool { return !live[g] })
}
