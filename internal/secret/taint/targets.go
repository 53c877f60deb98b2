package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Target is a part of an object.
type Target struct {
	Global    *ir.Global // the variable, or else nil
	Site      *ir.Value  // the alloca, or the call of an allocator
	Low, High int64      // the first and the last byte; High may lie past the object's end
}

// Targets lists what a load or a store may touch, in any context. It fails if that may be memory that has no name.
func (a *Analysis) Targets(access *ir.Value) (targets []Target, ok bool) {
	return a.targets(access.Block.Func, access.Args[access.PointerIndex()], int64(access.AccessType().StoreSize()))
}

// TargetsOf does the same for any pointer that f uses. Low and High are then the offsets to which it may point.
func (a *Analysis) TargetsOf(f *ir.Global, pointer *ir.Value) (targets []Target, ok bool) {
	return a.targets(f, pointer, 1)
}

func (a *Analysis) targets(f *ir.Global, address *ir.Value, size int64) (targets []Target, ok bool) {
	for _, in := range a.instancesOf[f] {
		var pointer abstractValue
		if address.Op == ir.OpGlobal {
			pointer = a.global(address.Global)
		} else if address.IsLocal() && int(address.ID) < len(in.values) {
			pointer = in.values[address.ID]
		}
		if pointer.anywhere {
			return nil, false
		}
		for _, t := range in.reach(pointer, size) {
			o := t.object
			if o.global == nil && (o.site == nil || o.site.Op == ir.OpParam) {
				return nil, false
			}
			i := slices.IndexFunc(targets, func(u Target) bool { return u.Global == o.global && u.Site == o.site })
			if i < 0 {
				i, targets = len(targets), append(targets, Target{o.global, o.site, int64(t.low), int64(t.high)})
			}
			targets[i].Low, targets[i].High = min(targets[i].Low, int64(t.low)), max(targets[i].High, int64(t.high))
		}
	}
	return targets, true
}
