package legalize

import (
	"maps"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// keepReachableAndHelpers removes what no entry point reaches, but for what later passes may call.
func keepReachableAndHelpers(p *program) {
	for f := range p.EachFunction() {
		f.Personality = nil
	}
	keep(p, Helpers(p.Module)...)
}

// keepReachable removes what no entry point reaches.
func keepReachable(p *program) { keep(p) }

func keep(p *program, roots ...string) {
	var kept []*ir.Global
	for _, name := range append(roots, abi.Entries(p.library)...) {
		kept = append(kept, p.symbols[p.wrapperOf(name)])
	}
	live := ir.Reachable(kept...)
	p.Remove(func(g *ir.Global) bool { return !live[g] })
	maps.DeleteFunc(p.symbols, func(_ string, g *ir.Global) bool { return !live[g] })
}
