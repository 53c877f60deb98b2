package validate

import (
	"encoding/binary"
	"math"
)

// riscv64 is RV64IMAFDC with Zba, Zbb and Zbs.
var riscv64 = &ISA{
	WordSize: 8, SP: rvSP, Link: rvRA, Base: 26, Reserved: 1<<3 | 1<<rvTP, ReservedIfHosted: 1<<26 | 1<<27,
	Reach: Range{-1<<31 - 1<<16, 1<<31 + 1<<16 - 1}, Confined: Range{math.MinInt32, math.MaxInt32},
	StackAlign: 16,
	decode: func(d *Decoder, code []byte) int {
		switch {
		case len(code) >= 2 && code[0]&3 != 3 && rvCompressed.decode(d, encoding(binary.LittleEndian.Uint16(code))):
			return 2
		case len(code) >= 4 && code[0]&3 == 3 && rvPatterns.decode(d, encoding(binary.LittleEndian.Uint32(code))):
			return 4
		}
		return 0
	},
}

const rvRA, rvSP, rvTP = 1, 2, 4

// In the patterns, d is the destination, a and b are sources, p is 1 for a double, and rrr is a rounding mode.
var rvPatterns = compilePatterns(func(i encoding) uint8 { return uint8(i>>2&0x1f | i>>7&0xe0) }, []pattern{
	// Arithmetic into the zero register is a hint, to which extensions give meanings.
	{"0000000 00000 00000 000 00000 0010011", noEffect}, // nop
	{"....... ..... ..... ... 00000 0.1.011", nil},
	{"....... ..... ..... ... 00000 0.10111", nil},

	{"iiiiiii iiiii iiiii iii ddddd 0110111", func(d *Decoder, i encoding) bool { d.add(i.rd(), Zero, i.upper()); return true }},       // lui
	{"iiiiiii iiiii iiiii iii ddddd 0010111", func(d *Decoder, i encoding) bool { d.set(i.rd(), d.relative(i.upper())); return true }}, // auipc
	{"iiiiiii iiiii aaaaa 000 ddddd 001.011", rvImmediate(Add)},                                                                        // addi, addiw
	{"iiiiiii iiiii aaaaa 111 ddddd 0010011", rvImmediate(And)},                                                                        // andi
	{"iiiiiii iiiii aaaaa 110 ddddd 0010011", rvImmediate(Or)},                                                                         // ori
	{"iiiiiii iiiii aaaaa 100 ddddd 0010011", rvResult},                                                                                // xori
	{"iiiiiii iiiii aaaaa 01. ddddd 0010011", rvMasked(1)},                                                                             // slti, sltiu
	{"000000i iiiii aaaaa 001 ddddd 0010011", rvShift},                                                                                 // slli
	{"0.0000i iiiii aaaaa 101 ddddd 0010011", rvShift},                                                                                 // srli, srai
	{"0000000 iiiii aaaaa 001 ddddd 0011011", rvShift},                                                                                 // slliw
	{"0.00000 iiiii aaaaa 101 ddddd 0011011", rvShift},                                                                                 // srliw, sraiw
	{"0000000 bbbbb aaaaa 000 ddddd 011.011", rvRegisters(Add)},                                                                        // add, addw
	{"0000000 bbbbb aaaaa 111 ddddd 0110011", rvRegisters(And)},                                                                        // and
	{"0000000 bbbbb aaaaa 110 ddddd 0110011", rvRegisters(Or)},                                                                         // or
	{"0000000 bbbbb aaaaa 100 ddddd 0110011", rvResult},                                                                                // xor
	{"0000000 bbbbb aaaaa 01. ddddd 0110011", rvMasked(1)},                                                                             // slt, sltu
	{"0000000 bbbbb aaaaa .01 ddddd 011.011", rvResult},                                                                                // sll, srl, sllw, srlw
	{"0100000 bbbbb aaaaa 101 ddddd 011.011", rvResult},                                                                                // sra, sraw
	{"0100000 bbbbb aaaaa 000 ddddd 011.011", rvResult},                                                                                // sub, subw
	{"0000001 bbbbb aaaaa 0.. ddddd 0110011", rvResult},                                                                                // mul, mulh, mulhsu, mulhu
	{"0000001 bbbbb aaaaa 000 ddddd 0111011", rvResult},                                                                                // mulw
	{"0000001 bbbbb aaaaa 1.. ddddd 011.011", rvResult},                                                                                // div, divu, rem, remu, and the same with w

	{"iiiiiii iiiii iiiii iii 0000. 1101111", rvJump},                                                                       // jal
	{"iiiiiii iiiii aaaaa 000 0000. 1100111", func(d *Decoder, i encoding) bool { return rvLink(d, i.has(7), i.offset()) }}, // jalr
	{"iiiiiii bbbbb aaaaa 00. iiiii 1100011", rvBranch},                                                                     // beq, bne
	{"iiiiiii bbbbb aaaaa 1.. iiiii 1100011", rvBranch},                                                                     // blt, bge, bltu, bgeu

	{"iiiiiii iiiii aaaaa 111 ddddd 0000011", nil},
	{"iiiiiii iiiii aaaaa .ss ddddd 0000011", rvLoad},   // lb, lh, lw, ld, lbu, lhu, lwu
	{"iiiiiii iiiii aaaaa 01s ddddd 0000111", rvLoad},   // flw, fld
	{"iiiiiii bbbbb aaaaa 0ss iiiii 0100011", rvStore},  // sb, sh, sw, sd
	{"iiiiiii bbbbb aaaaa 01s iiiii 0100111", rvStore},  // fsw, fsd
	{"00010.. 00000 aaaaa 01s ddddd 0101111", rvAtomic}, // lr
	{"000.1.. bbbbb aaaaa 01s ddddd 0101111", rvAtomic}, // amoswap, sc
	{"...00.. bbbbb aaaaa 01s ddddd 0101111", rvAtomic}, // amoadd, amoxor, amoor, amoand, amomin, amomax, amominu, amomaxu
	{"0000 0000 .... 00000 000 00000 0001111", nil},
	{"0000 .... 0000 00000 000 00000 0001111", nil},
	{"0000 00.. 00.. 00000 000 00000 0001111", noEffect}, // fence, of reads and writes
	{"1000 0011 0011 00000 000 00000 0001111", noEffect}, // fence.tso

	{"....... ..... ..... 101 ..... 10...11", nil}, // reserved rounding modes
	{"....... ..... ..... 110 ..... 10...11", nil},
	{"ccccc0p bbbbb aaaaa rrr ddddd 100..11", noEffect}, // fmadd, fmsub, fnmsub, fnmadd
	{"000..0p bbbbb aaaaa rrr ddddd 1010011", noEffect}, // fadd, fsub, fmul, fdiv
	{"010110p 00000 aaaaa rrr ddddd 1010011", noEffect}, // fsqrt
	{"0010.0p bbbbb aaaaa 00. ddddd 1010011", noEffect}, // fsgnj, fsgnjn, fmin, fmax
	{"001000p bbbbb aaaaa 010 ddddd 1010011", noEffect}, // fsgnjx
	{"0100000 00001 aaaaa rrr ddddd 1010011", noEffect}, // fcvt between floats
	{"0100001 00000 aaaaa rrr ddddd 1010011", noEffect},
	{"110100p 000.. aaaaa rrr ddddd 1010011", noEffect},    // fcvt from an integer
	{"111100p 00000 aaaaa 000 ddddd 1010011", noEffect},    // fmv from an integer
	{"110000p 0000. aaaaa rrr ddddd 1010011", rvSigned32},  // fcvt.w, fcvt.wu
	{"110000p 0001. aaaaa rrr ddddd 1010011", rvResult},    // fcvt.l, fcvt.lu
	{"1110000 00000 aaaaa 000 ddddd 1010011", rvSigned32},  // fmv.x.w
	{"1110001 00000 aaaaa 000 ddddd 1010011", rvResult},    // fmv.x.d
	{"111000p 00000 aaaaa 001 ddddd 1010011", rvSigned32},  // fclass
	{"101000p bbbbb aaaaa 00. ddddd 1010011", rvMasked(1)}, // fle, flt
	{"101000p bbbbb aaaaa 010 ddddd 1010011", rvMasked(1)}, // feq

	{"0010000 bbbbb aaaaa 000 ddddd 011.011", nil},
	{"0010000 bbbbb aaaaa ..0 ddddd 011.011", rvB(rvShiftAndAdd)},    // sh1add, sh2add, sh3add, and the same with .uw
	{"0000100 bbbbb aaaaa 000 ddddd 0111011", rvB(rvShiftAndAdd)},    // add.uw
	{"000010i iiiii aaaaa 001 ddddd 0011011", rvB(rvShiftUnsigned)},  // slli.uw
	{"0100000 bbbbb aaaaa 1.0 ddddd 0110011", rvB(rvResult)},         // xnor, orn
	{"0100000 bbbbb aaaaa 111 ddddd 0110011", rvB(rvResult)},         // andn
	{"0000101 bbbbb aaaaa 1.. ddddd 0110011", rvB(rvResult)},         // min, minu, max, maxu
	{"0110000 0000. aaaaa 001 ddddd 001.011", rvB(rvMasked(127))},    // clz, ctz, clzw, ctzw
	{"0110000 00010 aaaaa 001 ddddd 001.011", rvB(rvMasked(127))},    // cpop, cpopw
	{"0110000 0010. aaaaa 001 ddddd 0010011", rvB(rvSigned32)},       // sext.b, sext.h
	{"0000100 00000 aaaaa 100 ddddd 0111011", rvB(rvMasked(0xffff))}, // zext.h
	{"0110000 bbbbb aaaaa .01 ddddd 011.011", rvB(rvResult)},         // rol, ror, rolw, rorw
	{"011000i iiiii aaaaa 101 ddddd 0010011", rvB(rvResult)},         // rori
	{"0110000 iiiii aaaaa 101 ddddd 0011011", rvB(rvResult)},         // roriw
	{"0010100 00111 aaaaa 101 ddddd 0010011", rvB(rvResult)},         // orc.b
	{"0110101 11000 aaaaa 101 ddddd 0010011", rvB(rvResult)},         // rev8
	{"0.10100 bbbbb aaaaa 001 ddddd 0110011", rvB(rvResult)},         // bset, binv
	{"0.1010i iiiii aaaaa 001 ddddd 0010011", rvB(rvResult)},         // bseti, binvi
	{"0100100 bbbbb aaaaa 001 ddddd 0110011", rvB(rvResult)},         // bclr
	{"010010i iiiii aaaaa 001 ddddd 0010011", rvB(rvResult)},         // bclri
	{"0100100 bbbbb aaaaa 101 ddddd 0110011", rvB(rvMasked(1))},      // bext
	{"010010i iiiii aaaaa 101 ddddd 0010011", rvB(rvMasked(1))},      // bexti
})

