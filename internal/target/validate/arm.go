package validate

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

const armSP, armLR, armPC Reg = 13, 14, 15

var arm = &ISA{
	WordSize: 4, SP: armSP, Link: armLR, Base: Unknown,
	Reach: Range{0, MemorySize + PageSize - 1}, Confined: Range{0, MemorySize - 1},
	StackAlign: 8, ServiceArguments: 16,
	decode: decodeArm,
}

// armForms are the allowed A32 instructions, by their 28 bits below the condition. No two overlap. In a pattern:
//
//	rrrr  is a register other than pc
//	wwww  is one that is written; two of them must differ
//	h     is the top bit of a register's number if bit 8 selects doubles, and must then be 0
//	x     is any bit
//
// A form without a function gives an unknown value to each wwww, and does no more.
var armForms = armIndex([]armPattern{
	{"0010 xxxx rrrr wwww xxxx xxxx xxxx", armCompute}, // and eor sub rsb add adc sbc rsc
	{"0000 xxxx rrrr wwww xxxx xxx0 rrrr", armCompute},
	{"0000 xxxx rrrr wwww rrrr 0xx1 rrrr", nil},
	{"0011 1x0x rrrr wwww xxxx xxxx xxxx", armCompute}, // orr bic
	{"0001 1x0x rrrr wwww xxxx xxx0 rrrr", armCompute},
	{"0001 1x0x rrrr wwww rrrr 0xx1 rrrr", nil},
	{"0011 1x1x 0000 wwww xxxx xxxx xxxx", armCompute}, // mov mvn, and the shifts
	{"0001 1x1x 0000 wwww xxxx xxx0 rrrr", armCompute},
	{"0001 1x1x 0000 wwww rrrr 0xx1 rrrr", nil},
	{"0011 0xx1 rrrr 0000 xxxx xxxx xxxx", nil}, // tst teq cmp cmn
	{"0001 0xx1 rrrr 0000 xxxx xxx0 rrrr", nil},
	{"0001 0xx1 rrrr 0000 rrrr 0xx1 rrrr", nil},
	{"0011 0x00 xxxx wwww xxxx xxxx xxxx", armMoveHalf}, // movw movt

	{"010x xxxx rrrr xxxx xxxx xxxx xxxx", armWordOrByte}, // ldr ldrb str strb
	{"011x xxxx rrrr xxxx xxxx xxx0 rrrr", armWordOrByte},
	{"000x x1xx rrrr rrrr xxxx 1011 xxxx", armHalfOrPair}, // ldrh strh
	{"000x x0xx rrrr rrrr 0000 1011 rrrr", armHalfOrPair},
	{"000x x1xx rrrr rrrr xxxx 11x1 xxxx", armHalfOrPair}, // ldrsb ldrsh ldrd strd
	{"000x x0xx rrrr rrrr 0000 11x1 rrrr", armHalfOrPair},
	{"100x x0xx rrrr xx0x xxxx xxxx xxxx", armMultiple},  // ldm stm, without sp
	{"0001 1xx1 rrrr wwww 1111 1001 1111", armExclusive}, // ldrex
	{"0001 1xx0 rrrr wwww 1111 1001 rrrr", armExclusive}, // strex

	{"101x xxxx xxxx xxxx xxxx xxxx xxxx", armBranch},        // b bl
	{"0001 0010 1111 1111 1111 00x1 rrrr", armBranchTo},      // bx blx
	{"0001 1010 0000 1111 0000 0000 rrrr", armBranchTo},      // mov pc
	{"1110 0001 1101 wwww 1111 0111 0000", armThreadPointer}, // mrc of TPIDRURO
	{"0011 0010 0000 1111 0000 0000 0000", nil},              // nop
	{"0001 0000 1111 wwww 0000 0000 0000", nil},              // mrs of the flags
	{"0001 0010 1000 1111 0000 0000 rrrr", nil},              // msr of the flags

	{"0000 000x wwww 0000 rrrr 1001 rrrr", nil}, // mul
	{"0000 001x wwww rrrr rrrr 1001 rrrr", nil}, // mla
	{"0000 0110 wwww rrrr rrrr 1001 rrrr", nil}, // mls
	{"0000 0100 wwww wwww rrrr 1001 rrrr", nil}, // umaal
	{"0000 1xxx wwww wwww rrrr 1001 rrrr", nil}, // umull umlal smull smlal
	{"0001 0000 wwww rrrr rrrr 1xx0 rrrr", nil}, // smlabb and so on
	{"0001 0010 wwww rrrr rrrr 1x00 rrrr", nil}, // smlawb smlawt
	{"0001 0010 wwww 0000 rrrr 1x10 rrrr", nil}, // smulwb smulwt
	{"0001 0100 wwww wwww rrrr 1xx0 rrrr", nil}, // smlalbb and so on
	{"0001 0110 wwww 0000 rrrr 1xx0 rrrr", nil}, // smulbb and so on
	{"0111 0000 wwww xxxx rrrr 00x1 rrrr", nil}, // smlad smuad
	{"0111 0100 wwww wwww rrrr 00x1 rrrr", nil}, // smlald
	{"0111 0101 wwww xxxx rrrr 00x1 rrrr", nil}, // smmla smmul
	{"0111 0101 wwww rrrr rrrr 11x1 rrrr", nil}, // smmls
	{"0111 00x1 wwww 1111 rrrr 0001 rrrr", nil}, // sdiv udiv

	{"0110 111x xxxx wwww xx00 0111 rrrr", armExtend},  // uxtb uxth uxtab uxtah
	{"0110 101x xxxx wwww xx00 0111 rrrr", nil},        // sxtb sxth sxtab sxtah
	{"0110 1x00 xxxx wwww xx00 0111 rrrr", nil},        // uxtb16 sxtb16, and with an addition
	{"0111 1x1x xxxx wwww xxxx x101 rrrr", armExtract}, // sbfx ubfx
	{"0111 110x xxxx wwww xxxx x001 xxxx", armInsert},  // bfi bfc
	{"0001 0110 1111 wwww 1111 0001 rrrr", nil},        // clz
	{"0110 1x11 1111 wwww 1111 x011 rrrr", nil},        // rev rev16 rbit revsh
	{"0110 1000 rrrr wwww xxxx xx01 rrrr", nil},        // pkhbt pkhtb
	{"0110 1x1x xxxx wwww xxxx xx01 rrrr", nil},        // ssat usat
	{"0001 0xx0 rrrr wwww 0000 0101 rrrr", nil},        // qadd qsub qdadd qdsub
	{"0110 0x10 rrrr wwww 1111 x001 rrrr", nil},        // qadd8 qadd16 uqadd8 uqadd16
	{"0110 0x10 rrrr wwww 1111 x111 rrrr", nil},        // qsub8 qsub16 uqsub8 uqsub16

	{"1101 xh0x rrrr xxxx 101x xxxx xxxx", armFloat},  // vldr vstr
	{"1100 1hxx rrrr xxxx 101x xxxx xxxx", armFloats}, // vldmia vstmia
	{"1101 0h1x rrrr xxxx 101x xxxx xxxx", armFloats}, // vldmdb vstmdb
	{"1110 0hxx xxxx xxxx 101x hxh0 xxxx", nil},       // vmla vmls vnmla vnmls vmul vnmul vadd vsub
	{"1110 1h00 xxxx xxxx 101x h0h0 xxxx", nil},       // vdiv
	{"1110 1h11 xxxx xxxx 101x 0000 xxxx", nil},       // vmov of a constant
	{"1110 1h11 000x xxxx 101x x1h0 xxxx", nil},       // vmov vabs vneg vsqrt
	{"1110 1h11 0100 xxxx 101x x1h0 xxxx", nil},       // vcmp vcmpe
	{"1110 1h11 0101 xxxx 101x x100 0000", nil},       // the same with zero
	{"1110 1111 0001 1111 1010 0001 0000", nil},       // vmrs of the flags
	{"1110 1011 0111 xxxx 1010 11x0 xxxx", nil},       // vcvt to a double
	{"1110 1x11 0111 xxxx 1011 1100 xxxx", nil},       // to a float
	{"1110 1h11 1000 xxxx 101x x1x0 xxxx", nil},       // from an integer
	{"1110 1x11 110x xxxx 101x 11h0 xxxx", nil},       // to an integer
	{"1110 0000 xxxx rrrr 1010 x001 0000", nil},       // vmov to and from a float
	{"1110 0001 xxxx wwww 1010 x001 0000", nil},
	{"1110 00x0 xxxx rrrr 1011 0001 0000", nil}, // half a double
	{"1110 00x1 xxxx wwww 1011 0001 0000", nil},
	{"1100 0100 rrrr rrrr 1011 0001 xxxx", nil}, // a double
	{"1100 0101 wwww wwww 1011 0001 xxxx", nil},
})

