package ircheck

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A module has no symbol of its runtime, and its sandbox need not lie at zero. It reads two registers in their place.
// The stack pointer leads to the thread block, at the top of the native stack:
//
//	gep i8, (inttoptr (or (read_register sp), 8 MiB - 1)), OFFSET - 63
//
// The base starts the address of every access to the sandbox, unless the ISA keeps it in a segment. Neither register
// may be used in any other way.

const (
	nativeStackSize = 8 << 20
	threadBlockSize = 64
	gsAddressSpace  = 256
)

// The native pointers in the thread block, which follow its four words.
const (
	servicesPointer = iota
	pagesPointer
	trapPointer
)

func isRegisterRead(g *ir.Global, target *isa.Target) bool {
	word := ir.Int(target.Bits)
	return target.IsModule && g.Kind == ir.Function && g.Name == "llvm.read_register."+word.Suffix() && g.Type == ir.Func(word, ir.Metadata)
}

// registerOf names the register that v reads, or returns "".
func (f *function) registerOf(v *ir.Value) string {
	if v.Op != ir.OpCall || v.Callee() == nil || !isRegisterRead(v.Callee(), f.target) || len(v.Args) != 2 {
		return ""
	}
	name := v.Args[1]
	if name.Op != ir.OpMetadata || len(name.Args) > 0 || name.Extra == nil || len(name.Extra.MD) != 1 {
		return ""
	}
	return name.Extra.MD[0].Ref(0).Text()
}

func (f *function) isStackPointer(v *ir.Value) bool {
	name := f.registerOf(v)
	return name != "" && name == f.target.Module.StackPointer
}

func (f *function) isBase(v *ir.Value) bool {
	name := f.registerOf(v)
	return name != "" && name != isa.SegmentGS && name == f.target.Module.Base
}

// isStackEnd reports whether v is the address of the native stack's last byte, as an integer.
func (f *function) isStackEnd(v *ir.Value) bool {
	return v.Op == ir.OpOr && f.isStackPointer(v.Args[0]) && v.Args[1].Op == ir.OpConst && v.Args[1].Int == nativeStackSize-1
}

// checkRegisters allows only the two reads, and keeps what they yield from becoming data.
func (f *function) checkRegisters(v *ir.Value) error {
	if v.Op == ir.OpCall && v.Callee() != nil && isRegisterRead(v.Callee(), f.target) && !f.isStackPointer(v) && !f.isBase(v) {
		return errors.New("this register may not be read")
	}
	for _, a := range v.Args {
		if f.isStackPointer(a) && !f.isStackEnd(v) || (f.isBase(a) || f.isStackEnd(a)) && v.Op != ir.OpIntToPtr {
			return errors.New("a register's native address is used as data")
		}
	}
	return nil
}

// blockOffset is the place in the thread block that a pointer names, or -1.
func (f *function) blockOffset(pointer *ir.Value) int64 {
	if pointer.Op != ir.OpGEP || pointer.Type != ir.Ptr || pointer.Elem != ir.I8 || len(pointer.Args) != 2 {
		return -1
	}
	end, step := pointer.Args[0], pointer.Args[1]
	if end.Op != ir.OpIntToPtr || !f.isStackEnd(end.Args[0]) || step.Op != ir.OpConst || step.Type != f.ranges.word ||
		step.Signed() > 0 || step.Signed() <= -threadBlockSize {
		return -1
	}
	return threadBlockSize - 1 + step.Signed()
}

func (f *function) isBlockWord(pointer *ir.Value) bool {
	at := f.blockOffset(pointer)
	return at >= 0 && at <= 12 && at%4 == 0
}

// loadsFromBlock reports whether v is a load of one of the block's native pointers.
func (f *function) loadsFromBlock(v *ir.Value, which int64) bool {
	size := f.ranges.word.Size()
	return v.Op == ir.OpLoad && v.Type == ir.Ptr && v.Align() == size && f.blockOffset(v.Args[0]) == 16+which*int64(size)
}

// isRuntimeTable reports whether v is the table that a nexe knows by a symbol, and a module by a pointer in the block.
func (f *function) isRuntimeTable(v *ir.Value, symbol string, which int64) bool {
	return v.Op == ir.OpGlobal && v.Global.Name == symbol || f.loadsFromBlock(v, which)
}

// isTrap reports whether v calls the runtime's trap, which never returns.
func (f *function) isTrap(v *ir.Value) bool {
	return v.Op == ir.OpCall && (trapTypes[v.CalleeName()] != nil || f.loadsFromBlock(v.Args[0], trapPointer))
}

// offsetFromBase bounds the distance of a native address from the sandbox's base, if at most steps steps make it.
func (f *function) offsetFromBase(v *ir.Value, steps int) interval {
	base, space := "", 0
	if f.target.IsModule {
		base = f.target.Module.Base
	}
	if base == isa.SegmentGS {
		space = gsAddressSpace
	}
	switch {
	case !v.IsLocal() || steps == 0 || v.Type.Kind != ir.PtrKind || v.Type.AddrSpace != space:
	case v.Op == ir.OpIntToPtr && (base == "" || base == isa.SegmentGS):
		return f.ranges.of(v.Args[0])
	case v.Op == ir.OpIntToPtr && f.isBase(v.Args[0]):
		return interval{0, 0}
	case v.Op == ir.OpGEP && len(v.Args) == 2 && (v.Elem == ir.I8 || v.Elem.Kind == ir.ArrayKind && v.Elem.Elem == ir.I8):
		return f.offsetFromBase(v.Args[0], steps-1).plus(f.ranges.of(v.Args[1]), v.Elem.Size())
	}
	return anything
}

// lowestOffset is how far below its base an access may reach.
func (f *function) lowestOffset() int64 {
	switch {
	case f.target.Bits == 32: // below zero lies the top of the process
		return 0
	case f.target.IsModule: // below the guard lies a neighbour
		return -int64(f.target.Module.ReserveBelow)
	}
	return -far // below zero, a 64-bit process has only the kernel's addresses
}
