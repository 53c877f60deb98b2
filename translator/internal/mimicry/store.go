package mimicry

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// guardedStore writes value if its condition is met, and else what was there.
type guardedStore struct {
	condition
	address
	value *ir.Value
	base  *ir.Value // the confined pointer, in a word
}

// address is an offset from a pointer. Equal ones are the same place.
type address struct {
	pointer *ir.Value // before it is confined; nil if the offset is all
	offset  int64
}

const largestImmediate = 1<<11 - 1

// unconfined is the pointer that a word confines, or nil.
func unconfined(word *ir.Value) *ir.Value {
	if word.Op == ir.OpAnd && word.Args[1].Op == ir.OpConst && word.Type == ir.I32 && word.Args[1].Int == abi.MemorySize-1 {
		return word.Args[0]
	}
	return nil
}

func countMasks(g *ir.Global) map[*ir.Value]int {
	masks := map[*ir.Value]int{}
	for v := range g.Instructions() {
		if pointer := unconfined(v); pointer != nil {
			masks[pointer]++
		}
	}
	return masks
}

// addressOf takes apart what a plain access reaches. base is nil for a form that a region cannot express.
func addressOf(access *ir.Value) (a address, base *ir.Value) {
	if access.Op != ir.OpLoad && access.Op != ir.OpStore || access.Order != ir.NotAtomic {
		return a, nil
	}
	native := access.Args[access.PointerIndex()]
	if native.Op == ir.OpGEP && native.Elem == ir.I8 && native.Args[1].Op == ir.OpConst {
		native, a.offset = native.Args[0], native.Args[1].Signed()
	}
	if native.Op != ir.OpIntToPtr || a.offset < 0 {
		return a, nil
	}
	if base = native.Args[0]; base.Op == ir.OpConst {
		a.offset += int64(base.Int)
		return a, ir.Const32(a.offset &^ largestImmediate)
	}
	if a.pointer = unconfined(base); a.pointer == nil || a.offset > largestImmediate {
		return a, nil
	}
	return a, base
}

// findGuardedStores finds "store (select c, value, (load p)), p" in a block. absorbed holds the loads and selects.
func (f *function) findGuardedStores(values []*ir.Value) (stores map[*ir.Value]*guardedStore, absorbed map[*ir.Value]bool) {
	stores, absorbed = map[*ir.Value]*guardedStore{}, map[*ir.Value]bool{}
	writes := map[address]int{}
	for _, v := range values {
		if a, base := addressOf(v); base != nil && v.Op == ir.OpStore {
			writes[a]++
		}
	}
	var lastEffect *ir.Value
	for _, v := range values {
		if v.Op.IsPure() || v.Op.IsDebug() {
			continue
		}
		load := lastEffect
		lastEffect = v
		to, base := addressOf(v)
		// Of several stores to one place, LLVM keeps only the last, if they stay where it can see them.
		if v.Op != ir.OpStore || base == nil || writes[to] > 1 || load == nil || load.Op != ir.OpLoad || load.Flags&ir.Volatile != 0 {
			continue
		}
		chosen := v.Args[0]
		if from, base := addressOf(load); base == nil || from.offset != to.offset || !isSame(from.pointer, to.pointer) || !isChoice(chosen) || len(f.uses[chosen.ID]) > 1 || len(f.uses[load.ID]) > 1 {
			continue
		}
		if arm := slices.Index(chosen.Args, load); arm > 0 {
			stores[v] = &guardedStore{conditionOf(chosen.Args[0], arm == 2), to, chosen.Args[3-arm], base}
			absorbed[load], absorbed[chosen] = true, true
		}
	}
	return stores, absorbed
}

// isSame sees that two accesses have each computed one pointer. It takes nil as a pointer too.
func isSame(a, b *ir.Value) bool {
	switch {
	case a == b, a == nil, b == nil:
		return a == b
	case a.Op != b.Op || a.Type != b.Type:
		return false
	case a.Op == ir.OpConst:
		return a.Int == b.Int
	}
	return (a.Op == ir.OpAdd || a.Op == ir.OpMul) && a.Block == b.Block && isSame(a.Args[1], b.Args[1]) && isSame(a.Args[0], b.Args[0])
}

// confinesInside reports whether nothing but a store and its load needs the confined pointer.
func (f *function) confinesInside(s *guardedStore) bool {
	return s.pointer != nil && f.masks[s.pointer] == 2 && len(f.uses[s.base.ID]) == 1
}
