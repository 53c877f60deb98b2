package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// The functions of toolchain/libc/src/atomic.c. clang calls the same for large structs, so all take one lock for one object.
const (
	atomicLoadHelper     = "__atomic_load"
	atomicStoreHelper    = "__atomic_store"
	atomicExchangeHelper = "__atomic_compare_exchange"
)

func isWideAtomic(v *ir.Value) bool {
	return v.Order != ir.NotAtomic && v.Op != ir.OpFence && v.AccessType().Width() > 64
}

// lowerWideAtomics calls libc for atomics of over 64 bits. An atomicrmw first becomes a loop around cmpxchg.
func lowerWideAtomics(p *program) {
	p.rewrite(func(v *ir.Value) bool { return v.Op == ir.OpAtomicRMW && isWideAtomic(v) }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		return p.compareAndSwapLoop(b, v, ir.Int(int(v.Type.Width())))
	})
	var memory scratch
	p.rewrite(isWideAtomic, func(b *ir.Builder, v *ir.Value) *ir.Value {
		const sequential, align = 5, 16
		t, order := v.AccessType(), ir.Const32(sequential)
		size, slot := ir.Const32(int64(t.StoreSize())), memory.reserve(b.Block.Func, 2*t.Size(), align)
		switch v.Op {
		case ir.OpLoad:
			p.callHelper(b, atomicLoadHelper, ir.Void, size, v.Args[0], slot, order)
			return b.Load(t, slot, align)
		case ir.OpStore:
			b.Store(v.Args[0], slot, align)
			p.callHelper(b, atomicStoreHelper, ir.Void, size, v.Args[1], slot, order)
			return nil
		}
		desired := b.Offset(slot, int64(t.Size()))
		b.Store(v.Args[1], slot, align)
		b.Store(v.Args[2], desired, align)
		swapped := p.callHelper(b, atomicExchangeHelper, ir.I1, size, v.Args[0], slot, desired, order, order)
		return pair(b, v.Type, b.Load(t, slot, align), swapped)
	})
}