// The instructions that have no condition. Linux gives other forms of udf a meaning.
const armTrap, armClrex, armDmbIsh, armDmbIshst = 0xe7ffdefe, 0xf57ff01f, 0xf57ff05b, 0xf57ff05a

type armPattern struct {
	bits   string
	decode func(*Decoder, armWord) bool
}

type armForm struct {
	mask, want, high   armWord
	registers, written armWord // the lowest bit of each
	decode             func(*Decoder, armWord) bool
}

// armIndex sorts the forms by bits 27 to 23.
func armIndex(patterns []armPattern) (index [32][]armForm) {
	for _, p := range patterns {
		var letters [128]armWord
		for i, letter := range strings.ReplaceAll(p.bits, " ", "") {
			letters[letter] |= 1 << (27 - i)
		}
		const lowest = 0x1111111
		f := armForm{letters['0'] | letters['1'], letters['1'], letters['h'], (letters['r'] | letters['w']) & lowest, letters['w'] & lowest, p.decode}
		for top := range armWord(len(index)) {
			if top&(f.mask>>23) == f.want>>23 {
				index[top] = append(index[top], f)
			}
		}
	}
	return index
}

type armWord uint32

func (w armWord) field(low, size int) int64 { return int64(w>>low) & (1<<size - 1) }
func (w armWord) bit(n int) bool            { return w>>n&1 != 0 }
func (w armWord) reg(low int) Reg           { return Reg(w >> low & 15) }

