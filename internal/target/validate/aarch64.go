package validate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// aarch64 is ARMv8.0 with LSE. Its floating-point and vector instructions are in aarch64_vector.go.
var aarch64 = &ISA{
	WordSize: 8, SP: a64SP, Link: 30, Base: 27, ReservedIfHosted: 1<<27 | 1<<28,
	Reach: Range{-1 << 16, 1<<32 + 1<<16 - 1}, Confined: Range{0, math.MaxUint32},
	StackAlign: 16,
	decode: func(d *Decoder, code []byte) int {
		if len(code) < 4 || !a64Patterns.decode(d, encoding(binary.LittleEndian.Uint32(code))) {
			return 0
		}
		return 4
	},
}

const a64SP = 31

// In the patterns, w is 1 for 64 bits; d is the destination, n and m are sources, and t is what is loaded or stored.
var a64Patterns = compilePatterns(func(i encoding) uint8 { return uint8(i>>24&0x3f | i>>15&0x40 | i>>3&0x80) }, slices.Concat([]pattern{
	{".ii 10000 iiiiiiiiiiiiiiiiiii ddddd", a64Address},           // adr, adrp
	{"w.. 100010 . iiiiiiiiiiii nnnnn ddddd", a64AddImmediate},    // add, sub
	{"w.. 100100 . iiiiii iiiiii nnnnn ddddd", a64LogicImmediate}, // and, orr, eor
	{"w01 100101 .. iiiiiiiiiiiiiiii ddddd", nil},
	{"w.. 100101 .. iiiiiiiiiiiiiiii ddddd", a64MoveWide}, // movn, movz, movk
	{"w11 100110 . iiiiii iiiiii nnnnn ddddd", nil},
	{"0.. 100110 0 0iiiii 0iiiii nnnnn ddddd", a64Bitfield}, // sbfm, bfm, ubfm
	{"1.. 100110 1 iiiiii iiiiii nnnnn ddddd", a64Bitfield},
	{"000 100111 00 mmmmm 0iiiii nnnnn ddddd", a64Result}, // extr
	{"100 100111 10 mmmmm iiiiii nnnnn ddddd", a64Result},

	{"0.. 0101. ..0 mmmmm 1iiiii nnnnn ddddd", nil}, // a shift by 32 or more
	{"0.. 01010 ..1 mmmmm 1iiiii nnnnn ddddd", nil},
	{"w.. 01010 ... mmmmm iiiiii nnnnn ddddd", a64Logic}, // and, bic, orr, orn, eor, eon
	{"w.. 01011 110 mmmmm iiiiii nnnnn ddddd", nil},
	{"w.. 01011 ..0 mmmmm iiiiii nnnnn ddddd", a64AddShifted},
	{"w.. 01011 001 mmmmm ... iii nnnnn ddddd", a64AddExtended},
	{"w.. 11010000 mmmmm 000000 nnnnn ddddd", a64Result}, // adc, sbc
	{"w.1 11010010 mmmmm cccc.0 nnnnn 0....", noEffect},  // ccmn, ccmp
	{"100 11010100 mmmmm cccc00 nnnnn ddddd", a64Select}, // csel
	{"w.0 11010100 mmmmm cccc0. nnnnn ddddd", a64Result}, // csel, csinc, csinv, csneg
	{"w00 11010110 mmmmm 00001. nnnnn ddddd", a64Result}, // udiv, sdiv
	{"w00 11010110 mmmmm 0010.. nnnnn ddddd", a64Result}, // lslv, lsrv, asrv, rorv
	{"010 11010110 00000 000011 nnnnn ddddd", nil},
	{"w10 11010110 00000 0000.. nnnnn ddddd", a64Result}, // rbit, rev16, rev32, rev
	{"w10 11010110 00000 00010. nnnnn ddddd", a64Result}, // clz, cls
	{"w00 11011000 mmmmm .aaaaa nnnnn ddddd", a64Result}, // madd, msub
	{"100 11011.01 mmmmm .aaaaa nnnnn ddddd", a64Result}, // smaddl, smsubl, umaddl, umsubl
	{"100 11011.10 mmmmm 011111 nnnnn ddddd", a64Result}, // smulh, umulh

	{"0 00101 iiiiiiiiiiiiiiiiiiiiiiiiii", func(d *Decoder, i encoding) bool { d.jump(d.relative(4 * i.signed(25, 0))); return true }},
	{"1 00101 iiiiiiiiiiiiiiiiiiiiiiiiii", func(d *Decoder, i encoding) bool { d.call(d.relative(4 * i.signed(25, 0))); return true }},
	{"0 1010100 iiiiiiiiiiiiiiiiiii 0cccc", a64Branch(23)},                                                                      // b.cond
	{"w 011010. iiiiiiiiiiiiiiiiiii ttttt", a64Branch(23)},                                                                      // cbz, cbnz
	{". 011011. ..... iiiiiiiiiiiiii ttttt", a64Branch(18)},                                                                     // tbz, tbnz
	{"1101011 00.0 11111 000000 nnnnn 00000", func(d *Decoder, i encoding) bool { d.jump(offsetFrom(i.x(5), 0)); return true }}, // br, ret
	{"1101011 0001 11111 000000 nnnnn 00000", func(d *Decoder, i encoding) bool { d.call(offsetFrom(i.x(5), 0)); return true }}, // blr

	{"0000000000000000 iiiiiiiiiiiiiiii", alwaysFaults},                                                         // udf
	{"1101010100 000011 0010 0000 000 11111", noEffect},                                                         // nop
	{"1101010100 000011 0010 0000 111 11111", func(d *Decoder, _ encoding) bool { d.clobber(30); return true }}, // xpaclri
	{"1101010100 000011 0011 1111 010 11111", noEffect},                                                         // clrex
	{"1101010100 000011 0011 10.1 101 11111", noEffect},                                                         // dmb ishld, dmb ish
	{"1101010100 000011 0011 1010 101 11111", noEffect},                                                         // dmb ishst
	{"1101010100 111011 1101 0000 010 ddddd", func(d *Decoder, i encoding) bool { d.add(i.x(0), ThreadPointer, 0); return !d.Hosted }},

	{"ss 111.01 .. iiiiiiiiiiii nnnnn ttttt", a64Single},        // ldr, str
	{"ss 111.00 ..0 iiiiiiiii 00 nnnnn ttttt", a64Single},       // ldur, stur
	{"ss 111.00 ..0 iiiiiiiii .1 nnnnn ttttt", a64Single},       // with writeback
	{"ss 111.00 ..1 mmmmm .1. . 10 nnnnn ttttt", a64Single},     // with an index
	{".. 101.000 . iiiiiii ttttt nnnnn ttttt", nil},             // ldnp, stnp
	{".. 101.0.. . iiiiiii ttttt nnnnn ttttt", a64Pair},         // ldp, stp, ldpsw
	{"ss 001000 010 11111 .11111 nnnnn ttttt", a64Ordered},      // ldxr, ldaxr
	{"ss 001000 1.0 11111 111111 nnnnn ttttt", a64Ordered},      // ldar, stlr
	{"ss 001000 000 ddddd .11111 nnnnn ttttt", a64StoreIfAlone}, // stxr, stlxr
	{"ss 001000 1.1 ddddd .11111 nnnnn ttttt", a64Atomic(16)},   // cas
	{"ss 111000 ..1 mmmmm 0...00 nnnnn ddddd", a64Atomic(0)},    // ldadd, ldclr, ldeor, ldset, ldsmax, ldsmin, ldumax, ldumin
	{"ss 111000 ..1 mmmmm 100000 nnnnn ddddd", a64Atomic(0)},    // swp
}, a64VectorPatterns))

