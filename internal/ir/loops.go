package ir

import "slices"

// BlockOrder is a function's reverse postorder, which tells back edges from others. Slices are indexed by block ID.
// Like all in this file, it is out of date once an edge changes.
type BlockOrder struct {
	Order []*Block
	Rank  []int // the place in Order
	Preds [][]*Block
}

// BlockOrder numbers the reachable blocks.
func (g *Global) BlockOrder() *BlockOrder {
	o := &BlockOrder{g.ReversePostorder(), make([]int, g.NumBlocks), g.Preds()}
	for i, b := range o.Order {
		o.Rank[b.ID] = i
	}
	return o
}

// IsBackEdge reports whether an edge retreats in the order. Every cycle has such an edge, even an irreducible one.
func (o *BlockOrder) IsBackEdge(from, to *Block) bool { return o.Rank[to.ID] <= o.Rank[from.ID] }

// Loop is a natural loop: a header, and the blocks that reach one of its latches without passing it.
type Loop struct {
	Header  *Block
	Parent  *Loop
	Latches []*Block // the blocks that branch back to the header
	Blocks  []*Block // those of inner loops too
}

// Holds reports whether inner is l, or lies in it. A nil loop stands for the whole function.
func (l *Loop) Holds(inner *Loop) bool {
	for inner != nil && inner != l {
		inner = inner.Parent
	}
	return inner == l
}

// SimpleLoop returns the loop of one back edge, if it has no other back edge in it and at most so many blocks.
// Its cost does not grow with the function, as that of Loops does with the depth of nesting. Parent is left nil.
func (o *BlockOrder) SimpleLoop(latch, header *Block, mostBlocks int) *Loop {
	l := &Loop{Header: header, Latches: []*Block{latch}, Blocks: []*Block{latch}}
	for i := 0; i < len(l.Blocks); i++ { // the list grows
		b := l.Blocks[i]
		if len(l.Blocks) > mostBlocks || o.Rank[b.ID] < o.Rank[header.ID] {
			return nil
		}
		for _, p := range o.Preds[b.ID] {
			switch {
			case o.IsBackEdge(p, b) && (b != header || p != latch):
				return nil
			case b != header && !slices.Contains(l.Blocks, p):
				l.Blocks = append(l.Blocks, p)
			}
		}
	}
	return l
}

// LoopInfo is the forest of a function's natural loops.
type LoopInfo struct {
	*BlockOrder
	Dom         *DomTree
	Loops       []*Loop // each before those in it
	LoopOf      []*Loop // the innermost one
	Irreducible bool    // some cycle has more than one entry, and so is in no Loop of its own
}

// Loops meets outer loops first, so an inner one overwrites their claim on its blocks.
func (g *Global) Loops() *LoopInfo {
	info := &LoopInfo{BlockOrder: g.BlockOrder(), Dom: g.Dominators(), LoopOf: make([]*Loop, g.NumBlocks)}
	for _, header := range info.Order {
		l := &Loop{Header: header, Parent: info.LoopOf[header.ID], Blocks: []*Block{header}}
		for _, p := range info.Preds[header.ID] {
			if info.IsBackEdge(p, header) && info.Dom.Dominates(header, p) {
				l.Latches = append(l.Latches, p)
			} else if info.IsBackEdge(p, header) {
				info.Irreducible = true
			}
		}
		if len(l.Latches) == 0 {
			continue
		}
		info.Loops, info.LoopOf[header.ID] = append(info.Loops, l), l
		for work := slices.Clone(l.Latches); len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; info.LoopOf[b.ID] != l {
				info.LoopOf[b.ID], l.Blocks, work = l, append(l.Blocks, b), append(work, info.Preds[b.ID]...)
			}
		}
	}
	return info
}

// Contains reports whether b, which may be nil, lies in l.
func (info *LoopInfo) Contains(l *Loop, b *Block) bool { return b != nil && l.Holds(info.LoopOf[b.ID]) }

// PostDominators lists each block's immediate post-dominator: the nearest block that every way out of the function
// passes through, or nil. Blocks that ignore accepts are no way out. It takes the dominators of the reversed graph.
func (o *BlockOrder) PostDominators(ignore func(*Block) bool) []*Block {
	reversed := NewGlobal(Function, "", Func(Void))
	end := reversed.Define()
	mirror, original := make([]*Block, len(o.Rank)), map[*Block]*Block{}
	for _, b := range o.Order {
		mirror[b.ID] = reversed.NewBlock()
		original[mirror[b.ID]] = b
	}
	link := func(from *Block, to []*Block) {
		branch := (&Builder{Block: from}).Op(OpSwitch, Void)
		for _, b := range to {
			branch.Targets = append(branch.Targets, mirror[b.ID])
		}
	}
	var exits []*Block
	leaves := make([]bool, len(o.Rank))
	addExit := func(exit *Block) {
		exits = append(exits, exit)
		for work := []*Block{exit}; len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; !leaves[b.ID] {
				leaves[b.ID], work = true, append(work, o.Preds[b.ID]...)
			}
		}
	}
	for _, b := range o.Order {
		if link(mirror[b.ID], o.Preds[b.ID]); len(b.Succs()) == 0 && !ignore(b) {
			addExit(b)
		}
	}
	for _, b := range slices.Backward(o.Order) { // an endless loop is left, as it were, from its last block
		if !leaves[b.ID] && !ignore(b) {
			addExit(b)
		}
	}
	link(end, exits)
	tree, parents := reversed.Dominators(), make([]*Block, len(o.Rank))
	for _, b := range o.Order {
		parents[b.ID] = original[tree.Parent(mirror[b.ID])]
	}
	return parents
}