// A register of three bits is one of x8 to x15.
var rvCompressed = compilePatterns(func(i encoding) uint8 { return uint8(i&3 | i>>8&0xfc) }, []pattern{
	{"000 0 00000 00000 00", alwaysFaults}, // unimp
	{"000 0 00000 00000 01", noEffect},     // c.nop

	// Hints, and reserved encodings.
	{"000 00000000 ddd 00", nil},
	{"0.. i 00000 iiiii 01", nil},
	{"0.0 i 00000 iiiii 10", nil},
	{"011 i 00000 iiiii 10", nil},
	{"100 . 00000 bbbbb 10", nil},
	{"000 0 ddddd 00000 01", nil},
	{"011 0 ddddd 00000 01", nil},
	{"000 0 ddddd 00000 10", nil},
	{"100 0 0.ddd 00000 01", nil},

	{"000 iiiiiiii ddd 00", func(d *Decoder, i encoding) bool { // c.addi4spn
		d.add(i.short(2), rvSP, i.field(12, 11)<<4|i.field(10, 7)<<6|i.field(6, 6)<<2|i.field(5, 5)<<3)
		return true
	}},
	{"011 i 00010 iiiii 01", func(d *Decoder, i encoding) bool { // c.addi16sp
		d.add(rvSP, rvSP, i.signed(12, 12)<<9|i.field(6, 6)<<4|i.field(5, 5)<<6|i.field(4, 3)<<7|i.field(2, 2)<<5)
		return true
	}},
	{"00. i ddddd iiiii 01", func(d *Decoder, i encoding) bool { // c.addi, c.addiw
		return rvWrite(d, Add, i.rd(), offsetFrom(i.source(7), i.small()), i.has(13))
	}},
	{"01. i ddddd iiiii 01", func(d *Decoder, i encoding) bool { // c.li, c.lui
		return rvWrite(d, Add, i.rd(), offsetFrom(Zero, i.small()<<(12*i.field(13, 13))), false)
	}},
	{"000 i ddddd iiiii 10", func(d *Decoder, i encoding) bool { // c.slli
		return rvWrite(d, Add, i.rd(), address{Zero, i.source(7), uint8(i.small() & 63), 0}, false)
	}},
	{"100 i 0.ddd iiiii 01", func(d *Decoder, i encoding) bool { // c.srli, c.srai
		return rvShiftRight(d, i.short(7), i.short(7), uint8(i.small()&63), i.has(10), false)
	}},
	{"100 i 10ddd iiiii 01", func(d *Decoder, i encoding) bool { d.and(i.short(7), i.short(7), i.small()); return true }}, // c.andi
	{"100 0 11ddd ..bbb 01", rvShortRegisters}, // c.sub, c.xor, c.or, c.and
	{"100 1 11ddd 0.bbb 01", rvShortRegisters}, // c.subw, c.addw
	{"100 . aaaaa 00000 10", func(d *Decoder, i encoding) bool { return rvLink(d, i.has(12), offsetFrom(i.source(7), 0)) }}, // c.jr, c.jalr
	{"100 0 ddddd bbbbb 10", func(d *Decoder, i encoding) bool { d.add(i.rd(), i.source(2), 0); return true }},              // c.mv
	{"100 1 ddddd bbbbb 10", func(d *Decoder, i encoding) bool { // c.add
		return rvWrite(d, Add, i.rd(), address{i.source(7), i.source(2), 0, 0}, false)
	}},
	{"101 iiiiiiiiiii 01", func(d *Decoder, i encoding) bool { // c.j
		d.jump(d.relative(i.signed(12, 12)<<11 | i.field(11, 11)<<4 | i.field(10, 9)<<8 | i.field(8, 8)<<10 |
			i.field(7, 7)<<6 | i.field(6, 6)<<7 | i.field(5, 3)<<1 | i.field(2, 2)<<5))
		return true
	}},
	{"11. iii aaa iiiii 01", func(d *Decoder, i encoding) bool { // c.beqz, c.bnez
		d.branch(d.relative(i.signed(12, 12)<<8 | i.field(11, 10)<<3 | i.field(6, 5)<<6 | i.field(4, 3)<<1 | i.field(2, 2)<<5))
		return true
	}},
	{"100 ........... .0", nil},
	{"... ........... .0", rvShortAccess}, // c.lw, c.ld, c.fld, c.sw, c.sd, c.fsd, and the same from sp
})