// x is the register in the five bits from low, where 31 is the zero register.
func (i encoding) x(low uint) Reg {
	if r := i.xOrSP(low); r != a64SP {
		return r
	}
	return Zero
}

func (i encoding) xOrSP(low uint) Reg { return Reg(i >> low & 31) }

// target is the destination of an instruction that may write the stack pointer unless it sets the flags.
func (i encoding) target(setsFlags bool) Reg {
	if setsFlags {
		return i.x(0)
	}
	return i.xOrSP(0)
}

// a64Write sets a register to a sum. An instruction of 32 bits clears the upper half.
func a64Write(d *Decoder, i encoding, dst Reg, value address) bool {
	if i.has(31) {
		d.set(dst, value)
	} else {
		d.set(T0, value)
		d.and(dst, T0, math.MaxUint32)
	}
	return true
}

func a64Result(d *Decoder, i encoding) bool {
	if i.has(31) {
		d.clobber(i.x(0))
	} else {
		d.and(i.x(0), Unknown, math.MaxUint32)
	}
	return true
}

func a64Address(d *Decoder, i encoding) bool {
	distance := i.signed(23, 5)<<2 | i.field(30, 29)
	if i.has(31) { // an image starts at a multiple of 4 KiB
		distance = distance<<12 - d.pc&0xfff
	}
	d.set(i.x(0), d.relative(distance))
	return true
}

