package validate

import (
	"encoding/binary"
	"strings"
)

// This file takes x86 instructions apart. x86_forms.go lists those that are allowed, and x86_ops.go says what they do.

var x86_32 = &ISA{
	WordSize: 4, SP: x86SP, Link: Unknown, Base: Unknown,
	Reach: Range{0, MemorySize + PageSize - 1}, Confined: Range{0, MemorySize - 1},
	StackAlign: 16, ServiceArguments: 32, decode: decodeX86,
}

var x86_64 = &ISA{
	WordSize: 8, SP: x86SP, Link: Unknown, Base: Unknown,
	Reach:   Range{0, 1<<32 + PageSize - 1},
	RedZone: 128, StackAlign: 16, decode: decodeX86,
}

const x86AX, x86DX, x86SP Reg = 0, 2, 4

// The prefixes that can be part of an opcode, by their numbers in VEX.
const x86NoPrefix, x86Prefix66, x86PrefixF3, x86PrefixF2 = 0, 1, 2, 3

// An x86Instruction is the fields of one instruction.
type x86Instruction struct {
	bytes  *[32]byte // more than an instruction's fields can take, so that only the final length needs a check
	length int
	long   bool // 64-bit mode

	segment                   Reg // its base
	address32, prefix66, lock bool
	repeat                    uint8 // F3 or F2
	misplaced                 bool  // a prefix for the address follows one that can be part of the opcode

	encoding           x86Flags // one of sse, vex and evex
	rex, w             bool
	r, x, b            Reg   // what the prefix adds to register numbers
	vvvv               Reg   // as a number, so 0 if unused
	vectorLength, mask uint8 // L and aaa
	zeroes, broadcasts bool

	*x86Form
	size, accessSize int // of its general registers, and of its operand in memory
	reg, rm          Reg
	memory           bool
	at               address
	immediate        int64
}

func decodeX86(d *Decoder, code []byte) int {
	var padded [32]byte
	i := x86Instruction{bytes: &padded, long: d.ISA.WordSize == 8, segment: Zero, encoding: sse}
	if len(code) >= len(padded) {
		i.bytes = (*[32]byte)(code)
	} else {
		copy(padded[:], code)
	}
	if !i.read() {
		return x86Padding(code)
	}
	// A host's %gs is the sandbox's base only in hosted code, whose runtime clears no register beyond SSE's.
	if i.length > min(len(code), 15) || d.Hosted && i.encoding != sse || !d.Hosted && i.segment == SandboxBase {
		return 0
	}
	i.operations(d)
	return i.length
}

// x86Nops are all the ways to do nothing. Other hints are reserved, and newer CPUs have given meanings to several.
var x86Nops = strings.Split("\x90,\x66\x90,\x0f\x1f\x00,\x0f\x1f\x40\x00,\x0f\x1f\x44\x00\x00,\x66\x0f\x1f\x44\x00\x00,"+
	"\x0f\x1f\x80\x00\x00\x00\x00,\x0f\x1f\x84\x00\x00\x00\x00\x00,\x66\x0f\x1f\x84\x00\x00\x00\x00\x00", ",")

func x86Padding(code []byte) int {
	const longest = "\x66\x66\x66\x66\x66\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00"
	starts := func(nop string) bool { return len(code) >= len(nop) && string(code[:len(nop)]) == nop }
	for _, nop := range x86Nops {
		if starts(nop) {
			return len(nop)
		}
	}
	for nop := longest; nop[0] == 0x66; nop = nop[1:] {
		if starts(nop) {
			return len(nop)
		}
	}
	return 0
}

func (i *x86Instruction) peek() byte { return i.bytes[i.length&31] }

func (i *x86Instruction) next() byte {
	i.length++
	return i.bytes[(i.length-1)&31]
}

// number reads a signed number of 1 to 8 bytes.
func (i *x86Instruction) number(size int) int64 {
	n := int64(binary.LittleEndian.Uint64(i.bytes[i.length:]))
	i.length += size
	return n << (64 - 8*size) >> (64 - 8*size)
}

