package ir

// Rewrite passes each instruction of a function to rule, with a builder that stands where the instruction stood.
// It first prunes what cannot be reached, then goes in reverse postorder, so the operands of any instruction
// but a phi have been replaced by the time that rule sees it. rule returns
//
//   - v, to keep it after whatever rule emitted;
//   - another value, to drop v and use that value in its place;
//   - nil, to drop a v that has no uses, or that rule placed itself with Keep.
//
// rule may add blocks and leave the builder in one of them: the rest of the block follows there, and the phis of
// its successors are told. A rule that emits code around a phi must leave the phis first in the block.
func (g *Global) Rewrite(rule func(b *Builder, v *Value) *Value) {
	defer Blame(g)
	g.Prune()
	replaced := map[*Value]*Value{}
	old := g.Blocks
	oldBlocks := g.NumBlocks
	added, ends := make([][]*Block, oldBlocks), make([]*Block, oldBlocks)
	for _, block := range g.ReversePostorder() {
		values, before := block.Values, len(g.Blocks)
		block.Values = make([]*Value, 0, len(values))
		b := &Builder{Block: block}
		for _, v := range values {
			if len(replaced) > 0 && v.Op != OpPhi {
				for i, a := range v.Args {
					v.Args[i] = resolve(replaced, a)
				}
			}
			b.Loc, v.Block = v.Loc, nil
			if result := rule(b, v); result == v {
				b.Keep(v)
			} else if result != nil {
				replaced[v] = result
			}
		}
		added[block.ID], ends[block.ID] = g.Blocks[before:], b.Block
	}

	layout := make([]*Block, 0, len(g.Blocks))
	for _, block := range old {
		layout = append(append(layout, block), added[block.ID]...)
	}
	g.Blocks = layout
	renameMovedEdges(old, ends, oldBlocks)
	g.Replace(replaced)
	g.forgetRemoved()
}

// renameMovedEdges makes each phi in the old blocks name the block in which its predecessor now ends.
func renameMovedEdges(old, ends []*Block, oldBlocks int32) {
	for _, block := range old {
		for _, phi := range block.Phis() {
			for i, p := range phi.Targets {
				if p.ID < oldBlocks {
					phi.Targets[i] = ends[p.ID]
				}
			}
		}
	}
}