func a64AddImmediate(d *Decoder, i encoding) bool {
	n := i.field(21, 10) << (12 * i.field(22, 22))
	if i.has(30) {
		n = -n
	}
	return a64Write(d, i, i.target(i.has(29)), offsetFrom(i.xOrSP(5), n))
}

func a64LogicImmediate(d *Decoder, i encoding) bool {
	// The mask repeats an element, which is a rotated run of ones.
	size := int64(1) << bits.Len64(uint64(i.field(22, 22)<<6|i.field(15, 10)^63)) >> 1
	ones := i.field(15, 10)&(size-1) + 1
	if ones >= size || size == 64 && !i.has(31) {
		return false
	}
	run := uint64(1)<<ones - 1
	for ; size < 64; size *= 2 {
		run |= run << size
	}
	mask, operation := int64(bits.RotateLeft64(run, -int(i.field(21, 16)))), i.field(30, 29)
	if !i.has(31) {
		mask &= math.MaxUint32
	}
	switch dst := i.target(operation == 3); operation {
	case 1:
		d.emit(Or, T0, offsetFrom(i.x(5), mask), 0)
		return a64Write(d, i, dst, offsetFrom(T0, 0))
	case 2:
		return a64Write(d, i, dst, offsetFrom(Unknown, 0))
	default:
		d.and(dst, i.x(5), mask)
		return true
	}
}

func a64MoveWide(d *Decoder, i encoding) bool {
	shift, all := 16*i.field(22, 21), int64(-1)
	if !i.has(31) {
		all = math.MaxUint32
	}
	switch dst, n := i.x(0), i.field(20, 5)<<shift; i.field(30, 29) {
	case 0:
		d.add(dst, Zero, all&^n)
	case 2:
		d.add(dst, Zero, n)
	default:
		d.and(T0, dst, all&^(0xffff<<shift))
		d.emit(Or, dst, offsetFrom(T0, n), 0)
	}
	return i.has(31) || shift < 32
}

func a64Bitfield(d *Decoder, i encoding) bool {
	if i.field(30, 29) != 2 { // not ubfm
		return a64Result(d, i)
	}
	source, rotation, highest, width := i.x(5), i.field(21, 16), i.field(15, 10), 32<<i.field(31, 31)
	if highest < 40 { // the core follows no larger mask
		d.and(T0, source, 2<<highest-1)
		source = T0
	} else if highest != 63 && highest+1 != rotation { // neither lsr nor lsl
		return a64Result(d, i)
	}
	if highest >= rotation {
		d.shiftRight(i.x(0), source, uint8(rotation))
	} else {
		d.set(i.x(0), address{Zero, source, uint8(int64(width) - rotation), 0})
	}
	return true
}

func a64Logic(d *Decoder, i encoding) bool {
	operation, x := i.field(30, 29), address{i.x(5), i.x(16), uint8(i.field(15, 10)), 0}
	switch {
	case operation == 2:
		return a64Result(d, i)
	case i.field(23, 21) != 0: // shifted to the right, or inverted
		x.index, x.shift = Unknown, 0
	case operation == 1 && x.base == Zero: // mov
		return a64Write(d, i, i.x(0), x)
	}
	kind := And
	if operation == 1 {
		kind = Or
	}
	d.emit(kind, T0, x, 0)
	return a64Write(d, i, i.x(0), offsetFrom(T0, 0))
}

func a64AddShifted(d *Decoder, i encoding) bool {
	if i.has(30) || i.field(23, 22) != 0 {
		return a64Result(d, i)
	}
	return a64Write(d, i, i.x(0), address{i.x(5), i.x(16), uint8(i.field(15, 10)), 0})
}

func a64AddExtended(d *Decoder, i encoding) bool {
	value := offsetFrom(Unknown, 0)
	if !i.has(30) {
		value = address{i.xOrSP(5), a64Extend(d, i), uint8(i.field(12, 10)), 0}
	}
	return i.field(12, 10) <= 4 && a64Write(d, i, i.target(i.has(29)), value)
}

