// Package cfg is a function's control flow as the tracking of secrets sees it. It differs from what package ir finds in
// two ways: a block that only traps is no way out, and the blocks on a way out of a loop belong to the loop.
package cfg

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Info is a function's dominators, post-dominators and loops. Slices are indexed by block ID.
type Info struct {
	*ir.LoopInfo             // a loop there also has the blocks on its ways out; see absorbExits
	IPostDom     []*ir.Block // the immediate post-dominator; nil for the function's end
	CycleOf      []*ir.Loop  // the innermost loop to whose header the block can return
}

// IsBranch reports whether v chooses among several blocks.
func IsBranch(v *ir.Value) bool {
	return len(v.Targets) > 1 && (v.Op == ir.OpBr || v.Op == ir.OpSwitch)
}

// IsTrapCall reports whether v stops the program.
func IsTrapCall(v *ir.Value) bool {
	name := v.CalleeName()
	return name == "llvm.trap" || name == abi.IntrinsicTrap
}

// OnlyTraps reports whether a block does nothing but stop the program. It is no way out of the function.
func OnlyTraps(b *ir.Block) bool {
	return b != b.Func.Blocks[0] && !slices.ContainsFunc(b.Values, func(v *ir.Value) bool {
		return v.Op != ir.OpUnreachable && !v.Op.IsDebug() && (!IsTrapCall(v) || v.Args[len(v.Args)-1].IsLocal())
	})
}

// Of analyses a function that has no unreachable blocks.
func Of(f *ir.Global) *Info {
	s := &Info{LoopInfo: f.Loops()}
	s.IPostDom = s.PostDominators(OnlyTraps)
	s.absorbExits()
	return s
}

// Ends reports whether a branch to b gives up going round l, other than by a trap.
func (s *Info) Ends(l *ir.Loop, b *ir.Block) bool { return !l.Holds(s.CycleOf[b.ID]) && !OnlyTraps(b) }

// absorbExits counts the blocks on one way out of a loop as part of the iteration that takes it. In
// "if (secret) return table[i];" the index is then public, as it is everywhere else in the loop.
// The end of an outer loop's iteration is left to that loop, whose counter would else seem secret too.
func (s *Info) absorbExits() {
	s.CycleOf = slices.Clone(s.LoopOf)
	for _, b := range s.Order[1:] {
		l, own := s.LoopOf[s.Preds[b.ID][0].ID], s.LoopOf[b.ID]
		if l == nil || l == own || own != nil && (own.Header == b || !own.Holds(l) || slices.Contains(own.Latches, b)) || OnlyTraps(b) ||
			slices.ContainsFunc(s.Preds[b.ID], func(p *ir.Block) bool { return s.LoopOf[p.ID] != l }) {
			continue
		}
		next := l.Header
		for s.Contains(l, next) {
			next = s.IPostDom[next.ID]
		}
		if next != b { // or every way out leads here
			for s.LoopOf[b.ID] = l; l != own; l = l.Parent {
				l.Blocks = append(l.Blocks, b)
			}
		}
	}
}
