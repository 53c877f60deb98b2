package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// lowerComputedGoto makes the address of a label its number in its function, from 1, and indirectbr a switch.
//
//	indirectbr %target, [%a, %b]        switch %target: 1 → %a, 2 → %b, else trap
func lowerComputedGoto(p *program) {
	numbers, counts := map[*ir.Block]int64{}, map[*ir.Global]int64{}
	number := func(label *ir.Block) *ir.Value {
		if numbers[label] == 0 {
			counts[label.Func]++
			numbers[label] = counts[label.Func]
		}
		return ir.Const32(numbers[label])
	}
	labels := map[*ir.Value]*ir.Block{}
	p.EachConstant(func(v *ir.Value) {
		if v.Op == ir.OpBlockAddress {
			labels[v] = v.Targets[0]
			*v = *ir.ConstCast(ir.OpIntToPtr, number(v.Targets[0]), ir.Ptr)
		}
	})

	for f := range p.EachFunction() {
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
			if switchOnIndex(b, jump, labels, wild.Block) {
				continue
			}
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

// switchOnIndex lowers an interpreter's "goto *table[index]", so that only the switch's own table is loaded.
func switchOnIndex(b *ir.Builder, jump *ir.Value, labels map[*ir.Value]*ir.Block, wild *ir.Block) bool {
	load := jump.Args[0]
	if load.Op != ir.OpLoad || load.Flags&ir.Volatile != 0 || load.Args[0].Op != ir.OpGEP || len(load.Args[0].Args) != 2 {
		return false
	}
	entry := load.Args[0]
	table, index := entry.Args[0].Global, entry.Args[1]
	if entry.Args[0].Op != ir.OpGlobal || !table.Constant || table.Init == nil || table.Init.Op != ir.OpAggregate ||
		table.Type.Kind != ir.ArrayKind || table.Type.Elem != ir.Ptr || entry.Elem.Size() != ir.Ptr.Size() || index.Type != ir.I32 {
		return false
	}
	allowed := map[*ir.Block]bool{}
	for _, label := range jump.Targets {
		allowed[label] = true
	}
	choice, reached := b.Switch(index, wild), map[*ir.Block]bool{}
	for i, member := range table.Init.Args {
		label := labels[member]
		if !allowed[label] {
			continue
		}
		if reached[label] {
			for _, phi := range label.Phis() {
				phi.AddIncoming(phi.Incoming(b.Block), b.Block)
			}
		}
		reached[label] = true
		choice.AddCase(ir.Const32(int64(i)), label)
	}
	return true
}