// rd is the destination. A write to tp keeps its number, so that the core refuses it.
func (i encoding) rd() Reg {
	if r := Reg(i >> 7 & 31); r != 0 {
		return r
	}
	return Zero
}

// source is the register in the five bits from low.
func (i encoding) source(low uint) Reg {
	switch r := Reg(i >> low & 31); r {
	case 0:
		return Zero
	case rvTP:
		return ThreadPointer
	default:
		return r
	}
}

func (i encoding) short(low uint) Reg { return Reg(8 + i>>low&7) }
func (i encoding) small() int64       { return i.signed(12, 12)<<5 | i.field(6, 2) }
func (i encoding) upper() int64       { return i.signed(31, 12) << 12 }
func (i encoding) offset() address    { return offsetFrom(i.source(15), i.signed(31, 20)) }

// isWord tells an instruction such as addw, which extends the sign of its result's low half.
func (i encoding) isWord() bool { return i.has(3) }

func rvWrite(d *Decoder, kind Kind, dst Reg, operands address, isWord bool) bool {
	if isWord {
		d.emit(kind, T0, operands, 0)
		kind, operands = SignExtend, offsetFrom(T0, 0)
	}
	d.emit(kind, dst, operands, 0)
	return true
}

func rvResult(d *Decoder, i encoding) bool {
	return rvWrite(d, Add, i.rd(), offsetFrom(Unknown, 0), i.isWord())
}

