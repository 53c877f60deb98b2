package validate

import "math"

// An x86Action says what is known of an instruction's result.
type x86Action uint8

const (
	x86Other x86Action = iota // nothing, not even that its upper half is zero
	x86Move
	x86ZeroExtend
	x86SignExtend
	x86Address
	x86Select
	x86Add
	x86Subtract
	x86Increment
	x86Decrement
	x86And
	x86Or
	x86Xor
	x86ShiftLeft
	x86ShiftRight
	x86Fence

	// These are for control and the stack.
	x86Push
	x86Pop
	x86Jump
	x86Branch
	x86Call
	x86Return
	x86Halt
)

func (i *x86Instruction) operations(d *Decoder) {
	if i.memory && i.at.base == ImageBase {
		i.at.offset += d.pc + int64(i.length)
	}
	// Without REX, the byte registers 4 to 7 are the second bytes of registers 0 to 3.
	high := !i.memory && !i.rex && i.rm >= 4 && i.accessSize == 1 && i.has(byteSized|may16)
	if high {
		i.rm -= 4
	}
	if i.size == 1 && !i.rex {
		i.reg &= 3
	}

	dst, src := i.rm, i.reg
	switch {
	case i.action == x86Address:
		i.result(d, Add, i.reg, i.at)
		return
	case i.memory && i.accessMemory(d):
		return
	case i.memory:
		dst, src = Unknown, T1
	case high:
		src = Unknown
	case i.has(toReg) || i.action >= x86Push:
		src = i.rm
	}
	if i.has(toReg) {
		dst = i.reg
	}
	switch {
	case i.action >= x86Push:
		i.control(d, src)
	case i.action == x86Other || i.size < 4 || dst == Unknown || !i.compute(d, dst, src):
		i.clobberResults(d)
	}
}

// accessMemory reports whether the access is all that the instruction does. If not, it leaves what was loaded in T1.
func (i *x86Instruction) accessMemory(d *Decoder) (done bool) {
	at := i.at
	if i.address32 || i.segment != Zero {
		if d.set(T0, at); i.address32 {
			d.and(T0, T0, math.MaxUint32)
		}
		at = address{i.segment, T0, 0, 0}
	}
	switch {
	case i.has(stores) && i.action == x86Move && i.size >= 4 && !i.has(imm32):
		d.store(i.reg, at, i.accessSize)
	case i.has(stores):
		d.store(Unknown, at, i.accessSize)
	case (i.action == x86Move || i.action == x86ZeroExtend) && i.size >= 4:
		d.load(i.reg, at, i.accessSize)
	case i.action == x86SignExtend && i.size == int(d.ISA.WordSize):
		d.emit(LoadSigned, i.reg, at, i.accessSize)
	case i.has(updates):
		d.load(T1, at, i.accessSize)
		d.store(Unknown, at, i.accessSize)
		return false
	default:
		d.load(T1, at, i.accessSize)
		return false
	}
	return true
}

// compute gives a result of 32 or 64 bits, if the core has an operation for it.
func (i *x86Instruction) compute(d *Decoder, dst, src Reg) bool {
	with, constant := address{dst, src, 0, 0}, i.has(imm8|imm32|imm64)
	if constant {
		with = offsetFrom(dst, i.immediate)
	}
	count := uint8(i.immediate) & uint8(8*i.size-1)
	if !constant {
		count = 1
	}
	switch action := i.action; {
	case action == x86Move && constant:
		i.result(d, Add, dst, offsetFrom(Zero, i.immediate))
	case action == x86Move:
		i.result(d, Add, dst, offsetFrom(src, 0))
	case action == x86ZeroExtend:
		d.and(dst, src, 1<<(8*i.accessSize)-1)
	case action == x86SignExtend && i.accessSize == 4:
		d.emit(SignExtend, dst, offsetFrom(src, 0), 0)
	case action == x86Select:
		i.result(d, Add, dst, offsetFrom(dst, 0)) // the upper half is cleared whatever the condition
		d.maybe()
		i.result(d, Add, dst, offsetFrom(src, 0))
	case action == x86Add:
		i.result(d, Add, dst, with)
	case action == x86Subtract && constant && i.immediate != math.MinInt32:
		i.result(d, Add, dst, offsetFrom(dst, -i.immediate))
	case action == x86Increment:
		i.result(d, Add, dst, offsetFrom(dst, 1))
	case action == x86Decrement:
		i.result(d, Add, dst, offsetFrom(dst, -1))
	case action == x86And:
		i.result(d, And, dst, with)
	case action == x86Or:
		i.result(d, Or, dst, with)
	case action == x86Xor && !constant && src == dst:
		d.add(dst, Zero, 0)
	case action == x86ShiftLeft && count != 0:
		i.result(d, Add, dst, address{Zero, dst, count, 0})
	case action == x86ShiftRight && count != 0:
		i.result(d, Add, T1, offsetFrom(dst, 0))
		d.shiftRight(dst, T1, count)
	default:
		return false
	}
	return true
}

// result writes a register with the instruction's size.
func (i *x86Instruction) result(d *Decoder, kind Kind, dst Reg, a address) {
	switch {
	case i.size == int(d.ISA.WordSize):
		d.emit(kind, dst, a, 0)
	case i.size < 4:
		d.clobber(dst)
	case kind == Add && a == offsetFrom(a.base, 0):
		d.and(dst, a.base, math.MaxUint32)
	default:
		d.emit(kind, T1, a, 0)
		d.and(dst, T1, math.MaxUint32)
	}
}

func (i *x86Instruction) clobberResults(d *Decoder) {
	if i.has(stores|updates) && i.has(general) && !i.memory {
		d.clobber(i.rm)
	}
	if i.has(toReg) {
		d.clobber(i.reg)
	}
	if i.has(toVVVV) {
		d.clobber(i.vvvv)
	}
	if i.has(toAX) {
		d.clobber(x86AX)
	}
	if i.has(toDX) && i.size > 1 {
		d.clobber(x86DX)
	}
}

func (i *x86Instruction) control(d *Decoder, src Reg) {
	top, to := offsetFrom(x86SP, 0), offsetFrom(src, 0)
	if i.has(noModRM) {
		src, to = Unknown, d.relative(int64(i.length)+i.immediate)
	}
	switch i.action {
	case x86Push:
		if src == x86SP { // its value from before
			src = Unknown
		}
		d.add(x86SP, x86SP, -d.ISA.WordSize)
		d.store(src, top, i.size)
	case x86Pop:
		d.load(i.rm, top, i.size)
		d.add(x86SP, x86SP, d.ISA.WordSize)
	case x86Return:
		d.load(T0, top, i.size)
		d.add(x86SP, x86SP, d.ISA.WordSize)
		d.jump(offsetFrom(T0, 0))
	case x86Jump:
		d.jump(to)
	case x86Branch:
		d.branch(to)
	case x86Call:
		d.call(to)
	case x86Halt:
		d.halt()
	}
}
