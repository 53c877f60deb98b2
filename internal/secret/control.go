package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// control is what a function's secret branches decide. The analysis and the linearizer both read it,
// so they agree on what is public.
type control struct {
	*shape
	blocks    []secrecy             // whether the block runs
	phis      map[*ir.Value]secrecy // which input the phi takes
	divergent map[*loop]secrecy     // after how many rounds the loop is left
}

func newControl(s *shape) *control {
	return &control{s, make([]secrecy, len(s.rank)), map[*ir.Value]secrecy{}, map[*loop]secrecy{}}
}

// addBranch records that the terminator of from depends on a secret.
func (c *control) addBranch(from *ir.Block, why secrecy) {
	end, starts := c.after[from.ID], from.Succs()
	region := c.region(starts, end)
	var left *loop // the outermost loop in which ways from the branch do not meet within one round
	for l := c.cycleOf[from.ID]; l != nil && (!c.contains(l, end) || slices.Contains(region, l.header)); l = l.parent {
		for c.contains(l, end) {
			end = c.after[end.ID]
		}
		left, region = l, c.region([]*ir.Block{l.header}, end)
		c.divergent[l] = c.divergent[l].with(why)
	}
	for _, b := range region {
		c.blocks[b.ID] = c.blocks[b.ID].with(why)
	}
	if end != nil {
		region = append(region, end)
	}
	slices.SortFunc(region, func(a, b *ir.Block) int { return c.rank[a.ID] - c.rank[b.ID] })
	c.findJoins(from, left, region, end, why)
}

// region lists the blocks on ways from starts to end, without end.
func (c *control) region(starts []*ir.Block, end *ir.Block) (blocks []*ir.Block) {
	seen := map[*ir.Block]bool{end: true}
	for work := slices.Clone(starts); len(work) > 0; {
		b := work[len(work)-1]
		if work = work[:len(work)-1]; !seen[b] {
			seen[b], blocks, work = true, append(blocks, b), append(work, b.Succs()...)
		}
	}
	return blocks
}

type edge struct{ from, to *ir.Block }

// findJoins gives each way out of the branch a label, and follows the labels forward. Where two meet,
// the secret chooses between a phi's inputs.
func (c *control) findJoins(from *ir.Block, left *loop, region []*ir.Block, end *ir.Block, why secrecy) {
	labels := map[edge]edge{}
	arriving := map[*ir.Block]edge{}
	spread := func(b *ir.Block) {
		for _, to := range b.Succs() {
			label, labelled := arriving[b]
			if b == from || c.leavesDivergent(left, from, edge{b, to}) {
				label, labelled = edge{b, to}, true
			}
			if !labelled {
				continue
			}
			labels[edge{b, to}] = label
			if earlier, ok := arriving[to]; ok && earlier != label {
				label = edge{nil, to}
			}
			if !c.isBackEdge(b, to) {
				arriving[to] = label
			}
		}
	}
	spread(from)
	for _, b := range region {
		if b != end && b != from {
			spread(b)
		}
	}
	for _, b := range region {
		for _, phi := range b.Phis() {
			if c.irreducible || c.chooses(phi, labels) {
				c.phis[phi] = c.phis[phi].with(why)
			}
		}
	}
}

func (c *control) leavesDivergent(outermost *loop, from *ir.Block, e edge) bool {
	for l := c.cycleOf[from.ID]; outermost != nil && l != outermost.parent; l = l.parent {
		if c.contains(l, e.from) && !c.contains(l, e.to) {
			return true
		}
	}
	return false
}

// chooses reports whether a phi takes different values along different labels. The entries into a loop
// do not compete with its back edges.
func (c *control) chooses(phi *ir.Value, labels map[edge]edge) bool {
	for _, back := range [...]bool{false, true} {
		var first *ir.Value
		var firstLabel edge
		values, ways := false, false
		for i, from := range phi.Targets {
			label, ok := labels[edge{from, phi.Block}]
			if !ok || c.isBackEdge(from, phi.Block) != back || phi.Args[i].Op == ir.OpPoison {
				continue
			}
			if first == nil {
				first, firstLabel = phi.Args[i], label
			}
			values, ways = values || !same(first, phi.Args[i]), ways || label != firstLabel
		}
		if values && ways {
			return true
		}
	}
	return false
}

// same shows that two values are equal: the optimizer may compute one thing on both sides of a branch.
func same(a, b *ir.Value) bool {
	const deepest = 4
	var alike func(a, b *ir.Value, depth int) bool
	alike = func(a, b *ir.Value, depth int) bool {
		switch {
		case a == b:
			return true
		case a.Op != b.Op || a.Type != b.Type || a.Elem != b.Elem || a.Pred != b.Pred || a.Int != b.Int || a.Global != b.Global || depth == 0:
			return false
		case a.Op == ir.OpConst:
			return a.Type.Bits <= 64
		}
		isPlain := a.Op == ir.OpZero || a.Op == ir.OpGlobal || a.Op.IsPure() && a.Op < ir.OpExtractValue
		return isPlain && slices.EqualFunc(a.Args, b.Args, func(x, y *ir.Value) bool { return alike(x, y, depth-1) })
	}
	return alike(a, b, deepest)
}

// escapes says whether v, seen from a block, is from a round of a loop that a secret chose.
func (c *control) escapes(v *ir.Value, seenFrom *ir.Block) (why secrecy) {
	if len(c.divergent) == 0 || v.Block == nil || int(v.Block.ID) >= len(c.loopOf) {
		return why
	}
	for l := c.loopOf[v.Block.ID]; l != nil && !c.contains(l, seenFrom); l = l.parent {
		why = why.with(c.divergent[l])
	}
	return why
}
