package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
)

// ways finds the blocks that cannot be avoided. Its slices are by block ID.
type ways struct {
	*cfg.Info
	depth []int // in the dominator tree
	// highest is the least depth to which an edge leads from a block or from what it dominates. A return counts as -1.
	highest []int
	steps   int // how many edges mustFollow has taken, which a test holds to the function's size
}

func waysOf(c *cfg.Info) *ways {
	w := &ways{Info: c, depth: make([]int, len(c.Rank)), highest: make([]int, len(c.Rank))}
	for _, b := range c.Order[1:] {
		w.depth[b.ID] = w.depth[c.Dom.Parent(b).ID] + 1
	}
	copy(w.highest, w.depth)
	for _, b := range slices.Backward(c.Order) {
		if cfg.OnlyTraps(b) {
			continue
		}
		if len(b.Succs()) == 0 {
			w.highest[b.ID] = -1
		}
		for _, next := range b.Succs() {
			if !cfg.OnlyTraps(next) {
				w.highest[b.ID] = min(w.highest[b.ID], w.depth[next.ID])
			}
		}
		if parent := c.Dom.Parent(b); parent != nil {
			w.highest[parent.ID] = min(w.highest[parent.ID], w.highest[b.ID])
		}
	}
	return w
}

// mustFollow reports whether every way from parent leads to b, within one iteration of the loop around b.
func (w *ways) mustFollow(parent, b *ir.Block) bool {
	isBeyond := w.LoopOf[parent.ID] != nil && !w.Contains(w.LoopOf[parent.ID], b)
	seen := map[*ir.Block]bool{b: true}
	for work := [][]*ir.Block{parent.Succs()}; len(work) > 0; {
		rest := &work[len(work)-1]
		if len(*rest) == 0 {
			work = work[:len(work)-1]
			continue
		}
		next := (*rest)[0]
		if *rest, w.steps = (*rest)[1:], w.steps+1; seen[next] || cfg.OnlyTraps(next) {
			continue
		}
		if len(next.Succs()) == 0 || !w.Dom.Dominates(parent, next) || next == parent && !isBeyond {
			return false
		}
		// What next dominates may be all the rest of the function. If b is no part of that, it is enough that a way leads out.
		if above := w.depth[parent.ID] - w.highest[next.ID]; !w.Dom.Dominates(next, b) && (above > 0 || above == 0 && !isBeyond) {
			return false
		}
		seen[next], work = true, append(work, next.Succs())
	}
	return true
}
