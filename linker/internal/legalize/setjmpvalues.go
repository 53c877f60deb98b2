package legalize

// The optimizer knows nothing of setjmp's second return, and one of its values may stand for several C variables.
// In a loop, a value can therefore be defined anew before the longjmp, while a variable that it stood for at the
// setjmp has not changed. Such a value is kept in memory, with a copy made at the setjmp and put back on landing.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// savedValue is the two stack slots of a value that is live across one setjmp.
type savedValue struct {
	t                *ir.Type
	latest, atSetjmp *ir.Value
}

func (v savedValue) move(b *ir.Builder, from, to *ir.Value) {
	b.Store(b.Load(v.t, from, v.t.Align()), to, v.t.Align())
}

// saveRedefined must run before dispatch adds the edges of the second returns.
func (s *setjmps) saveRedefined(f *ir.Global) {
	afterSetjmp, preds, uses := s.afterSetjmp(f), f.Preds(), f.Uses()
	candidates := slices.DeleteFunc(slices.Collect(f.Instructions()), func(v *ir.Value) bool { return !afterSetjmp[v.Block.ID] })
	liveIn := make([]*ir.Value, f.NumBlocks) // the last value that was found live into each block
	slots := map[*ir.Value]*ir.Value{}
	newSlot := func(t *ir.Type) *ir.Value { return new(scratch).reserve(f, t.Size(), t.Align()) }
	for _, v := range candidates {
		markLive(v, uses[v.ID], preds, liveIn)
		for i, site := range s.sites {
			if site.result.Block == nil || liveIn[site.result.Block.ID] != v {
				continue
			}
			if slots[v] == nil {
				slots[v] = newSlot(v.Type)
			}
			s.sites[i].saved = append(site.saved, savedValue{v.Type, slots[v], newSlot(v.Type)})
		}
	}
	if len(slots) == 0 {
		return
	}

	expandOperands(f, func(v *ir.Value) bool { return slots[v] != nil }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Load(v.Type, slots[v], v.Type.Align())
	})
	for _, block := range f.Blocks {
		storeDefinitions(block, slots)
	}
	for _, site := range s.sites {
		if len(site.saved) == 0 {
			continue
		}
		before := site.result.Targets[0]
		jump := before.Terminator()
		before.Values = before.Values[:len(before.Values)-1]
		b := &ir.Builder{Block: before, Loc: jump.Loc}
		for _, v := range site.saved {
			v.move(b, v.latest, v.atSetjmp)
		}
		b.Keep(jump)
	}
}

// markLive sets liveIn to v for each block into which v is live.
func markLive(v *ir.Value, users []*ir.Value, preds [][]*ir.Block, liveIn []*ir.Value) {
	var work []*ir.Block
	for _, user := range users {
		for i, a := range user.Args {
			if a == v && user.Op == ir.OpPhi {
				work = append(work, user.Targets[i])
			} else if a == v {
				work = append(work, user.Block)
			}
		}
	}
	for len(work) > 0 {
		block := work[len(work)-1]
		if work = work[:len(work)-1]; block != v.Block && liveIn[block.ID] != v {
			liveIn[block.ID] = v
			work = append(work, preds[block.ID]...)
		}
	}
}

// storeDefinitions puts each value that has a slot there, as soon as it is defined.
func storeDefinitions(block *ir.Block, slots map[*ir.Value]*ir.Value) {
	phis, values := block.Phis(), block.Values
	block.Values = phis
	b := &ir.Builder{Block: block}
	for _, v := range values {
		if b.Loc = v.Loc; v.Op != ir.OpPhi {
			b.Keep(v)
		}
		if slots[v] != nil {
			b.Store(v, slots[v], v.Type.Align())
		}
	}
}
