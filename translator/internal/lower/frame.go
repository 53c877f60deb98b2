package lower

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Variables whose address is taken live on a shadow stack inside the sandbox. The native stack keeps only return
// addresses and spilled registers, where no pointer of the program reaches. A function's static allocas become one frame:
//
//	%a = alloca i8, i32 20             %base = sub i32 (the thread's stack pointer), 32
//	call void @g(ptr %a)          =>   trap if %base is below the thread's limit
//	                                   the stack pointer = %base, if the function calls
//	                                   call void @g(i32 %base)
//	                                   the stack pointer = %base + 32

// frame is a function's share of the stack inside the sandbox. The stack pointer is a word of the thread,
// so that a function without a frame does nothing for it. Every change of it is checked against the
// limit: an overflow then happens at the same call on every ISA.
type frame struct {
	offsets map[*ir.Value]int32 // of the static allocas, and of constant steps from them
	size    int64
	base    *ir.Value // the lowest address of the frame, in a register
	caller  *ir.Value // the stack pointer to restore; nil if it is base + size
	moved   bool      // whether the thread's stack pointer is changed
}

func isStatic(v *ir.Value) bool {
	return v.Op == ir.OpAlloca && v.Args[0].Op == ir.OpConst && v.Block == v.Block.Func.Blocks[0]
}

func (f *function) enterFrame() {
	fr := &f.frame
	fr.offsets = map[*ir.Value]int32{}
	var size uint64
	align, dynamic, calls := uint64(abi.StackAlign), false, false
	for v := range f.source.Instructions() {
		switch name := v.CalleeName(); {
		case isStatic(v):
			size, align = ir.AlignUp(size, max(v.Align(), 1)), max(align, v.Align())
			fr.offsets[v] = int32(size)
			size = min(size+v.Args[0].Int, abi.MemorySize)
		case v.Op == ir.OpAlloca, name == "llvm.stacksave.p0", name == "llvm.stackrestore.p0":
			dynamic = true
		case v.Op == ir.OpCall && (v.Callee() == nil || !v.Callee().IsDeclaration()),
			name == abi.ServiceCallHost && f.isLibrary: // the host may call back, on the same stack
			calls = true
		}
	}
	if f.reserveDebugSlots(); len(fr.offsets) == 0 && !dynamic {
		return
	}
	fr.size, fr.moved = int64(ir.AlignUp(size, abi.StackAlign)), calls || dynamic || f.debug.base != nil // a debugger may call
	top := f.loadThread(nexe.StackPointer)
	if align > abi.StackAlign {
		fr.caller = top
	}
	f.Loc = f.ownLine() // for the trap
	base := f.allocate(top, ir.Const32(fr.size), align, abi.StackAlign)
	f.Loc = nil
	if fr.moved {
		f.storeThread(nexe.StackPointer, base)
	}
	// The base is inside the sandbox, so confining it changes nothing, and it serves as both.
	fr.base = f.machine.Confine(&f.Builder, f.widen(base))
	f.fillDebugSlot(f.debug.base, fr.base)
}

// allocate is the address of size bytes below top, if the stack has room. size is at most abi.MemorySize,
// and a multiple of sizeAlign.
func (f *function) allocate(top, size *ir.Value, align, sizeAlign uint64) *ir.Value {
	bottom := f.Binary(ir.OpSub, top, size)
	if align = max(align, abi.StackAlign); align > sizeAlign {
		bottom = f.BinaryConst(ir.OpAnd, bottom, -int64(min(align, abi.MemorySize)))
	}
	f.trapIf(f.Compare(ir.SLT, bottom, f.loadThread(nexe.StackLimit)), abi.TrapStackOverflow)
	return bottom
}

func (f *function) leaveFrame() {
	switch fr := &f.frame; {
	case !fr.moved:
	case fr.caller != nil:
		f.storeThread(nexe.StackPointer, fr.caller)
	default:
		f.storeThread(nexe.StackPointer, f.BinaryConst(ir.OpAdd, f.frameBase(), fr.size))
	}
}

func (f *function) frameBase() *ir.Value { return f.Cast(ir.OpTrunc, f.frame.base, ir.I32) }

// frameAddress computes an address in the frame anew for each use, so that it holds no register in between.
func (f *function) frameAddress(v *ir.Value) *ir.Value {
	if at := f.frame.offsets[v]; at != 0 {
		return f.BinaryConst(ir.OpAdd, f.frameBase(), int64(at))
	}
	return f.frameBase()
}

func (f *function) alloca(v *ir.Value) {
	if isStatic(v) {
		return
	}
	size := f.value(v.Args[0])
	f.trapIf(f.Compare(ir.UGT, size, ir.Const32(abi.MemorySize)), abi.TrapStackOverflow)
	bottom := f.allocate(f.loadThread(nexe.StackPointer), size, v.Align(), 1)
	f.storeThread(nexe.StackPointer, bottom)
	f.define(v, bottom)
}

func (f *function) restoreStack(saved *ir.Value) {
	limit := f.loadThread(nexe.StackLimit)
	saved = f.BinaryConst(ir.OpAnd, saved, -abi.StackAlign)
	room := f.Binary(ir.OpSub, f.frameBase(), limit)
	f.trapIf(f.Compare(ir.UGT, f.Binary(ir.OpSub, saved, limit), room), abi.TrapStackOverflow)
	f.storeThread(nexe.StackPointer, saved)
}

func (f *function) loadThread(w nexe.ThreadWord) *ir.Value {
	return f.machine.ReadThread(&f.Builder, w)
}

func (f *function) storeThread(w nexe.ThreadWord, v *ir.Value) {
	f.machine.WriteThread(&f.Builder, w, v)
}