func rvSigned32(d *Decoder, i encoding) bool {
	return rvWrite(d, SignExtend, i.rd(), offsetFrom(Unknown, 0), false)
}

func rvMasked(mask int64) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool { d.and(i.rd(), Unknown, mask); return true }
}

func rvImmediate(kind Kind) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool { return rvWrite(d, kind, i.rd(), i.offset(), i.isWord()) }
}

func rvRegisters(kind Kind) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool {
		return rvWrite(d, kind, i.rd(), address{i.source(15), i.source(20), 0, 0}, i.isWord())
	}
}

func rvShortRegisters(d *Decoder, i encoding) bool {
	kind, operands := Add, address{i.short(7), i.short(2), 0, 0}
	switch operation := i.field(6, 5); {
	case operation == 2:
		kind = Or
	case operation == 3:
		kind = And
	case operation == 0 || !i.has(12): // all but c.addw
		operands = offsetFrom(Unknown, 0)
	}
	return rvWrite(d, kind, i.short(7), operands, i.has(12))
}

func rvShift(d *Decoder, i encoding) bool {
	count := uint8(i.field(25, 20))
	if i.has(14) {
		return rvShiftRight(d, i.rd(), i.source(15), count, i.has(30), i.isWord())
	}
	return rvWrite(d, Add, i.rd(), address{Zero, i.source(15), count, 0}, i.isWord())
}