func decodeArm(d *Decoder, code []byte) int {
	if len(code) < 4 {
		return 0
	}
	w := armWord(binary.LittleEndian.Uint32(code))
	switch condition := w >> 28; {
	case w == armTrap:
		d.halt()
		return 4
	case w == armClrex || w == armDmbIsh || w == armDmbIshst:
		return 4
	case condition == 15:
		return 0
	case condition != 14:
		d.maybe()
	}
	forms, pcs := armForms[w>>23&31], w&(w>>1)&(w>>2)&(w>>3)
	for i := range forms {
		if f := &forms[i]; w&f.mask == f.want && pcs&f.registers == 0 {
			if w.bit(8) && w&f.high != 0 || !f.emit(d, w) {
				return 0
			}
			return 4
		}
	}
	return 0
}

func (f *armForm) emit(d *Decoder, w armWord) bool {
	if f.decode != nil {
		return f.decode(d, w)
	}
	for rest := uint32(f.written); rest != 0; rest &= rest - 1 {
		d.clobber(w.reg(bits.TrailingZeros32(rest)))
	}
	return f.written != 1<<16|1<<12 || w.reg(16) != w.reg(12)
}

// armShifted is a base plus the register in bits 3 to 0, shifted by a constant.
func armShifted(d *Decoder, w armWord, base Reg) address {
	switch kind, count := w.field(5, 2), uint8(w.field(7, 5)); {
	case kind == 0:
		return address{base, w.reg(0), count, 0}
	case kind == 1 && count != 0:
		d.shiftRight(T0, w.reg(0), count)
		return address{base, T0, 0, 0}
	}
	return address{base, Unknown, 0, 0}
}

