// Package widen joins pairs of 128-bit vector operations into ones of 256 bits, for a CPU that has those.
//
// The link vectorizes loops for the portable machine, while it still knows which accesses overlap, and interleaves two
// rounds. So a loop's body loads two neighbouring vectors, does the same to both, and stores them side by side:
//
//	%a = load <4 x float>, ptr %p
//	%b = load <4 x float>, ptr (%p + 16)          %ab = load <8 x float>, ptr %p
//	%x = fmul %a, %k                        =>    %xy = fmul %ab, (%k twice)
//	%y = fmul %b, %k                              store %xy, ptr %q
//	store %x, ptr %q
//	store %y, ptr (%q + 16)
//
// All the loads come before both stores, so this needs no knowledge of what overlaps.
package widen

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

const narrowBytes = 16

// Function widens the loops that are a single block. Elsewhere a wide load would often wait for two narrow stores.
func Function(f *ir.Global) {
	var uses [][]*ir.Value
	dead := map[*ir.Value]bool{}
	for _, block := range f.Blocks {
		if !slices.Contains(block.Succs(), block) || !slices.ContainsFunc(block.Values, isVectorStore) {
			continue
		}
		if uses == nil {
			uses = f.Uses()
		}
		widenLoop(block, uses, dead)
	}
	if len(dead) > 0 {
		f.RemoveValues(func(v *ir.Value) bool { return dead[v] })
	}
}

func isPlain(v *ir.Value) bool { return v.Flags&ir.Volatile == 0 && v.Order == ir.NotAtomic }

func isVectorStore(v *ir.Value) bool {
	return v.Op == ir.OpStore && isPlain(v) && v.AccessType().Kind == ir.VectorKind && v.AccessType().Width() == 8*narrowBytes
}

func widenLoop(block *ir.Block, uses [][]*ir.Value, dead map[*ir.Value]bool) {
	values, b := block.Values, &ir.Builder{Block: block}
	block.Values = make([]*ir.Value, 0, len(values))
	var first *ir.Value             // the latest store, if nothing has touched memory since
	var loaded map[*ir.Value]bool   // the loads just before that
	loading := map[*ir.Value]bool{} // those since the latest write
	for _, v := range values {
		b.Keep(v)
		switch {
		case v.Op.IsPure() && !v.Op.IsDivision() || v.Op.IsDebug():
		case v.Op == ir.OpLoad && isPlain(v):
			first, loading[v] = nil, true
		case !isVectorStore(v):
			first, loading = nil, map[*ir.Value]bool{}
		default:
			t := &tree{block: block, uses: uses, loaded: loaded}
			if first == nil || first.AccessType() != v.AccessType() || !areNeighbours(first.Args[1], v.Args[1]) || !t.matches(first.Args[0], v.Args[0]) {
				first, loaded, loading = v, loading, map[*ir.Value]bool{}
				continue
			}
			b.Loc = first.Loc
			b.Store(t.emit(b, first.Args[0], v.Args[0], dead), first.Args[1], first.Align())
			dead[first], dead[v], first = true, true, nil
		}
	}
}

// areNeighbours reports whether high is one narrow vector past low.
func areNeighbours(low, high *ir.Value) bool {
	lowBase, lowOffset := split(low)
	highBase, highOffset := split(high)
	return lowBase == highBase && highOffset-lowOffset == narrowBytes
}

func split(pointer *ir.Value) (base *ir.Value, offset int64) {
	for pointer.Op == ir.OpGEP && pointer.Args[1].Op == ir.OpConst {
		pointer, offset = pointer.Args[0], offset+pointer.Args[1].Signed()*int64(pointer.Elem.Size())
	}
	return pointer, offset
}

// A tree is the operations that compute the values of two stores.
type tree struct {
	block  *ir.Block
	uses   [][]*ir.Value
	loaded map[*ir.Value]bool
	size   int
}

func (t *tree) isInvariant(v *ir.Value) bool { return !v.IsLocal() || v.Block != t.block }

// servesOneUser keeps the narrow operation from staying beside the wide one.
func (t *tree) servesOneUser(v *ir.Value) bool {
	count := 0
	for _, user := range t.uses[v.ID] {
		if !user.Op.IsDebug() {
			count++
		}
	}
	return count == 1
}

func (t *tree) matches(low, high *ir.Value) bool {
	const largest = 200
	switch t.size++; {
	case low.Type != high.Type || low.Type.Kind != ir.VectorKind || t.size > largest:
		return false
	case t.isInvariant(low) && t.isInvariant(high):
		return true
	case t.isInvariant(low) || t.isInvariant(high) || low.Op != high.Op || low.Pred != high.Pred || !t.servesOneUser(low) || !t.servesOneUser(high):
		return false
	case low.Op == ir.OpLoad:
		return t.loaded[low] && t.loaded[high] && low.Type.Width() == 8*narrowBytes && areNeighbours(low.Args[0], high.Args[0])
	case !isLaneWise(low):
		return false
	}
	for i := range low.Args {
		if !t.matches(low.Args[i], high.Args[i]) {
			return false
		}
	}
	return true
}

// isLaneWise leaves out the division of integers, which may trap, and which no CPU of ours has for vectors.
func isLaneWise(v *ir.Value) bool {
	return v.Op.IsBinary() && !v.Op.IsDivision() || slices.Contains([]ir.Op{ir.OpFNeg, ir.OpICmp, ir.OpFCmp, ir.OpSelect, ir.OpSIToFP}, v.Op)
}

func (t *tree) emit(b *ir.Builder, low, high *ir.Value, dead map[*ir.Value]bool) *ir.Value {
	wide := ir.Vector(2*low.Type.Len, low.Type.Elem)
	if t.isInvariant(low) { // llc moves this out of the loop
		lanes := make([]*ir.Value, wide.Len)
		for i := range lanes {
			lanes[i] = ir.Const32(int64(i))
		}
		return b.Op(ir.OpShuffle, wide, low, high, ir.Aggregate(ir.Vector(wide.Len, ir.I32), lanes...))
	}
	dead[low], dead[high] = true, true
	if low.Op == ir.OpLoad {
		return b.Load(wide, low.Args[0], low.Align())
	}
	args := make([]*ir.Value, len(low.Args))
	for i := range args {
		args[i] = t.emit(b, low.Args[i], high.Args[i], dead)
	}
	made := b.Op(low.Op, wide, args...)
	made.Pred = low.Pred
	return made
}
