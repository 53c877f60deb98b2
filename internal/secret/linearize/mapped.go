package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// An access on a side that does not count may have any address, so it first tests its page. That is most of its cost,
// and needless if it is sure to stay in a local variable, or near a global one: the globals lie side by side, the
// constants first, and a spare page is added after them.

// findMappedAccesses notes the accesses that need no test.
func (r *repairer) findMappedAccesses() {
	guarded, needsSpare := r.analysis.GuardedBlocks(), false
	for _, f := range r.module.Functions() {
		for v := range f.Instructions() {
			if !guarded[v.Block] || r.plans[f] == nil || v.Op != ir.OpLoad && v.Op != ir.OpStore {
				continue
			}
			root, offset := r.placeOf(v.Args[v.PointerIndex()], v.Block, 0)
			length, end := sizeOfVariable(root, v.Op == ir.OpStore), offset.High+int64(v.AccessType().StoreSize())
			if length >= 0 && offset.Low >= 0 && (end <= length || root.Op == ir.OpGlobal && end <= abi.PageSize) {
				r.plans[f].isMapped[v.ID], needsSpare = true, needsSpare || end > length
			}
		}
	}
	if needsSpare {
		r.addVariable("spare", abi.PageSize)
	}
}

// placeOf takes a pointer apart into a root, which may be nil, and the offsets from that.
func (r *repairer) placeOf(pointer *ir.Value, at *ir.Block, depth int) (root *ir.Value, offset ranges.Range) {
	const deepest = 4
	s := ranges.Split(pointer, func(v *ir.Value) bool { return v.Type != ir.Ptr })
	i := slices.IndexFunc(s.Terms, func(t ranges.Term) bool { return t.Value.Type == ir.Ptr && t.Scale == 1 })
	if i < 0 || depth > deepest {
		return nil, ranges.Any
	}
	root = s.Terms[i].Value
	s.Terms = slices.Delete(s.Terms, i, i+1)
	if _, isMark := marks.Of(root); isMark {
		root, offset = r.placeOf(root.Args[1], root.Block, depth+1)
	}
	return root, offset.Plus(r.visited.OfSum(s, at)).Signed(ir.I32)
}

// addVariable adds one that starts as zeros.
func (h *hardener) addVariable(name string, size uint64) *ir.Global {
	t := ir.Array(size, ir.I8)
	g := h.module.Add(ir.NewGlobal(ir.Variable, abi.HardeningPrefix+name, t))
	g.Init, g.Align, g.Linkage = ir.Zero(t), 4, ir.Internal
	return g
}
