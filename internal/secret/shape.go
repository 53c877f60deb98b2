package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// shape is a function's dominators, post-dominators and loops. Slices are indexed by block ID.
type shape struct {
	dom         *ir.DomTree
	rank        []int       // in reverse postorder
	after       []*ir.Block // the nearest block that every way out passes through; nil for the function's end
	loops       []*loop
	loopOf      []*loop // the innermost one, with its ways out
	cycleOf     []*loop // the innermost one to whose header the block can return
	irreducible bool
}

type loop struct {
	header  *ir.Block
	parent  *loop
	latches []*ir.Block
	blocks  []*ir.Block // those of inner loops too
}

func isBranch(v *ir.Value) bool {
	return len(v.Targets) > 1 && (v.Op == ir.OpBr || v.Op == ir.OpSwitch)
}

func isTrapCall(v *ir.Value) bool {
	name := v.CalleeName()
	return name == "llvm.trap" || name == abi.IntrinsicTrap
}

// onlyTraps reports whether a block does nothing but stop the program. It is no way out of the function.
func onlyTraps(b *ir.Block) bool {
	return b != b.Func.Blocks[0] && !slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
		return v.Op != ir.OpUnreachable && !v.Op.IsDebug() && (!isTrapCall(v) || v.Args[len(v.Args)-1].IsLocal())
	})
}

func shapeOf(f *ir.Global) *shape {
	s := &shape{dom: f.Dominators(), rank: make([]int, f.NumBlocks), loopOf: make([]*loop, f.NumBlocks)}
	for i, b := range s.dom.Order {
		s.rank[b.ID] = i
	}
	preds := f.Preds()
	s.findLoops(preds)
	s.findPostDominators(f, preds)
	s.absorbExits(preds)
	return s
}

func (s *shape) isBackEdge(from, to *ir.Block) bool { return s.rank[to.ID] <= s.rank[from.ID] }

func (s *shape) contains(l *loop, b *ir.Block) bool {
	return b != nil && l.holds(s.loopOf[b.ID])
}

// ends reports whether a branch to b gives up going round l, other than by a trap.
func (s *shape) ends(l *loop, b *ir.Block) bool { return !l.holds(s.cycleOf[b.ID]) && !onlyTraps(b) }

func (l *loop) holds(inner *loop) bool {
	for inner != nil && inner != l {
		inner = inner.parent
	}
	return inner == l
}

// absorbExits counts the blocks on one way out of a loop as part of the round that takes it. In
// "if (secret) return table[i];" the index is then public, as it is everywhere else in the loop.
// The end of an outer loop's round is left to that loop, whose counter would else seem to be chosen with the round.
func (s *shape) absorbExits(preds [][]*ir.Block) {
	s.cycleOf = slices.Clone(s.loopOf)
	for _, b := range s.dom.Order[1:] {
		l, own := s.loopOf[preds[b.ID][0].ID], s.loopOf[b.ID]
		if l == nil || l == own || own != nil && (own.header == b || !own.holds(l) || slices.Contains(own.latches, b)) || onlyTraps(b) ||
			slices.ContainsFunc(preds[b.ID], func(p *ir.Block) bool { return s.loopOf[p.ID] != l }) {
			continue
		}
		next := l.header
		for s.contains(l, next) {
			next = s.after[next.ID]
		}
		if next != b { // or every way out leads here
			for s.loopOf[b.ID] = l; l != own; l = l.parent {
				l.blocks = append(l.blocks, b)
			}
		}
	}
}

// findLoops meets outer loops first, so an inner one overwrites their claim on its blocks.
func (s *shape) findLoops(preds [][]*ir.Block) {
	for _, header := range s.dom.Order {
		l := &loop{header: header, parent: s.loopOf[header.ID], blocks: []*ir.Block{header}}
		for _, p := range preds[header.ID] {
			if s.isBackEdge(p, header) && s.dom.Dominates(header, p) {
				l.latches = append(l.latches, p)
			} else if s.isBackEdge(p, header) {
				s.irreducible = true
			}
		}
		if len(l.latches) == 0 {
			continue
		}
		s.loops, s.loopOf[header.ID] = append(s.loops, l), l
		for work := slices.Clone(l.latches); len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; s.loopOf[b.ID] != l {
				s.loopOf[b.ID], l.blocks, work = l, append(l.blocks, b), append(work, preds[b.ID]...)
			}
		}
	}
}

// findPostDominators takes the dominators of the reversed graph.
func (s *shape) findPostDominators(f *ir.Global, preds [][]*ir.Block) {
	reversed := ir.NewGlobal(ir.Function, "", ir.Func(ir.Void))
	end := reversed.Define()
	mirror, original := make([]*ir.Block, f.NumBlocks), map[*ir.Block]*ir.Block{}
	for _, b := range s.dom.Order {
		mirror[b.ID] = reversed.NewBlock()
		original[mirror[b.ID]] = b
	}
	link := func(from *ir.Block, to []*ir.Block) {
		branch := (&ir.Builder{Block: from}).Op(ir.OpSwitch, ir.Void)
		for _, b := range to {
			branch.Targets = append(branch.Targets, mirror[b.ID])
		}
	}
	var exits []*ir.Block
	leaves := make([]bool, f.NumBlocks)
	addExit := func(exit *ir.Block) {
		exits = append(exits, exit)
		for work := []*ir.Block{exit}; len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; !leaves[b.ID] {
				leaves[b.ID], work = true, append(work, preds[b.ID]...)
			}
		}
	}
	for _, b := range s.dom.Order {
		if link(mirror[b.ID], preds[b.ID]); len(b.Succs()) == 0 && !onlyTraps(b) {
			addExit(b)
		}
	}
	for _, b := range slices.Backward(s.dom.Order) { // an endless loop is left, as it were, from its last block
		if !leaves[b.ID] && !onlyTraps(b) {
			addExit(b)
		}
	}
	link(end, exits)
	tree := reversed.Dominators()
	s.after = make([]*ir.Block, f.NumBlocks)
	for _, b := range s.dom.Order {
		s.after[b.ID] = original[tree.Parent(mirror[b.ID])]
	}
}
