package ir

import "slices"

// Preds lists, by block ID, each block's predecessors, once for each edge.
func (g *Global) Preds() [][]*Block {
	preds := make([][]*Block, g.NumBlocks)
	for _, b := range g.Blocks {
		for _, s := range b.Succs() {
			preds[s.ID] = append(preds[s.ID], b)
		}
	}
	return preds
}

// ReversePostorder lists the reachable blocks, each before its successors but for back edges.
func (g *Global) ReversePostorder() []*Block {
	type frame struct {
		block *Block
		left  int
	}
	seen := make([]bool, g.NumBlocks)
	order := make([]*Block, 0, len(g.Blocks))
	entry := g.Blocks[0]
	seen[entry.ID] = true
	stack := []frame{{entry, len(entry.Succs())}}
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			continue
		}
		top.left--
		if s := top.block.Succs()[top.left]; !seen[s.ID] {
			seen[s.ID] = true
			stack = append(stack, frame{s, len(s.Succs())})
		}
	}
	slices.Reverse(order)
	return order
}

// Prune removes the blocks that cannot be reached, and the inputs of phis whose edges are gone.
// Call it after taking targets away from terminators.
func (g *Global) Prune() {
	reached := make([]bool, g.NumBlocks)
	for _, b := range g.ReversePostorder() {
		reached[b.ID] = true
	}
	g.Blocks = slices.DeleteFunc(g.Blocks, func(b *Block) bool {
		if !reached[b.ID] {
			for _, v := range b.Values {
				v.Block = nil
			}
		}
		return !reached[b.ID]
	})
	preds, edges := g.Preds(), make([]int, g.NumBlocks)
	for _, b := range g.Blocks {
		for _, phi := range b.Phis() {
			for _, p := range preds[b.ID] {
				edges[p.ID]++
			}
			kept := 0
			for i, p := range phi.Targets {
				if edges[p.ID] > 0 {
					edges[p.ID]--
					phi.Args[kept], phi.Targets[kept] = phi.Args[i], p
					kept++
				}
			}
			phi.Args, phi.Targets = phi.Args[:kept], phi.Targets[:kept]
			for _, p := range preds[b.ID] {
				edges[p.ID] = 0
			}
		}
	}
	g.forgetRemoved()
}

// DomTree is a function's dominator tree. It is out of date once an edge changes.
type DomTree struct {
	Order       []*Block // reverse postorder
	parent      []*Block
	enter, size []int32 // a block's descendants are numbered from enter, and count size
}

// Dominators computes the tree by iterating over the reverse postorder (Cooper, Harvey and Kennedy).
func (g *Global) Dominators() *DomTree {
	d := &DomTree{g.ReversePostorder(), make([]*Block, g.NumBlocks), make([]int32, g.NumBlocks), make([]int32, g.NumBlocks)}
	rank := make([]int32, g.NumBlocks)
	for i, b := range d.Order {
		rank[b.ID] = int32(i)
	}
	preds, entry := g.Preds(), d.Order[0]
	for _, list := range preds { // deepest first: meeting many predecessors along one chain is then linear
		slices.SortFunc(list, func(a, b *Block) int { return int(rank[b.ID] - rank[a.ID]) })
	}
	d.parent[entry.ID] = entry
	for changed := true; changed; {
		changed = false
		for _, b := range d.Order[1:] {
			var common *Block
			for _, p := range preds[b.ID] {
				if d.parent[p.ID] == nil {
					continue
				}
				for common != nil && p != common {
					if rank[p.ID] > rank[common.ID] {
						p = d.parent[p.ID]
					} else {
						common = d.parent[common.ID]
					}
				}
				common = p
			}
			if d.parent[b.ID] != common {
				d.parent[b.ID], changed = common, true
			}
		}
	}
	d.parent[entry.ID] = nil
	d.number()
	return d
}

func (d *DomTree) number() {
	for _, b := range slices.Backward(d.Order) {
		d.size[b.ID]++
		if p := d.parent[b.ID]; p != nil {
			d.size[p.ID] += d.size[b.ID]
		}
	}
	next := make([]int32, len(d.parent))
	for _, b := range d.Order {
		if p := d.parent[b.ID]; p != nil {
			d.enter[b.ID] = next[p.ID]
			next[p.ID] += d.size[b.ID]
		}
		next[b.ID] = d.enter[b.ID] + 1
	}
}

// Parent is b's immediate dominator; nil for the entry and for unreachable blocks.
func (d *DomTree) Parent(b *Block) *Block { return d.parent[b.ID] }

// Reaches reports whether a path leads from the entry to b.
func (d *DomTree) Reaches(b *Block) bool { return d.size[b.ID] > 0 }

// Dominates reports whether every path from the entry to b passes through a. A block dominates itself.
func (d *DomTree) Dominates(a, b *Block) bool {
	return !d.Reaches(b) || d.enter[a.ID] <= d.enter[b.ID] && d.enter[b.ID] < d.enter[a.ID]+d.size[a.ID]
}
