package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// stepFinder(pointer, table) stands for the pointer's index in the table, or a larger number if it is not there.
const stepFinder = "pnacl.musttail.find"

// lowerStepFinders puts the functions of each table side by side, so that the ABI gives them evenly spaced
// pointers, and finding one is a subtraction. The table stays, as it is what gives them all a pointer.
func lowerStepFinders(p *program) {
	finder := p.symbols[stepFinder]
	if finder == nil {
		return
	}
	shifts := map[*ir.Type]int{}
	groups, _ := abi.NumberFunctions(p.Module, abi.Version)
	for _, g := range groups {
		shifts[g.Signature] = g.Shift
	}
	var inOrder []*ir.Global
	listed := map[*ir.Global]bool{}
	p.rewrite(func(v *ir.Value) bool { return v.Callee() == finder }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		table := v.Args[2].Global
		first := table.Init.Args[0]
		if !listed[first.Global] {
			for _, member := range table.Init.Args {
				inOrder, listed[member.Global] = append(inOrder, member.Global), true
			}
		}
		number := func(pointer *ir.Value) *ir.Value { return b.Cast(ir.OpPtrToInt, pointer, ir.I32) }
		return abi.Index(b, number(v.Args[1]), number(first), shifts[abi.Signature(first.Global.Type)])
	})
	p.Remove(func(g *ir.Global) bool { return g == finder || listed[g] })
	p.Globals = slices.Concat(p.Globals, inOrder)
}
