package validate

import (
	"math"
	"math/bits"
)

// Floating point and Advanced SIMD. Few of these instructions touch memory or a general register. Of the others it only matters
// that ARMv8.0 defines them, since a later CPU may give any other encoding a meaning.

// In the patterns, q is 1 for a vector of 128 bits, ss is the size of a lane, u and o are the opcode, and p is 1 for a double.
var a64VectorPatterns = []pattern{
	{"0q 001100 0.0 00000 oooo ss nnnnn ttttt", a64Structures}, // ld1 to ld4, st1 to st4
	{"0q 001100 1.0 mmmmm oooo ss nnnnn ttttt", a64Structures},
	{"0q 001101 0.. 00000 ooo. .. nnnnn ttttt", a64Lanes}, // the same for one lane, and ld1r to ld4r
	{"0q 001101 1.. mmmmm ooo. .. nnnnn ttttt", a64Lanes},

	{"w00 11110 0p1 ..00. 000000 nnnnn ddddd", a64Result}, // fcvtns, fcvtps, fcvtms, fcvtzs and the unsigned ones
	{"w00 11110 0p1 0010. 000000 nnnnn ddddd", a64Result}, // fcvtas, fcvtau
	{"w00 11110 0p1 0001. 000000 nnnnn ddddd", noEffect},  // scvtf, ucvtf
	{"000 11110 001 00110 000000 nnnnn ddddd", a64Result}, // fmov to a general register
	{"100 11110 011 00110 000000 nnnnn ddddd", a64Result},
	{"100 11110 101 01110 000000 nnnnn ddddd", a64Result},
	{"000 11110 001 00111 000000 nnnnn ddddd", noEffect}, // fmov from one
	{"100 11110 011 00111 000000 nnnnn ddddd", noEffect},
	{"100 11110 101 01111 000000 nnnnn ddddd", noEffect},
	{"000 11110 0p0 ..... 0iiiii nnnnn ddddd", nil},
	{"w00 11110 0p0 1100. iiiiii nnnnn ddddd", a64Result}, // fcvtzs, fcvtzu to fixed point
	{"w00 11110 0p0 0001. iiiiii nnnnn ddddd", noEffect},  // scvtf, ucvtf from fixed point
	{"000 11110 0p1 0000.. 10000 nnnnn ddddd", noEffect},  // fmov, fabs, fneg, fsqrt
	{"000 11110 001 000101 10000 nnnnn ddddd", noEffect},  // fcvt
	{"000 11110 011 000100 10000 nnnnn ddddd", noEffect},
	{"000 11110 0p1 001101 10000 nnnnn ddddd", nil},
	{"000 11110 0p1 001... 10000 nnnnn ddddd", noEffect}, // frint
	{"000 11110 0p1 mmmmm 001000 nnnnn .0000", noEffect}, // fcmp, fcmpe
	{"000 11110 0p1 00000 001000 nnnnn .1000", noEffect},
	{"000 11110 0p1 iiiiiiii 100 00000 ddddd", noEffect}, // fmov of a constant
	{"000 11110 0p1 mmmmm cccc.1 nnnnn .....", noEffect}, // fccmp, fccmpe, fcsel
	{"000 11110 0p1 mmmmm 0...10 nnnnn ddddd", noEffect}, // fmul, fdiv, fadd, fsub, fmax, fmin, fmaxnm, fminnm
	{"000 11110 0p1 mmmmm 100010 nnnnn ddddd", noEffect}, // fnmul
	{"000 11111 0p. mmmmm .aaaaa nnnnn ddddd", noEffect}, // fmadd, fmsub, fnmadd, fnmsub

	// Bit 28 makes the following work on scalars.
	{"0qu .1110 ss1 mmmmm ooooo1 nnnnn ddddd", a64Shaped(&a64ThreeSame, 15, 11)},
	{"0qu .1110 ss1 mmmmm oooo00 nnnnn ddddd", a64Shaped(&a64ThreeDifferent, 15, 12)},
	{"0qu .1110 ss1 0000o oooo10 nnnnn ddddd", a64Shaped(&a64TwoRegisters, 16, 12)},
	{"0qu .1110 ss1 1000o oooo10 nnnnn ddddd", a64Shaped(&a64AcrossLanes, 16, 12)},
	{"0qu .1111 111 .mmmm oooo.0 nnnnn ddddd", nil},
	{"0qu .1111 ss. .mmmm oooo.0 nnnnn ddddd", a64Shaped(&a64ByElement, 15, 12)},
	{"001 01111 000 00iii 111101 iiiii ddddd", nil},
	{"0q. 01111 000 00iii ....01 iiiii ddddd", noEffect}, // movi, mvni, orr, bic, fmov of a constant
	{"0qu .1111 000 00... .....1 nnnnn ddddd", nil},
	{"0qu .1111 0ii iiiii ooooo1 nnnnn ddddd", a64ShiftImmediate},
	{"0q. .1110 000 iiiii 0oooo1 nnnnn ddddd", a64Copy},
	{"0q0 01110 000 mmmmm 0...00 nnnnn ddddd", noEffect}, // tbl, tbx
	{"000 01110 110 mmmmm 0...10 nnnnn ddddd", nil},
	{"0q0 01110 ss0 mmmmm 0.0010 nnnnn ddddd", nil},
	{"0q0 01110 ss0 mmmmm 0ooo10 nnnnn ddddd", noEffect}, // uzp, trn, zip
	{"001 01110 000 mmmmm 00iii0 nnnnn ddddd", noEffect}, // ext
	{"011 01110 000 mmmmm 0iiii0 nnnnn ddddd", noEffect},
}

