package legalize

// Stack coloring gives one alloca to variables whose lifetimes never overlap. A pexe has no lifetime marks, so without
// this a frame would be the sum of everything that was inlined into it.
//
//	%a = alloca 64, %b = alloca 32          %a = alloca 64
//	start(%a), use(%a), end(%a)             use(%a)
//	start(%b), use(%b), end(%b)             use(%a)
//
// A forward data-flow analysis finds the slots that may be alive when each one starts. That is the interference graph,
// which is colored greedily, the largest slot first.

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// slotSet has one bit for each of a function's largest allocas. Only those take part, which keeps the pass linear.
type slotSet uint64

const mostSlots = 64

func colorStackSlots(p *program) {
	for f := range p.EachFunction() {
		// setjmp's second return is an edge that the lifetimes do not know of.
		if slots := markedSlots(f); len(slots) > 1 && !contains(f, isSetjmp) {
			mergeSlots(f, slots, overlaps(f, slots))
		}
	}
}

// markedSlots lists the static allocas whose lifetime has a start, the largest first.
func markedSlots(f *ir.Global) []*ir.Value {
	var slots []*ir.Value
	seen := map[*ir.Value]bool{}
	for v := range f.Instructions() {
		if slot, starts := lifetimeMark(v); starts && isStaticAlloca(slot) && !seen[slot] {
			seen[slot], slots = true, append(slots, slot)
		}
	}
	slices.SortStableFunc(slots, func(a, b *ir.Value) int { return cmp.Compare(b.Args[0].Int, a.Args[0].Int) })
	return slots[:min(len(slots), mostSlots)]
}

// lifetimeMark returns the address whose lifetime v starts or ends, or nil.
func lifetimeMark(v *ir.Value) (slot *ir.Value, starts bool) {
	name := calledIntrinsic(v)
	if name != "lifetime.start" && name != "lifetime.end" {
		return nil, false
	}
	args := v.CallArgs()
	return args[len(args)-1], name == "lifetime.start"
}

// overlaps finds, for each slot, those that may be alive when it starts.
func overlaps(f *ir.Global, slots []*ir.Value) []slotSet {
	bit := map[*ir.Value]slotSet{}
	for i, slot := range slots {
		bit[slot] = 1 << i
	}
	found, aliveAtStart := make([]slotSet, len(slots)), make([]slotSet, f.NumBlocks)
	work := f.ReversePostorder()
	for i := 0; i < len(work); i++ { // a block comes again only when its set has grown
		alive := aliveAtStart[work[i].ID]
		for _, v := range work[i].Values {
			if slot, starts := lifetimeMark(v); starts && bit[slot] != 0 {
				found[bits.TrailingZeros64(uint64(bit[slot]))] |= alive
				alive |= bit[slot]
			} else if slot != nil {
				alive &^= bit[slot]
			}
		}
		for _, next := range work[i].Succs() {
			if alive&^aliveAtStart[next.ID] != 0 {
				aliveAtStart[next.ID] |= alive
				work = append(work, next)
			}
		}
	}
	return found
}

// mergeSlots puts each slot in the first, and so largest, group with which it has no overlap.
func mergeSlots(f *ir.Global, slots []*ir.Value, overlap []slotSet) {
	type group struct {
		slot             *ir.Value
		members, overlap slotSet
	}
	var groups []*group
	merged := map[*ir.Value]*ir.Value{}
	for i, slot := range slots {
		at := slices.IndexFunc(groups, func(g *group) bool { return g.members&overlap[i] == 0 && g.overlap&(1<<i) == 0 })
		if at < 0 {
			groups = append(groups, &group{slot, 1 << i, overlap[i]})
			continue
		}
		g := groups[at]
		g.members, g.overlap = g.members|1<<i, g.overlap|overlap[i]
		merged[slot] = g.slot.SetAlign(max(g.slot.Align(), slot.Align()))
	}
	f.Replace(merged)
	f.RemoveValues(func(v *ir.Value) bool { return merged[v] != nil })
}