func armCompute(d *Decoder, w armWord) bool {
	const and, sub, add, orr, mov, bic, mvn = 0, 2, 4, 12, 13, 14, 15
	op, dst, src, constant := w.field(21, 4), w.reg(12), w.reg(16), w.bit(25)
	if op == mov || op == mvn {
		src = Zero
	}
	n := int32(bits.RotateLeft32(uint32(w&0xff), -2*int(w.field(8, 4))))
	x := offsetFrom(src, int64(n))
	if !constant {
		x = armShifted(d, w, src)
	}
	switch {
	case op == add || op == mov:
		d.set(dst, x)
	case op == and:
		d.emit(And, dst, x, 0)
	case op == orr:
		d.emit(Or, dst, x, 0)
	case op == sub && constant:
		d.add(dst, src, int64(-n))
	case op == bic && constant:
		d.and(dst, src, int64(^n))
	case op == mvn && constant:
		d.add(dst, Zero, int64(^n))
	default:
		d.clobber(dst)
	}
	return true
}

func armMoveHalf(d *Decoder, w armWord) bool {
	if dst, n := w.reg(12), w.field(16, 4)<<12|w.field(0, 12); w.bit(22) {
		d.and(dst, dst, 0xffff)
		d.emit(Or, dst, offsetFrom(dst, int64(int32(n<<16))), 0)
	} else {
		d.add(dst, Zero, n)
	}
	return true
}

func armExtend(d *Decoder, w armWord) bool {
	base, src := w.reg(16), w.reg(0)
	if base == armPC {
		base = Zero
	}
	if w.field(10, 2) != 0 { // rotated
		src = Unknown
	}
	d.and(T0, src, 1<<(8<<w.field(20, 1))-1)
	d.set(w.reg(12), address{base, T0, 0, 0})
	return true
}

func armExtract(d *Decoder, w armWord) bool {
	low, width := w.field(7, 5), w.field(16, 5)+1
	if w.bit(22) {
		d.shiftRight(T0, w.reg(0), uint8(low))
		d.and(w.reg(12), T0, int64(int32(int64(1)<<width-1)))
	} else {
		d.clobber(w.reg(12))
	}
	return low+width <= 32
}

func armInsert(d *Decoder, w armWord) bool {
	dst, low, high := w.reg(12), w.field(7, 5), w.field(16, 5)
	if w.reg(0) == armPC {
		d.and(dst, dst, int64(^int32(int64(2)<<high-1<<low)))
	} else {
		d.clobber(dst)
	}
	return low <= high
}

func armBranch(d *Decoder, w armWord) bool {
	if to := d.relative(8 + int64(int32(w<<8)>>6)); w.bit(24) {
		d.call(to)
	} else {
		d.jump(to)
	}
	return true
}

// armBranchTo cannot enter Thumb, since every place that the core allows is a multiple of 4.
func armBranchTo(d *Decoder, w armWord) bool {
	if to := offsetFrom(w.reg(0), 0); w.bit(5) {
		d.call(to)
	} else {
		d.jump(to)
	}
	return true
}

func armThreadPointer(d *Decoder, w armWord) bool {
	d.add(w.reg(12), ThreadPointer, 0)
	return true
}

// The bits that most loads and stores share.
func (w armWord) before() bool     { return w.bit(24) }
func (w armWord) up() bool         { return w.bit(23) }
func (w armWord) writesBack() bool { return w.bit(21) }
func (w armWord) kind() Kind {
	if w.bit(20) {
		return Load
	}
	return Store
}

func armWordOrByte(d *Decoder, w armWord) bool {
	at, size := offsetFrom(w.reg(16), w.field(0, 12)), 4
	if w.bit(25) {
		at = armShifted(d, w, at.base)
	}
	if w.bit(22) {
		size = 1
	}
	return (w.reg(12) != armPC || size == 4 && w.kind() == Load) && armIndexed(d, w, w.kind(), 1<<w.reg(12), at, size)
}

func armHalfOrPair(d *Decoder, w armWord) bool {
	at, op, list := address{w.reg(16), w.reg(0), 0, 0}, w.field(5, 2), armWord(1)<<w.reg(12)
	if w.bit(22) {
		at = offsetFrom(at.base, w.field(8, 4)<<4|w.field(0, 4))
	}
	switch {
	case op == 1:
		return armIndexed(d, w, w.kind(), list, at, 2)
	case w.bit(20):
		return armIndexed(d, w, LoadSigned, list, at, int(op-1))
	case !armIsPair(w.reg(12)):
		return false
	case op == 2:
		return at.index&^1 != w.reg(12) && armIndexed(d, w, Load, 3*list, at, 4)
	}
	return armIndexed(d, w, Store, 3*list, at, 4)
}

