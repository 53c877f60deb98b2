package linearize

import "github.com/rules-pnacl/pnacl/internal/ir"

// A store that does not count writes back what was there. Between its load and its store, another thread, another
// process or a signal handler could write, and that would be undone. Where that can happen, the store instead flips
// the bits that differ, or none, in one atomic step.

// storeAtomically works on the aligned words around the place, since an atomic operation must be aligned.
func (p *predicator) storeAtomically(store, counts *ir.Value) {
	pointer, t := store.Args[1], store.AccessType()
	size, bits := int64(t.StoreSize()), ir.Int(int(t.Width()))
	asBits := func(v *ir.Value) *ir.Value { return asType(&p.Builder, v, bits) }
	old := p.Load(t, pointer, store.Align())
	flips := p.choose(counts, p.Binary(ir.OpXor, asBits(store.Args[0]), asBits(old)), ir.Zero(bits))

	address := p.Cast(ir.OpPtrToInt, pointer, ir.I32)
	flip := func(offset int64, these *ir.Value) {
		word := p.Cast(ir.OpIntToPtr, p.BinaryConst(ir.OpAnd, p.BinaryConst(ir.OpAdd, address, offset), -4), ir.Ptr)
		p.Emit(&ir.Value{Op: ir.OpAtomicRMW, Int: ir.RMWXor, Order: ir.Monotonic, Type: ir.I32, Args: []*ir.Value{word, these}}).SetAlign(4)
	}
	shift := p.BinaryConst(ir.OpShl, p.BinaryConst(ir.OpAnd, address, 3), 3)
	spilled := ir.Const32(0)
	for offset := int64(0); offset < size; offset += 4 {
		piece := p.Resize(ir.OpZExt, p.BinaryConst(ir.OpLShr, flips, 8*offset), ir.I32)
		flip(offset, p.Binary(ir.OpOr, p.Binary(ir.OpShl, piece, shift), spilled))
		spilled = p.Binary(ir.OpLShr, p.BinaryConst(ir.OpLShr, piece, 1), p.BinaryConst(ir.OpXor, shift, 31))
	}
	if size%4 != 1 { // if nothing spills, this is the last word again
		flip(size-1, spilled)
	}
}

// mayRace reports whether something else may write where a store does.
func (p *predicator) mayRace(store *ir.Value) bool {
	isPrivate := p.plan.IsPrivate[store] && (!p.hardener.overruns || p.plan.isMapped[store.ID])
	return p.hardener.hasAtomics && (store.Flags&ir.Volatile != 0 || p.hardener.sharesMemory) && !isPrivate
}
