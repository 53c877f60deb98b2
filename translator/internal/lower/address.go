package lower

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// This file selects addressing modes. Confining the final pointer of each access would be correct, but would put the
// confinement between the ISA's own additions. So the steps that made a pointer are undone, from the last one back, for
// as long as a guard would catch their sum. They are then made again on the native address:
//
//	%field = gep i8, %p, 8             %native = (the Machine's address for %p)
//	load i32, ptr %field          =>   load i32, ptr (gep i8, %native, 8)
//
// All accesses through %p then share one confinement.

// address is base + index * scale + offset. What is added after confinement fits the ISA's addressing modes,
// and the guard catches it.
type address struct {
	base, index *ir.Value // of the source; index may be nil
	kind        indexKind
	scale       uint64
	offset      int64
	extent      int64 // how far the access can reach past base + offset, but for a wide index
}

// indexKind says when an index is added.
type indexKind uint8

const (
	smallIndex indexKind = iota // after confinement: it is known to be small
	wideIndex                   // after confinement: the machine cuts the sum, so it may be any index
	earlyIndex                  // before
)

func (a address) plus(offset int64) address {
	a.offset += offset
	return a
}

// fits reports whether the guard catches a with a further offset.
func (f *function) fits(a address, offset int64) bool {
	reach := f.machine.Reach()
	offset += a.offset
	return offset >= reach.Lowest && offset+a.extent <= reach.Highest
}

// split moves as much arithmetic out of a pointer as the guard can take. Steps that add up to less than the guard
// need not be in bounds: if they wrap, the address is in the lowest 64 KiB, and traps either way.
func (f *function) split(pointer *ir.Value, size int64) address {
	const deepest = 8
	a := address{base: pointer, extent: size}
	for range deepest {
		step := a.base
		if _, inFrame := f.frame.offsets[step]; inFrame || step.Op != ir.OpGEP || step.Elem.Size() >= uint64(f.machine.Reach().Highest) || a.kind == earlyIndex {
			break
		}
		if index := step.Args[1]; index.Op != ir.OpConst && a.index == nil {
			taken := f.takeIndex(a, step)
			if taken.kind == earlyIndex && taken.index == index { // step computes just that
				break
			}
			a = taken
		} else if offset := index.Signed() * int64(step.Elem.Size()); index.Op == ir.OpConst && f.fits(a, offset) {
			a = a.plus(offset)
		} else {
			break
		}
		a.base = step.Args[0]
	}
	if at, inFrame := f.frame.offsets[a.base]; inFrame && f.fits(a, int64(at)) {
		a.base, a.offset = nil, a.offset+int64(at)
	}
	return a
}

func (f *function) takeIndex(a address, step *ir.Value) address {
	a.index, a.scale = step.Args[1], step.Elem.Size()
	if i := a.index; i.Op == ir.OpAdd && i.Args[1].Op == ir.OpConst && f.onlyIndexes(i) && f.fits(a, i.Args[1].Signed()*int64(a.scale)) {
		a.index, a.offset = i.Args[0], a.offset+i.Args[1].Signed()*int64(a.scale) // as in an unrolled loop
	}
	const largestScale = 8
	inOneInstruction := bits.OnesCount64(a.scale) == 1
	switch reach := int64(largest(a.index, 3) * a.scale); {
	case inOneInstruction && a.scale <= largestScale && f.machine.Reach().Wraps:
		a.kind = wideIndex
	case inOneInstruction && f.fits(a, reach) && a.index.Block == f.ahead[0].Block: // the validator forgets its bound at a label
		a.extent += reach
	default:
		a.kind = earlyIndex
	}
	return a
}

// onlyIndexes reports whether v is used for nothing but addresses.
func (f *function) onlyIndexes(v *ir.Value) bool {
	const most = 16
	uses := f.uses[v.ID]
	return len(uses) <= most && !slices.ContainsFunc(uses, func(user *ir.Value) bool { return user.Op != ir.OpGEP })
}

// largest bounds an i32, taken as unsigned, by looking at most depth instructions back.
func largest(v *ir.Value, depth int) uint64 {
	switch {
	case v.Op == ir.OpConst:
		return v.Int
	case depth == 0:
	case v.Op == ir.OpZExt:
		return 1<<v.Args[0].Type.Bits - 1
	case v.Op == ir.OpAnd:
		return min(largest(v.Args[0], depth-1), largest(v.Args[1], depth-1))
	case v.Op == ir.OpXor, v.Op == ir.OpOr:
		return 1<<bits.Len64(largest(v.Args[0], depth-1)|largest(v.Args[1], depth-1)) - 1
	case v.Op == ir.OpLShr && v.Args[1].Op == ir.OpConst:
		return largest(v.Args[0], depth-1) >> (v.Args[1].Int % 32)
	}
	return math.MaxUint32
}

// nativeAddress is the one place where an address of the program becomes an address of the machine.
// A nil base stands for the frame.
func (f *function) nativeAddress(a address) *ir.Value {
	base := f.frame.base
	switch {
	case a.kind == earlyIndex && a.base == nil:
		base = f.machine.Confine(&f.Builder, f.widen(f.indexed(f.frameBase(), a.index, a.scale)))
	case a.kind == earlyIndex:
		base = f.machine.Confine(&f.Builder, f.widen(f.indexed(f.start(a.base), a.index, a.scale)))
	case a.base != nil && !a.base.IsLocal():
		base = f.machine.Confine(&f.Builder, f.widen(f.start(a.base)))
	case a.base != nil:
		base = f.machine.Confine(&f.Builder, f.value(a.base))
	}
	native := f.machine.Address(&f.Builder, base)
	if a.index != nil && a.kind != earlyIndex {
		native = f.GEP(ir.Array(a.scale, ir.I8), native, f.Cast(ir.OpZExt, f.value(a.index), f.word))
	}
	if a.offset != 0 {
		native = f.GEP(ir.I8, native, ir.Const(f.word, a.offset))
		if f.machine.Reach().UnsignedOffset {
			native.Flags |= ir.NUW
		}
	}
	return native
}