// shapes is a set of operands. A vector has the bit 2*ss + q, and a scalar the bit 8 + ss.
type shapes uint16

const (
	vB, vH, vS, vD shapes = 0x03, 0x0c, 0x30, 0x80 // no instruction here takes a vector of one lane
	sB, sH, sS, sD shapes = 0x100, 0x200, 0x400, 0x800

	vBHS, vAll, sBHS, sAll = vB | vH | vS, vB | vH | vS | vD, sB | sH | sS, sB | sH | sS | sD
	vHSsHS                 = vH | vS | sH | sS
	fourOrMore             = vBHS &^ 0x10 // lanes

	// For floats the upper bit of ss extends the opcode, and the lower is p.
	vF0, vF1, sF0, sF1 shapes = 0x0b, 0xb0, 0x300, 0xc00
	vF, sF                    = vF0 | vF1, sF0 | sF1
)

// A shapeTable has the allowed operands by o, and then by u. Comments name the instruction for u = 0, if there is one.
type shapeTable [32][2]shapes

func both(s shapes) [2]shapes { return [2]shapes{s, s} }

var a64ThreeSame = shapeTable{
	both(vBHS), both(vAll | sAll), both(vBHS), both(0xff), // shadd, sqadd, srhadd, and
	both(vBHS), both(vAll | sAll), both(vAll | sD), both(vAll | sD), // shsub, sqsub, cmgt, cmge
	both(vAll | sD), both(vAll | sAll), both(vAll | sD), both(vAll | sAll), // sshl, sqshl, srshl, sqrshl
	both(vBHS), both(vBHS), both(vBHS), both(vBHS), // smax, smin, sabd, saba
	both(vAll | sD), both(vAll | sD), both(vBHS), {vBHS, vB}, // add, cmtst, mla, mul
	both(vBHS), both(vBHS), both(vHSsHS), {vAll}, // smaxp, sminp, sqdmulh, addp
	both(vF), {vF}, {vF, vF | sF1}, {vF0 | sF0, vF0}, // fmaxnm, fmla, fadd, fmulx
	{vF0 | sF0, vF | sF}, {0, vF | sF}, both(vF), {vF | sF, vF0}, // fcmeq, facge, fmax, frecps
}

var a64ThreeDifferent = shapeTable{
	both(vBHS), both(vBHS), both(vBHS), both(vBHS), // saddl, saddw, ssubl, ssubw
	both(vBHS), both(vBHS), both(vBHS), both(vBHS), // addhn, sabal, subhn, sabdl
	both(vBHS), {vHSsHS}, both(vBHS), {vHSsHS}, // smlal, sqdmlal, smlsl, sqdmlsl
	both(vBHS), {vHSsHS}, {vB}, // smull, sqdmull, pmull
}

var a64TwoRegisters = shapeTable{
	{vBHS, vB | vH}, {vB}, both(vBHS), both(vAll | sAll), // rev64, rev16, saddlp, suqadd
	both(vBHS), {vB, vB | vH}, both(vBHS), both(vAll | sAll), // cls, cnt, sadalp, sqabs
	both(vAll | sD), both(vAll | sD), {vAll | sD}, both(vAll | sD), // cmgt, cmeq, cmlt, abs
	both(vF1 | sF1), both(vF1 | sF1), {vF1 | sF1}, both(vF1), // fcmgt, fcmeq, fcmlt, fabs
	{}, {}, {vBHS, vBHS | sBHS}, {0, vBHS}, // xtn, shll
	both(vBHS | sBHS), {}, {vB | vH, vH | sH}, {vB | vH}, // sqxtn, fcvtn, fcvtl
	{vF, vF0}, both(vF), both(vF | sF), both(vF | sF), // frintn, frintm, fcvtns, fcvtms
	both(vF0 | sF0 | vS), both(vF | sF), {}, {sF1, vF1}, // fcvtas, scvtf, frecpx
}

