package sandbox

import (
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/isa"
)

// access translates a load, a store or an atomic operation.
func (f *function) access(v *ir.Value) {
	at, align := v.PointerIndex(), uint64(1) // no alignment that a pexe claims is believed
	size := v.AccessType().StoreSize()
	if v.Order != ir.NotAtomic && size > 1 {
		align = size
		low := f.BinaryConst(ir.OpAnd, f.narrow(v.Args[at]), int64(size-1))
		f.trapIf(f.Compare(ir.NE, low, ir.Const32(0)), abi.TrapMisalignedAtomic)
	}
	args := make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		if i == at {
			args[i] = f.nativeAddress(f.split(a, int64(size)))
		} else {
			args[i] = f.outward(a)
		}
	}
	if v.Op == ir.OpStore && args[0].Type == threeBytes {
		// For aarch64, LLVM 22 stores the wrong bytes if these were cut from 64-bit lanes.
		for lane := range threeBytes.Len {
			f.like(v, ir.Void, f.ExtractElement(args[0], lane), f.nativeAddress(f.split(v.Args[1], int64(size)).plus(int64(lane)))).SetAlign(1)
		}
		return
	}
	t := stored(v.Type)
	if v.Op == ir.OpCmpXchg {
		t = ir.Struct(args[1].Type, ir.I1)
	}
	f.define(v, f.like(v, t, args...).SetAlign(align))
}

var threeBytes = ir.Vector(3, ir.I8)

// address is base + index * scale + offset. Only the base is confined: the guard catches the rest,
// which then fits the ISA's addressing modes.
type address struct {
	base, index *ir.Value // of the source; index may be nil
	scale       uint64
	offset      int64
}

func (a address) plus(offset int64) address {
	a.offset += offset
	return a
}

// split moves as much in-bounds arithmetic out of a pointer as the guard can take.
func (f *function) split(pointer *ir.Value, size int64) address {
	const deepest = 8
	lowest := int64(-isa.Guard)
	if f.target.Confinement == isa.Mask { // below zero lies the top of a 32-bit process
		lowest = 0
	}
	a := address{base: pointer}
	for range deepest {
		step := a.base
		if _, inFrame := f.frame.offsets[step]; inFrame || step.Op != ir.OpGEP || step.Flags&ir.InBounds == 0 {
			break
		}
		index, scale := step.Args[1], step.Elem.Size()
		if offset := a.offset + index.Signed()*int64(scale); index.Op == ir.OpConst && scale < isa.Guard && offset >= lowest && offset+size <= isa.Guard {
			a.offset = offset
		} else if index.Op != ir.OpConst && a.index == nil && scale <= f.target.MaxScale && bits.OnesCount64(scale) == 1 {
			a.index, a.scale = index, scale
		} else {
			break
		}
		a.base = step.Args[0]
	}
	if at, inFrame := f.frame.offsets[a.base]; inFrame && a.offset+int64(at) >= lowest && a.offset+int64(at)+size <= isa.Guard {
		a.base, a.offset = nil, a.offset+int64(at)
	}
	return a
}

// nativeAddress is the one place where an address of the program becomes an address of the machine.
// The sandbox's base is zero. A nil base stands for the frame.
func (f *function) nativeAddress(a address) *ir.Value {
	base := f.frame.base
	if a.base != nil {
		base = f.confine(f.value(a.base))
	}
	native := f.Op(ir.OpIntToPtr, ir.Ptr, base)
	if a.index != nil {
		native = f.GEP(ir.Array(a.scale, ir.I8), native, f.Cast(ir.OpSExt, f.value(a.index), f.word))
	}
	if a.offset != 0 {
		native = f.GEP(ir.I8, native, ir.Const(f.word, a.offset))
	}
	return native
}

// confine brings a pointer in a register into the sandbox. On a 64-bit ISA it is there already.
func (f *function) confine(pointer *ir.Value) *ir.Value {
	switch {
	case f.target.Confinement != isa.Mask:
		return pointer
	case pointer.Op == ir.OpConst:
		return ir.ConstBits(f.word, pointer.Int&(abi.MemorySize-1))
	}
	return f.BinaryConst(ir.OpAnd, pointer, abi.MemorySize-1)
}