func rvShiftRight(d *Decoder, dst, source Reg, count uint8, signed, isWord bool) bool {
	if signed {
		return rvWrite(d, Add, dst, offsetFrom(Unknown, 0), isWord || count >= 32)
	}
	if isWord {
		d.and(T0, source, math.MaxUint32)
		source = T0
	}
	return rvWrite(d, ShiftRight, dst, address{source, Zero, count, 0}, isWord)
}

// rvB marks an instruction that is not in the baseline.
func rvB(meaning func(*Decoder, encoding) bool) func(*Decoder, encoding) bool {
	return func(d *Decoder, i encoding) bool { return !d.Hosted && meaning(d, i) }
}

func rvShiftAndAdd(d *Decoder, i encoding) bool {
	index := i.source(15)
	if i.isWord() { // which here means that the index is unsigned
		d.and(T0, index, math.MaxUint32)
		index = T0
	}
	return rvWrite(d, Add, i.rd(), address{i.source(20), index, uint8(i.field(14, 13)), 0}, false)
}

func rvShiftUnsigned(d *Decoder, i encoding) bool {
	d.and(T0, i.source(15), math.MaxUint32)
	return rvWrite(d, Add, i.rd(), address{Zero, T0, uint8(i.field(25, 20)), 0}, false)
}

// jalr clears the lowest bit of its target, but the core lets it go only to the start of an instruction, which is even.
func rvLink(d *Decoder, links bool, to address) bool {
	if links {
		d.call(to)
	} else {
		d.jump(to)
	}
	return true
}

func rvJump(d *Decoder, i encoding) bool {
	return rvLink(d, i.has(7), d.relative(i.signed(31, 31)<<20|i.field(30, 21)<<1|i.field(20, 20)<<11|i.field(19, 12)<<12))
}

func rvBranch(d *Decoder, i encoding) bool {
	d.branch(d.relative(i.signed(31, 31)<<12 | i.field(30, 25)<<5 | i.field(11, 8)<<1 | i.field(7, 7)<<11))
	return true
}

// rvTransfer is a load or a store of r, or of a floating-point register.
func rvTransfer(d *Decoder, kind Kind, r Reg, isFloat bool, at address, scale int64) bool {
	if isFloat {
		r = Unknown
	}
	d.emit(kind, r, at, 1<<scale)
	return true
}

func rvLoad(d *Decoder, i encoding) bool {
	return rvTransfer(d, [...]Kind{LoadSigned, Load}[i.field(14, 14)], i.rd(), i.has(2), i.offset(), i.field(13, 12))
}

func rvStore(d *Decoder, i encoding) bool {
	return rvTransfer(d, Store, i.source(20), i.has(2), offsetFrom(i.source(15), i.signed(31, 25)<<5|i.field(11, 7)), i.field(13, 12))
}

func rvShortAccess(d *Decoder, i encoding) bool {
	kind, scale := LoadSigned, int64(3)
	if i.has(15) {
		kind = Store
	}
	if !i.has(13) {
		scale = 2
	}
	// The offset's bits below the access's size stand for its highest ones.
	r, base, offset := i.short(2), i.short(7), i.field(12, 10)<<3|i.field(6, 6)<<2|i.field(5, 5)
	switch {
	case i.has(1) && kind == Store:
		r, base, offset = i.source(2), rvSP, i.field(12, 7)
	case i.has(1):
		r, base, offset = i.rd(), rvSP, i.field(12, 12)<<5|i.field(6, 2)
	case scale == 3:
		offset = i.field(12, 10)<<3 | i.field(6, 5)
	}
	low := offset & (1<<scale - 1)
	return rvTransfer(d, kind, r, !i.has(14), offsetFrom(base, offset-low+low<<6), scale)
}

// The stored value is unknown, so that an sc, which may fail, cannot pass for saving the return address.
func rvAtomic(d *Decoder, i encoding) bool {
	const loadReserved, storeConditional = 2, 3
	at, size := offsetFrom(i.source(15), 0), 1<<i.field(13, 12)
	if i.field(31, 27) != loadReserved {
		d.store(Unknown, at, size)
	}
	if i.field(31, 27) == storeConditional {
		d.clobber(i.rd())
	} else {
		d.emit(LoadSigned, i.rd(), at, size)
	}
	return true
}