// a64Extend returns a register that holds the extended form of m.
func a64Extend(d *Decoder, i encoding) Reg {
	switch option := i.field(15, 13); option {
	case 0, 1, 2:
		d.and(T0, i.x(16), 1<<(8<<option)-1)
	case 4, 5:
		return Unknown
	case 6:
		d.emit(SignExtend, T0, offsetFrom(i.x(16), 0), 0)
	default:
		return i.x(16)
	}
	return T0
}

func a64Select(d *Decoder, i encoding) bool {
	d.add(T0, i.x(5), 0)
	d.add(i.x(0), i.x(16), 0)
	d.maybe()
	d.add(i.x(0), T0, 0)
	return true
}

func a64Branch(highest uint) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool { d.branch(d.relative(4 * i.signed(highest, 5))); return true }
}

// a64Transfer moves the register in the five bits from low, which is a vector register if bit 26 is set.
func a64Transfer(d *Decoder, i encoding, kind Kind, low uint, at address, size int) {
	r := i.x(low)
	if i.has(26) {
		r = Unknown
	}
	d.emit(kind, r, at, size)
}

// a64Index returns the address and what is added to the base after the access, for modes 1 (after) and 3 (before).
func a64Index(d *Decoder, base Reg, offset, mode int64) (at address, after int64) {
	switch mode {
	case 1:
		return offsetFrom(base, 0), offset
	case 3:
		d.add(base, base, offset)
		return offsetFrom(base, 0), 0
	}
	return offsetFrom(base, offset), 0
}

func a64Single(d *Decoder, i encoding) bool {
	base, scale, operation := i.xOrSP(5), i.field(31, 30), i.field(23, 22)
	if i.has(26) {
		scale, operation = scale+operation&2<<1, operation&1
	}
	var at address
	var mode, after int64
	switch {
	case i.has(24):
		at = offsetFrom(base, i.field(21, 10)<<scale)
	case i.has(21):
		at = address{base, a64Extend(d, i), uint8(scale * i.field(12, 12)), 0}
	default:
		mode = i.field(11, 10)
		at, after = a64Index(d, base, i.signed(20, 12), mode)
	}
	a64Transfer(d, i, [...]Kind{Store, Load, LoadSigned, LoadSigned}[operation], 0, at, 1<<scale)
	if operation == 3 {
		d.and(i.x(0), i.x(0), math.MaxUint32)
	}
	if mode == 1 {
		d.add(base, base, after)
	}
	isLoadOrStore := scale <= 4 && (operation < 2 || scale+operation < 5)
	return isLoadOrStore && (mode == 0 || i.has(26) || i.x(0) != base)
}

func a64Pair(d *Decoder, i encoding) bool {
	base, width, mode, kind := i.xOrSP(5), i.field(31, 30), i.field(24, 23), Store
	if i.has(22) {
		kind = Load
	}
	size := 4 << width
	switch {
	case width == 3, kind == Load && i.x(0) == i.x(10):
		return false
	case i.has(26):
	case mode != 2 && (i.x(0) == base || i.x(10) == base), width == 1 && kind == Store:
		return false
	case width == 1:
		size, kind = 4, LoadSigned
	default:
		size = 4 << (width / 2)
	}
	at, after := a64Index(d, base, i.signed(21, 15)*int64(size), mode)
	if kind != Store && i.x(0) == base { // the first load would lose the address
		d.add(T0, base, 0)
		at.base = T0
	}
	a64Transfer(d, i, kind, 0, at, size)
	a64Transfer(d, i, kind, 10, offsetFrom(at.base, at.offset+int64(size)), size)
	if mode == 1 {
		d.add(base, base, after)
	}
	return true
}

func a64Ordered(d *Decoder, i encoding) bool {
	d.emit([...]Kind{Store, Load}[i.field(22, 22)], i.x(0), offsetFrom(i.xOrSP(5), 0), 1<<i.field(31, 30))
	if !i.has(23) {
		d.exclusive()
	}
	return true
}

// The status is 0 or 1 only if the store matches the load before it.
func a64StoreIfAlone(d *Decoder, i encoding) bool {
	d.store(Unknown, offsetFrom(i.xOrSP(5), 0), 1<<i.field(31, 30))
	d.exclusive()
	d.and(i.x(16), Unknown, math.MaxUint32)
	return i.x(16) != i.x(0) && i.x(16) != i.xOrSP(5)
}

func a64Atomic(result uint) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool {
		at, size := offsetFrom(i.xOrSP(5), 0), 1<<i.field(31, 30)
		d.store(Unknown, at, size)
		d.load(i.x(result), at, size)
		return !d.Hosted
	}
}