// read fills in the fields, and reports whether the instruction is allowed.
func (i *x86Instruction) read() bool {
	i.readPrefixes()
	prefix, space, ok := i.readEscape()
	if !ok {
		return false
	}
	opcode, wanted := i.next(), i.encoding
	if i.w {
		wanted <<= 1
	}
	i.x86Form = x86Opcodes[space][prefix][opcode]
	for digit := i.peek() >> 3 & 7; i.x86Form != nil && (i.flags&wanted == 0 || i.digits>>digit&1 == 0); {
		i.x86Form = i.other
	}
	if i.x86Form == nil || i.misplaced && (space != 1 || opcode != 0xbc) { // "rep bsf" is assembled in that order
		return false
	}
	i.chooseSizes()
	switch {
	case i.has(inOpcode):
		i.rm = Reg(opcode&7) | i.b
	case i.has(absolute):
		i.memory, i.at = true, offsetFrom(Zero, i.number(4))
	case !i.has(noModRM):
		i.readModRM()
	}
	switch {
	case i.has(imm8):
		i.immediate = i.number(1)
	case i.has(imm32):
		i.immediate = i.number(min(i.size, 4))
	case i.has(imm64):
		i.immediate = i.number(i.size)
	}
	return i.fitsForm() && (i.encoding == sse || i.fitsVectorForm())
}

// readPrefixes takes one prefix of each group. A second one is left to be read as an opcode, and so refused.
func (i *x86Instruction) readPrefixes() {
	for ; ; i.length++ {
		p := i.peek()
		switch {
		case p < 0x64 || p > 0x67 && p < 0xf0:
			return
		case p == 0x65 && i.segment == Zero && i.long:
			i.segment = SandboxBase
		case p == 0x65 && i.segment == Zero, p == 0x64 && i.segment == Zero && i.long:
			i.segment = ThreadPointer
		case p == 0x66 && !i.prefix66:
			i.prefix66 = true
		case p == 0x67 && !i.address32 && i.long:
			i.address32 = true
		case p == 0xf0 && !i.lock:
			i.lock = true
		case p == 0xf3 && i.repeat == 0:
			i.repeat = x86PrefixF3
		case p == 0xf2 && i.repeat == 0:
			i.repeat = x86PrefixF2
		default:
			return
		}
		i.misplaced = i.misplaced || p != 0x66 && p < 0xf0 && (i.prefix66 || i.repeat != 0)
	}
}

// readEscape reads REX, VEX or EVEX, and all else that lies before the last byte of the opcode.
// The spaces are 0 for one-byte opcodes, and then those after 0F, 0F 38 and 0F 3A.
func (i *x86Instruction) readEscape() (prefix, space uint8, ok bool) {
	first := i.peek()
	if first == 0xc4 || first == 0xc5 || first == 0x62 {
		return i.readVEX()
	}
	if i.long && first>>4 == 4 {
		i.length++
		i.rex, i.w, i.r, i.x, i.b = true, first&8 != 0, Reg(first&4<<1), Reg(first&2<<2), Reg(first&1<<3)
	}
	if prefix = i.repeat; prefix == x86NoPrefix && i.prefix66 {
		prefix = x86Prefix66
	}
	if i.peek() != 0x0f {
		return prefix, 0, true
	}
	if i.length++; i.peek()&^2 != 0x38 {
		return prefix, 1, true
	}
	return prefix, 2 + i.next()>>1&1, true
}

func (i *x86Instruction) readVEX() (prefix, space uint8, ok bool) {
	first, p0 := i.next(), i.next()
	p1 := p0 & 0x7f
	if first == 0xc5 {
		p0 = p0&0x80 | 0x61
	} else {
		p1 = i.next()
	}
	i.encoding, space, ok = vex, p0&31, true
	i.r, i.x, i.b = Reg(^p0>>4&8), Reg(^p0>>3&8), Reg(^p0>>2&8)
	i.w, i.vvvv, i.vectorLength = p1&0x80 != 0, Reg(^p1>>3&15), p1>>2&1
	if first == 0x62 {
		p2 := i.next()
		i.encoding, space, ok = evex, p0&15, p1&4 != 0 && i.long
		i.r, i.vvvv = i.r|Reg(^p0&16), i.vvvv|Reg(^p2&8<<1)
		i.zeroes, i.vectorLength, i.broadcasts, i.mask = p2&0x80 != 0, p2>>5&3, p2&16 != 0, p2&7
	}
	// In 32-bit mode some of the bits for higher registers would make this les or lds.
	return p1 & 3, space, ok && space >= 1 && space <= 3 && !i.prefix66 && i.repeat == 0 && (i.long || i.r|i.x|i.b|i.vvvv < 8)
}

