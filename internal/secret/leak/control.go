package leak

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
)

// Control is what a function's secret branches decide. The analysis and the linearizer both read it,
// so they agree on what is public.
type Control struct {
	*cfg.Info
	blocks    []Secrecy             // whether the block runs
	phis      map[*ir.Value]Secrecy // which input the phi takes
	divergent map[*ir.Loop]Secrecy  // after how many iterations the loop is left
	covers    []cover               // by block
}

// cover is the last branch within one iteration whose region held a block.
type cover struct {
	end   *ir.Block
	cycle *ir.Loop
	kinds Kinds
}

// NewControl says that no branch is secret.
func NewControl(s *cfg.Info) *Control {
	return &Control{s, make([]Secrecy, len(s.Rank)), map[*ir.Value]Secrecy{}, map[*ir.Loop]Secrecy{}, make([]cover, len(s.Rank))}
}

// OfBlock is the secrecy of whether b runs.
func (c *Control) OfBlock(b *ir.Block) Secrecy { return c.blocks[b.ID] }

// OfPhi is the secrecy of which input a phi takes.
func (c *Control) OfPhi(phi *ir.Value) Secrecy { return c.phis[phi] }

// Decides is the secret that decides whether b runs, or nil.
func (c *Control) Decides(b *ir.Block) *Step { return c.blocks[b.ID].Why }

// Diverges is the secret that decides when l is left, or nil.
func (c *Control) Diverges(l *ir.Loop) *Step { return c.divergent[l].Why }

// Selects reports whether a secret decides which input a phi takes.
func (c *Control) Selects(phi *ir.Value) bool { return c.phis[phi].Taint != 0 }

// Escapes reports whether v, seen from a block, is from an iteration that a secret chose.
func (c *Control) Escapes(v *ir.Value, seenFrom *ir.Block) bool {
	return c.OfEscape(v, seenFrom).Taint != 0
}

// AddBranch records that the terminator of from depends on a secret.
func (c *Control) AddBranch(from *ir.Block, why Secrecy) {
	end, starts := c.IPostDom[from.ID], from.Succs()
	if c.addsNothing(from, why) {
		return
	}
	region := c.region(starts, end)
	var left *ir.Loop // the outermost loop in which ways from the branch do not meet within one iteration
	for l := c.CycleOf[from.ID]; l != nil && (!c.Contains(l, end) || slices.Contains(region, l.Header)); l = l.Parent {
		for c.Contains(l, end) {
			end = c.IPostDom[end.ID]
		}
		left, region = l, c.region([]*ir.Block{l.Header}, end)
		c.divergent[l] = c.divergent[l].With(why)
	}
	for _, b := range region {
		if c.blocks[b.ID] = c.blocks[b.ID].With(why); left == nil {
			c.covers[b.ID] = cover{end, c.CycleOf[from.ID], why.Taint}
		}
	}
	if end != nil {
		region = append(region, end)
	}
	slices.SortFunc(region, func(a, b *ir.Block) int { return c.Rank[a.ID] - c.Rank[b.ID] })
	c.findJoins(from, left, region, end, why)
}

// addsNothing keeps a chain of early returns linear. Each one's region lies in that of the one before. If one of its two
// ways goes straight to the end, the two meet nowhere else.
func (c *Control) addsNothing(from *ir.Block, why Secrecy) bool {
	end, earlier := c.IPostDom[from.ID], c.covers[from.ID]
	if earlier.end != end || earlier.cycle != c.CycleOf[from.ID] || why.Taint&^earlier.kinds != 0 || len(from.Succs()) != 2 || c.Irreducible ||
		end != nil && slices.ContainsFunc(end.Phis(), func(phi *ir.Value) bool { return why.Taint&^c.phis[phi].Taint != 0 }) {
		return false
	}
	return slices.ContainsFunc(from.Succs(), func(b *ir.Block) bool {
		return b == end || len(c.Preds[b.ID]) == 1 && (len(b.Succs()) == 0 || len(b.Succs()) == 1 && b.Succs()[0] == end)
	})
}

// region lists the blocks on ways from starts to end, without end.
func (c *Control) region(starts []*ir.Block, end *ir.Block) (blocks []*ir.Block) {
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
func (c *Control) findJoins(from *ir.Block, left *ir.Loop, region []*ir.Block, end *ir.Block, why Secrecy) {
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
			if !c.IsBackEdge(b, to) {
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
			if c.Irreducible || c.chooses(phi, labels) {
				c.phis[phi] = c.phis[phi].With(why)
			}
		}
	}
}

func (c *Control) leavesDivergent(outermost *ir.Loop, from *ir.Block, e edge) bool {
	for l := c.CycleOf[from.ID]; outermost != nil && l != outermost.Parent; l = l.Parent {
		if c.Contains(l, e.from) && !c.Contains(l, e.to) {
			return true
		}
	}
	return false
}

// chooses reports whether a phi takes different values along different labels. The entries into a loop
// do not compete with its back edges.
func (c *Control) chooses(phi *ir.Value, labels map[edge]edge) bool {
	for _, back := range [...]bool{false, true} {
		var first *ir.Value
		var firstLabel edge
		values, ways := false, false
		for i, from := range phi.Targets {
			label, ok := labels[edge{from, phi.Block}]
			if !ok || c.IsBackEdge(from, phi.Block) != back || phi.Args[i].Op == ir.OpPoison {
				continue
			}
			if first == nil {
				first, firstLabel = phi.Args[i], label
			}
			values, ways = values || !Same(first, phi.Args[i]), ways || label != firstLabel
		}
		if values && ways {
			return true
		}
	}
	return false
}

// Same shows that two values are equal: the optimizer may compute one thing on both sides of a branch.
func Same(a, b *ir.Value) bool {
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

// OfEscape is the secrecy of which iteration v is from, seen from a block.
func (c *Control) OfEscape(v *ir.Value, seenFrom *ir.Block) (why Secrecy) {
	if len(c.divergent) == 0 || v.Block == nil || int(v.Block.ID) >= len(c.LoopOf) {
		return why
	}
	for l := c.LoopOf[v.Block.ID]; l != nil && !c.Contains(l, seenFrom); l = l.Parent {
		why = why.With(c.divergent[l])
	}
	return why
}
