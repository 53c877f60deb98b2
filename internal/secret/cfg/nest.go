package cfg

import "github.com/rules-pnacl/pnacl/internal/ir"

// Nest is the dominator tree as linearized code follows it. Both lists are by a block's ID, and leave out what only traps.
func (s *Info) Nest() (children, beyond [][]*ir.Block) {
	children = make([][]*ir.Block, len(s.Rank)) // what a block dominates, inside its loop
	beyond = make([][]*ir.Block, len(s.Rank))   // what a header's loop dominates, outside
	for _, b := range s.Order[1:] {
		if OnlyTraps(b) {
			continue
		}
		parent, list := s.Dom.Parent(b), children
		for around := s.LoopOf[parent.ID]; around != nil && !s.Contains(around, b); around = around.Parent {
			parent, list = around.Header, beyond
		}
		list[parent.ID] = append(list[parent.ID], b)
	}
	return children, beyond
}

// LinearRank gives, by ID, each block's place in linearized code. Those that only trap come last.
func (s *Info) LinearRank() []int {
	children, beyond := s.Nest()
	rank := make([]int, len(s.Rank))
	for i, b := range s.Order {
		rank[b.ID] = len(s.Order) + i
	}
	for next, work := 0, []*ir.Block{s.Order[0]}; len(work) > 0; next++ {
		b := work[len(work)-1]
		rank[b.ID], work = next, work[:len(work)-1]
		for _, list := range [...][]*ir.Block{beyond[b.ID], children[b.ID]} {
			for i := range list {
				work = append(work, list[len(list)-1-i])
			}
		}
	}
	return rank
}
