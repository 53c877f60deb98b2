package optimize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// plainCounters spares a program with one thread the atomic additions with which coverage and profiles count.
func plainCounters(p *program) {
	if p.hasThreads() || !slices.ContainsFunc(p.Globals, isCounters) {
		return
	}
	for f := range p.EachFunction() {
		if !slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, counts) }) {
			continue
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if !counts(v) {
				return v
			}
			old := b.Load(v.Type, v.Args[0], v.Align())
			b.Store(b.Binary(ir.OpAdd, old, v.Args[1]), v.Args[0], v.Align())
			return old
		})
	}
}

func isCounters(g *ir.Global) bool {
	return g.Section == "__llvm_prf_cnts" || strings.HasPrefix(g.Name, "__llvm_gcov_ctr")
}

func counts(v *ir.Value) bool {
	if v.Op != ir.OpAtomicRMW || v.Int != ir.RMWAdd {
		return false
	}
	base := v.Args[0]
	for base.Op == ir.OpGEP {
		base = base.Args[0]
	}
	return base.Op == ir.OpGlobal && isCounters(base.Global)
}
