package simplify

import "github.com/rules-pnacl/pnacl/internal/ir"

// lowerComputedGoto makes the address of a label its number in its function, from 1, and indirectbr a switch.
func lowerComputedGoto(p *program) {
	numbers, counts := map[*ir.Block]int64{}, map[*ir.Global]int64{}
	number := func(label *ir.Block) *ir.Value {
		if numbers[label] == 0 {
			counts[label.Func]++
			numbers[label] = counts[label.Func]
		}
		return ir.Const32(numbers[label])
	}
	seen := map[*ir.Value]bool{}
	visit := func(v *ir.Value) {
		if v.Op == ir.OpBlockAddress {
			*v = *ir.ConstCast(ir.OpIntToPtr, number(v.Targets[0]), ir.Ptr)
		}
	}
	for _, g := range p.Globals {
		if g.Init != nil {
			g.Init.Leaves(seen, visit)
		}
		for v := range g.Instructions() {
			for _, a := range v.Args {
				a.Leaves(seen, visit)
			}
		}
	}

	for _, f := range p.Functions() {
		if !contains(f, is(ir.OpIndirectBr)) {
			continue
		}
		wild := &ir.Builder{Block: f.NewBlock()}
		wild.Unreachable()
		for _, block := range f.Blocks {
			jump := block.Terminator()
			if jump.Op != ir.OpIndirectBr {
				continue
			}
			block.Values = block.Values[:len(block.Values)-1]
			b := &ir.Builder{Block: block, Loc: jump.Loc}
			choice := b.Switch(b.Cast(ir.OpPtrToInt, jump.Args[0], ir.I32), wild.Block)
			listed := map[*ir.Block]bool{}
			for _, label := range jump.Targets {
				if !listed[label] {
					listed[label] = true
					choice.AddCase(number(label), label)
				}
			}
		}
		f.Prune()
	}
}
