package mimicry

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// lifetimes guesses from the order of the code which values a region may overwrite for free.
// A wrong guess costs a copy, which the register allocator makes.
type lifetimes struct {
	position []int // by ID
	ends     []int // by block ID
	loops    []span
}

type span struct{ first, last int }

func findLifetimes(g *ir.Global) lifetimes {
	l := lifetimes{position: make([]int, g.NumValues), ends: make([]int, g.NumBlocks)}
	starts, at := make([]int, g.NumBlocks), 0
	for _, b := range g.Blocks {
		starts[b.ID] = at + 1
		for _, v := range b.Values {
			at++
			l.position[v.ID] = at
		}
		l.ends[b.ID] = at
	}
	dom := g.Dominators()
	for _, b := range dom.Order {
		for _, to := range b.Succs() {
			if dom.Dominates(to, b) {
				l.loops = append(l.loops, span{starts[to.ID], l.ends[b.ID]})
			}
		}
	}
	return l
}

// outlasts reports whether v is needed after the region of a select.
func (l lifetimes) outlasts(v, choice *ir.Value, uses [][]*ir.Value) bool {
	here, bit := l.position[choice.ID], conditionOf(choice.Args[0], true).bit
	if slices.ContainsFunc(l.loops, func(s span) bool { return l.position[v.ID] < s.first && s.first <= here && here <= s.last }) {
		return true
	}
	return slices.ContainsFunc(uses[v.ID], func(user *ir.Value) bool {
		if user.Op == ir.OpPhi {
			return l.ends[user.Targets[slices.Index(user.Args, v)].ID] > here
		}
		isNeighbour := isChoice(user) && user.Block == choice.Block && conditionOf(user.Args[0], true).bit == bit
		return l.position[user.ID] > here && !isNeighbour
	})
}