func armIsPair(first Reg) bool { return first%2 == 0 && first != armLR }

// armIndexed applies an offset up or down, before or after the access.
func armIndexed(d *Decoder, w armWord, kind Kind, list armWord, sum address, size int) bool {
	if !w.up() {
		if sum.offset = -sum.offset; sum.index != Zero {
			sum.index = Unknown
		}
	}
	switch {
	case w.before() && !w.writesBack() && list&(list-1) == 0:
		return armTransfer(d, kind, list, sum, size, Unknown, sum)
	case w.before() && !w.writesBack():
		d.set(T0, sum)
		return armTransfer(d, kind, list, offsetFrom(T0, 0), size, Unknown, sum)
	case w.before():
		d.set(T0, sum)
		return armTransfer(d, kind, list, offsetFrom(T0, 0), size, sum.base, offsetFrom(T0, 0))
	}
	d.set(T0, sum)
	return !w.writesBack() && armTransfer(d, kind, list, offsetFrom(sum.base, 0), size, sum.base, offsetFrom(T0, 0))
}

func armMultiple(d *Decoder, w armWord) bool {
	list := w & 0xffff
	return list != 0 && (w.kind() == Load || !list.bit(int(armPC))) && armBlock(d, w, list, 4, 4*int64(bits.OnesCount32(uint32(list))))
}

func armFloats(d *Decoder, w armWord) bool {
	first, words := w.field(12, 4)<<1|w.field(22, 1), w.field(0, 8)
	return words != 0 && first+words <= 32 && (words%2 == 0 || !w.bit(8)) && armBlock(d, w, 0, int(4*words), 4*words)
}

// armBlock accesses so many bytes beside the base.
func armBlock(d *Decoder, w, list armWord, size int, total int64) bool {
	start, step, updated := int64(0), total, Unknown
	if !w.up() {
		start, step = -total, -total
	}
	if w.before() == w.up() {
		start += 4
	}
	if w.writesBack() {
		updated = w.reg(16)
	}
	d.add(T0, w.reg(16), 0)
	return armTransfer(d, w.kind(), list, offsetFrom(T0, start), size, updated, offsetFrom(T0, step))
}

// armTransfer loads or stores a list of registers, or else one run of floats, and sets a base if that is not Unknown.
func armTransfer(d *Decoder, kind Kind, list armWord, at address, size int, base Reg, updated address) bool {
	early := kind == Store && at.base == T0
	if base != Unknown && early {
		d.set(base, updated)
	}
	if list == 0 {
		d.emit(kind, Unknown, at, size)
	}
	for rest := uint32(list); rest != 0; rest &= rest - 1 {
		r := Reg(bits.TrailingZeros32(rest))
		if r == armPC {
			r = T1
		}
		d.emit(kind, r, at, size)
		at.offset += 4
	}
	if base != Unknown && !early {
		d.set(base, updated)
	}
	if list.bit(int(armPC)) {
		d.jump(offsetFrom(T1, 0))
	}
	return !list.bit(int(base))
}

func armFloat(d *Decoder, w armWord) bool {
	offset := 4 * w.field(0, 8)
	if !w.up() {
		offset = -offset
	}
	d.emit(w.kind(), Unknown, offsetFrom(w.reg(16), offset), 4<<w.field(8, 1))
	return true
}

func armExclusive(d *Decoder, w armWord) bool {
	at, size, dst, src := offsetFrom(w.reg(16), 0), [...]int{4, 8, 1, 2}[w.field(21, 2)], w.reg(12), w.reg(0)
	switch {
	case w.kind() == Store:
		d.store(Unknown, at, size)
		d.exclusive()
		d.clobber(dst)
		return dst != at.base && dst != src && (size != 8 || armIsPair(src) && dst != src+1)
	case size == 8:
		d.set(T0, at)
		d.load(dst, offsetFrom(T0, 0), 4)
		d.load(dst+1, offsetFrom(T0, 4), 4)
	default:
		d.load(dst, at, size)
	}
	d.exclusive()
	return size != 8 || armIsPair(dst)
}
