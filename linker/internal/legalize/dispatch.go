package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The optimizer keeps an interpreter's variables in registers, with a phi for each where its opcodes meet. LLVM's vectorizer of
// straight code then needs a time that grows with the cube of their number: 27 s for 100 opcodes that have two variables each.
const fewestOpcodes, mostVariables = 16, 48

// spareDispatchers keeps the vectorizers out of such a function. The attribute does not reach the pexe.
func spareDispatchers(p *program) {
	for f := range p.EachFunction() {
		if carriedVariables(f) > mostVariables && !f.Attrs.OfFunc().Has(ir.AttrNoImplicitFloat) {
			f.Attrs = f.Attrs.WithFunc(append(ir.AttrSet{{Kind: ir.AttrNoImplicitFloat}}, f.Attrs.OfFunc()...))
		}
	}
}

// carriedVariables counts the phis at a function's busiest join, and the fixed places in memory that may become more of them.
func carriedVariables(f *ir.Global) int {
	type place struct {
		base   any
		offset uint64
	}
	phis, places, seen := 0, map[place]bool{}, map[*ir.Block]bool{}
	for _, b := range f.Blocks {
		if own := b.Phis(); len(own) > 0 && len(own[0].Args) >= fewestOpcodes {
			phis = max(phis, len(own))
		}
		if len(b.Succs()) < fewestOpcodes {
			continue
		}
		for _, opcode := range b.Succs() {
			if seen[opcode] {
				continue
			}
			if seen[opcode] = true; slices.ContainsFunc(opcode.Values, func(v *ir.Value) bool { return v.Op.IsCall() }) {
				continue // a callee might read or write them
			}
			for _, v := range opcode.Values {
				if v.Op != ir.OpLoad {
					continue
				}
				base, offset := v.Args[0], uint64(0)
				if base.Op == ir.OpGEP && len(base.Args) == 2 && base.Args[1].Op == ir.OpConst {
					base, offset = base.Args[0], base.Args[1].Int*base.Elem.Size()
				}
				switch base.Op {
				case ir.OpGlobal:
					places[place{base.Global, offset}] = true
				case ir.OpParam:
					places[place{base, offset}] = true
				}
			}
		}
	}
	return phis + len(places)
}
