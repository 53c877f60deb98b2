package lower

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// access translates a load, a store or an atomic operation.
func (f *function) access(v *ir.Value) {
	at, align := v.PointerIndex(), f.alignment(v)
	size := v.AccessType().StoreSize()
	if v.Order != ir.NotAtomic && size > 1 {
		align = size
		low := f.BinaryConst(ir.OpAnd, f.narrow(v.Args[at]), int64(size-1))
		f.trapIf(f.Compare(ir.NE, low, ir.Const32(0)), abi.TrapMisalignedAtomic)
	} else if v.Op == ir.OpCmpXchg {
		// For aarch64 at -O0, LLVM 22 may keep flags across this, which destroys them. It keeps none into a new block.
		next := f.NewBlock()
		f.Jump(next)
		f.Block = next
	}
	if v.Op == ir.OpStore {
		f.canonicalizeStores(v)
	}
	args := make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		if i == at {
			args[i] = f.nativeAddress(f.split(a, int64(size)))
		} else {
			args[i] = f.escaping(a)
		}
	}
	if v.Op == ir.OpStore && args[0].Type == threeBytes {
		// For aarch64, LLVM 22 stores the wrong bytes if these were cut from 64-bit lanes.
		for lane := range threeBytes.Len {
			f.copyOp(v, ir.Void, f.ExtractElement(args[0], lane), f.nativeAddress(f.split(v.Args[1], int64(size)).plus(int64(lane)))).SetAlign(1)
		}
		return
	}
	if f.target.AlignsFloats && v.Order == ir.NotAtomic && v.AccessType().Scalar() == ir.F64 {
		f.accessAsIntegers(v, args[0])
		return
	}
	t := stored(v.Type)
	if v.Op == ir.OpCmpXchg {
		t = ir.Struct(args[1].Type, ir.I1)
	}
	f.define(v, f.copyOp(v, t, args...).SetAlign(align))
}

// alignment is what llc is told of a plain access. Where misaligned accesses are slow, llc splits those that the pexe
// says may be misaligned. It is never told of more than one lane's size, so a false claim cannot make it widen an access.
func (f *function) alignment(v *ir.Value) uint64 {
	if !f.target.StrictAlign {
		return 1
	}
	lane := v.AccessType().Scalar().StoreSize()
	return min(max(v.Align(), 1), lane&-lane, f.word.Size())
}

var threeBytes = ir.Vector(3, ir.I8)

// accessAsIntegers moves each double through integer registers. Left to itself, llc would copy it to the native stack.
func (f *function) accessAsIntegers(v, stored *ir.Value) {
	t := v.AccessType()
	at, loaded := f.split(v.Args[v.PointerIndex()], int64(t.StoreSize())), ir.Zero(t)
	isVector := t.Kind == ir.VectorKind
	for lane := range t.StoreSize() / 8 {
		address := f.nativeAddress(at.plus(int64(lane * 8)))
		if v.Op == ir.OpStore {
			double := stored
			if isVector {
				double = f.ExtractElement(stored, lane)
			}
			f.copyOp(v, ir.Void, f.Cast(ir.OpBitcast, double, ir.I64), address).SetAlign(1)
		} else if double := f.Cast(ir.OpBitcast, f.copyOp(v, ir.I64, address).SetAlign(1), ir.F64); isVector {
			loaded = f.InsertElement(loaded, double, lane)
		} else {
			loaded = double
		}
	}
	if v.Op == ir.OpLoad {
		f.define(v, loaded)
	}
}