var a64AcrossLanes = shapeTable{
	3: both(fourOrMore), 10: both(fourOrMore), 26: both(fourOrMore), 27: {fourOrMore | sD}, // saddlv, smaxv, sminv, addv
	12: {0, 0x22 | sF}, 13: {0, sF0}, 15: {0, 0x22 | sF}, // fmaxnmv, faddp, fmaxv
}

var a64ByElement = shapeTable{
	{0, vH | vS}, {vF1 | sF1}, both(vH | vS), {vHSsHS}, // mla, fmla, smlal, sqdmlal
	{0, vH | vS}, {vF1 | sF1}, both(vH | vS), {vHSsHS}, // mls, fmls, smlsl, sqdmlsl
	{vH | vS}, both(vF1 | sF1), both(vH | vS), {vHSsHS}, // mul, fmul, smull, sqdmull
	{vHSsHS}, {vHSsHS}, // sqdmulh, sqrdmulh
}

var a64Shifts = shapeTable{
	0: both(vAll | sD), 2: both(vAll | sD), 4: both(vAll | sD), 6: both(vAll | sD), // sshr, ssra, srshr, srsra
	8: {0, vAll | sD}, 10: both(vAll | sD), 12: {0, vAll | sAll}, 14: both(vAll | sAll), // sri, shl, sqshlu, sqshl
	16: {vBHS, vBHS | sBHS}, 17: {vBHS, vBHS | sBHS}, 18: both(vBHS | sBHS), 19: both(vBHS | sBHS), // shrn, rshrn, sqshrn, sqrshrn
	20: both(vBHS), 28: both(vS | vD | sS | sD), 31: both(vS | vD | sS | sD), // sshll, scvtf, fcvtzs
}

func (s shapes) allow(i encoding, size int64) bool {
	if i.has(28) {
		return i.has(30) && s>>(8+size)&1 != 0
	}
	return s>>(2*size+i.field(30, 30))&1 != 0
}

// a64Shaped looks up the opcode that lies in the bits from high to low.
func a64Shaped(table *shapeTable, high, low uint) func(*Decoder, encoding) bool {
	return func(_ *Decoder, i encoding) bool {
		return table[i.field(high, low)][i.field(29, 29)].allow(i, i.field(23, 22))
	}
}

func a64ShiftImmediate(_ *Decoder, i encoding) bool {
	return a64Shifts[i.field(15, 11)][i.field(29, 29)].allow(i, int64(bits.Len64(uint64(i.field(22, 19)))-1))
}

func a64Copy(d *Decoder, i encoding) bool {
	var allowed shapes
	switch operation := i.field(14, 11); {
	case i.has(29), operation == 3: // ins
		allowed = 0xaa
	case operation == 0: // dup of a lane
		allowed = vAll | sAll
	case operation == 1: // dup of a general register
		allowed = vAll
	case operation == 5, operation == 7: // smov, umov
		allowed = [...]shapes{5: fourOrMore, 7: 0x95}[operation]
		if i.has(30) {
			d.clobber(i.x(0))
		} else {
			d.and(i.x(0), Unknown, math.MaxUint32)
		}
	}
	size := bits.TrailingZeros64(uint64(i.field(20, 16)))
	return size < 4 && allowed.allow(i, int64(size))
}

func a64Structures(d *Decoder, i encoding) bool {
	operation := i.field(15, 12)
	registers := [16]int{0: 4, 2: 4, 4: 3, 6: 3, 7: 1, 8: 2, 10: 2}[operation]
	a64MoveVectors(d, i, registers*8<<i.field(30, 30))
	return registers != 0 && (operation&2 != 0 || vAll.allow(i, i.field(11, 10)))
}

func a64Lanes(d *Decoder, i encoding) bool {
	scale, index, valid := i.field(15, 14), i.field(12, 10), true
	switch scale {
	case 1:
		valid = index&1 == 0
	case 2:
		scale, valid = 2+index&1, index&3 == 0 || index == 1
	case 3:
		scale, valid = index&3, i.has(22) && index < 4
	}
	a64MoveVectors(d, i, int(i.field(13, 13)*2+i.field(21, 21)+1)<<scale)
	return valid
}

func a64MoveVectors(d *Decoder, i encoding, size int) {
	base := i.xOrSP(5)
	d.emit([...]Kind{Store, Load}[i.field(22, 22)], Unknown, offsetFrom(base, 0), size)
	if i.has(23) && i.x(16) == Zero {
		d.add(base, base, int64(size))
	} else if i.has(23) {
		d.set(base, address{base, i.x(16), 0, 0})
	}
}
