package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Several of llc's passes take time that grows with the square of a block's length, or of the number of blocks in which one value
// appears. This file keeps both bounded. The bounds are far above what people write, so only generated code changes.
const (
	longestBlock, blockPiece = 8000, 500 // instructions
	mostBlocksOfValue        = 2000
)

func (m *machine) boundSizes(f *ir.Global) {
	if m.target.Mimicry { // its regions may hold no further branch or store
		return
	}
	if len(f.Blocks) > mostBlocksOfValue {
		spillWidePhis(f)
		spillCommonValues(f)
	}
	if slices.ContainsFunc(f.Blocks, isLong) {
		m.cutLongBlocks(f)
	}
}

func isLong(b *ir.Block) bool {
	n := 0
	for _, v := range b.Values {
		if !v.Op.IsDebug() {
			n++
		}
	}
	return n > longestBlock
}

// cutLongBlocks joins the pieces by a branch that is never taken. llc would merge them again across a plain jump.
func (m *machine) cutLongBlocks(f *ir.Global) {
	long := map[*ir.Block]bool{}
	for _, b := range f.Blocks {
		long[b] = isLong(b)
	}
	var current, never *ir.Block
	length := 0
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if b.Block != current {
			current, length = b.Block, 0
		}
		if !long[current] || v.Op.IsDebug() || v.Op == ir.OpPhi || v.Op == ir.OpAlloca {
			return v
		}
		// A call may depend on what comes just before it, and a return on the call.
		if length++; length > blockPiece && v.Op != ir.OpCall && !v.Op.IsTerminator() {
			if never == nil {
				never = b.NewBlock()
				m.Trap(&ir.Builder{Block: never, Loc: b.Loc}, ir.Const32(int64(abi.TrapUnreachable)))
			}
			next := b.NewBlock()
			b.BranchRarely(b.Compare(ir.NE, barrier(b, ir.Const32(0)), ir.Const32(0)), never, next)
			b.Block, long[next] = next, true
		}
		return v
	})
}

// A slot holds a value in the native frame. Its accesses are volatile, or llc may choose between the addresses of two.
type slot struct{ address *ir.Value }

func fitsSlot(v *ir.Value) bool {
	return v.Type.Kind == ir.FloatKind || v.Type.Kind == ir.IntKind && v.Type.Bits <= 64
}

// newSlot is in no block until placeSlots.
func newSlot(f *ir.Global, t *ir.Type) slot {
	return slot{(&ir.Builder{Block: &ir.Block{Func: f}}).Alloca(t, ir.Const32(1), t.Size())}
}

func placeSlots(f *ir.Global, slots []slot) {
	b, body := &ir.Builder{Block: f.Blocks[0]}, f.Blocks[0].Values
	b.Block.Values = nil
	for _, s := range slots {
		b.Keep(s.address)
	}
	b.Block.Values = append(b.Block.Values, body...)
}

func (s slot) load(b *ir.Builder) *ir.Value {
	v := b.Load(s.address.Elem, s.address, s.address.Align())
	v.Flags = ir.Volatile
	return v
}

func (s slot) store(b *ir.Builder, v *ir.Value) {
	b.Store(v, s.address, s.address.Align()).Flags = ir.Volatile
}

// spillWidePhis has each predecessor store its input.
func spillWidePhis(f *ir.Global) {
	var slots []slot
	loaded := map[*ir.Value]*ir.Value{}
	isWide := func(phi *ir.Value) bool { return len(phi.Args) > mostBlocksOfValue && fitsSlot(phi) }
	for _, block := range f.Blocks {
		phis := slices.Clone(block.Phis())
		if !slices.ContainsFunc(phis, isWide) {
			continue
		}
		loads := &ir.Builder{Block: &ir.Block{Func: f}}
		for _, phi := range phis {
			if !isWide(phi) {
				continue
			}
			s, stored := newSlot(f, phi.Type), map[*ir.Block]bool{}
			for i, from := range phi.Targets {
				if last := from.Terminator(); !stored[from] {
					from.Values, stored[from] = from.Values[:len(from.Values)-1], true
					b := &ir.Builder{Block: from, Loc: last.Loc}
					s.store(b, phi.Args[i])
					b.Keep(last)
				}
			}
			loads.Loc = phi.Loc
			slots, loaded[phi] = append(slots, s), s.load(loads)
			loaded[phi].Block = block
		}
		body := block.Values[len(phis):]
		block.Values = slices.Concat(slices.DeleteFunc(phis, isWide), loads.Block.Values, body)
	}
	placeSlots(f, slots)
	f.Replace(loaded)
}

// spillCommonValues stores such a value where it is made, and loads it in each other block that needs it.
func spillCommonValues(f *ir.Global) {
	counts, lastIn := make([]int, f.NumValues), make([]*ir.Block, f.NumValues)
	var slots []slot
	slotOf := map[*ir.Value]slot{}
	for v := range f.Instructions() {
		for _, a := range v.Args {
			if !a.IsLocal() || v.Op.IsDebug() || v.Op == ir.OpPhi || lastIn[a.ID] == v.Block {
				continue
			}
			lastIn[a.ID] = v.Block
			if counts[a.ID]++; counts[a.ID] == mostBlocksOfValue && fitsSlot(a) {
				slotOf[a] = newSlot(f, a.Type)
				slots = append(slots, slotOf[a])
			}
		}
	}
	if len(slots) == 0 {
		return
	}
	for i, block := range f.Blocks {
		values, b, copies := block.Values, &ir.Builder{Block: block}, map[*ir.Value]*ir.Value{}
		var made []*ir.Value // and not yet stored
		if block.Values = nil; i == 0 {
			made = slices.Clone(f.Params)
		}
		for _, v := range values {
			if v.Op != ir.OpPhi && !v.Op.IsDebug() {
				b.Loc = v.Loc
				for _, m := range made {
					if s, ok := slotOf[m]; ok {
						s.store(b, m)
						copies[m] = m
					}
				}
				made = made[:0]
				for n, a := range v.Args {
					if s, ok := slotOf[a]; ok {
						if copies[a] == nil {
							copies[a] = s.load(b)
						}
						v.Args[n] = copies[a]
					}
				}
			}
			made = append(made, b.Keep(v))
		}
	}
	placeSlots(f, slots)
}