func (i *x86Instruction) chooseSizes() {
	switch {
	case i.has(byteSized):
		i.size = 1
	case i.w || i.has(wordSized) && i.long:
		i.size = 8
	case i.prefix66 && i.has(may16):
		i.size = 2
	default:
		i.size = 4
	}
	switch vector := 16 << i.vectorLength; {
	case i.access == operand || i.broadcasts:
		i.accessSize = i.size
	case i.access == duplicated && vector == 16:
		i.accessSize = 8
	case i.access == duplicated:
		i.accessSize = vector
	case i.access >= full:
		i.accessSize = vector >> (i.access - full)
	default:
		i.accessSize = int(i.access)
	}
}

func (i *x86Instruction) readModRM() {
	modRM := i.next()
	mod, base := modRM>>6, Reg(modRM&7)
	if i.reg = Reg(modRM>>3&7) | i.r; mod == 3 {
		i.rm = base | i.b
		return
	}
	i.memory, i.at.index = true, Zero
	hasSIB := base == 4
	if hasSIB {
		sib := i.next()
		if index := Reg(sib>>3&7) | i.x; index != x86SP {
			i.at.index, i.at.shift = index, sib>>6
		}
		base = Reg(sib & 7)
	}
	switch i.at.base = base | i.b; {
	case mod == 0 && base == 5 && i.long && !hasSIB:
		i.at.base, i.at.offset = ImageBase, i.number(4) // from the instruction's end, which is not known yet
	case mod == 0 && base == 5:
		i.at.base, i.at.offset = Zero, i.number(4)
	case mod == 1 && i.encoding == evex:
		i.at.offset = i.number(1) * int64(i.accessSize)
	case mod == 1:
		i.at.offset = i.number(1)
	case mod == 2:
		i.at.offset = i.number(4)
	}
}

// fitsForm refuses every prefix that would have no effect, or not the same on all CPUs.
func (i *x86Instruction) fitsForm() bool {
	switch {
	case i.long && i.has(only32), !i.long && i.has(only64), !i.long && i.w && i.has(general|toReg):
	case i.memory && i.has(inRegister), !i.memory && i.has(inMemory):
	case (i.address32 || i.segment != Zero) && (!i.memory || i.action == x86Address):
	case i.lock && (!i.memory || !i.has(locks)):
	case i.prefix66 && (i.has(may16) && i.w || !i.has(may16) && i.repeat != 0):
	case i.has(noModRM) && (i.r|i.x|i.b != 0 || i.rex && !i.w):
	case i.action == x86Fence && (i.rex || i.rm != 0):
	default:
		return true
	}
	return false
}

// fitsVectorForm refuses the fields of VEX and EVEX that are reserved in this form.
func (i *x86Instruction) fitsVectorForm() bool {
	toMask := i.has(regMask) || i.has(compares) && i.encoding == evex
	switch {
	case i.vectorLength == 3, i.flags&(not128<<i.vectorLength) != 0:
	case i.vvvv != 0 && (!i.has(threeWay) || i.has(twoWayInMemory) && i.memory):
	case toMask && (i.reg >= 8 || i.zeroes), i.has(toReg) && i.reg >= 16, i.digits != 0xff && i.r != 0:
	case i.has(rmMask) && (i.vvvv >= 8 || !i.memory && i.rm >= 8), i.has(rmMask|general) && !i.memory && i.x != 0:
	case i.mask != 0 && i.has(unmasked), i.zeroes && (i.mask == 0 || i.memory && i.has(stores)):
	case i.broadcasts && (!i.memory || !i.has(spreads)): // on registers the bit would choose the rounding
	default:
		return true
	}
	return false
}
