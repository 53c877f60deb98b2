package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// x86Flags describe the encodings and the operands of a form.
type x86Flags uint64

const (
	// The encodings, each with W clear and then with W set. Where the manual ignores W, only a clear one is allowed.
	sse x86Flags = 1 << iota // or any other without VEX and EVEX
	sseW
	vex
	vexW
	evex
	evexW
	only32
	only64

	// General registers have 32 bits, or 64 with W, unless one of these says otherwise.
	byteSized
	wordSized // as an address
	may16     // with the prefix 66
	paired    // the opcode is for bytes, and the next one for 16, 32 or 64 bits

	// A ModRM byte follows the opcode, unless one of these says otherwise.
	noModRM  // r/m is the accumulator
	inOpcode // r/m is the opcode's last three bits
	absolute // r/m is an address of 32 bits, and reg is the accumulator

	imm8
	imm32 // or 16 bits, if the operands have no more
	imm64 // or as many as the operands have

	// The operand r/m is a vector register or memory, and is only read, unless these say otherwise.
	general
	rmMask
	inRegister
	inMemory
	stores
	updates
	locks

	// These general registers are written.
	toReg
	toVVVV
	toAX
	toDX // unless the operands are bytes

	// The rest is for VEX and EVEX.
	not128
	not256
	not512
	threeWay // vvvv is an operand
	twoWayInMemory
	regMask
	compares // with EVEX, reg is a mask register
	unmasked
	spreads // EVEX can broadcast one element from memory: 4 bytes, or 8 with W

	long     = sse | sseW
	sized    = long | may16
	vexAny   = vex | vexW
	evexAny  = evex | evexW
	dwords   = sse | vex | evex // and smaller elements
	qwords   = sse | vex | evexW
	anyWidth = dwords | evexW
	scalar   = not256 | not512
	lane     = scalar | unmasked
	packed   = threeWay | spreads
	transfer = long | vexAny | evexAny | lane // between a general and a vector register
	masks    = regMask | rmMask | inRegister
)

// An x86Access is the size of an operand in memory: a number of bytes, or one of these.
type x86Access uint8

const (
	operand x86Access = 0 // as the general registers

	full x86Access = 64 + iota // of the vector
	half
	quarter
	eighth
	duplicated // 8 bytes if the vector has 16, or else all of it
)

// An x86Form is what an opcode allows.
type x86Form struct {
	flags  x86Flags
	access x86Access
	action x86Action
	digits uint8    // a bit for each allowed value of ModRM's reg
	other  *x86Form // of the same opcode
}

func (f *x86Form) has(any x86Flags) bool { return f.flags&any != 0 }

// x86Opcodes has the forms by space, prefix and opcode.
var x86Opcodes = new(x86Table).withIntegers().withSSE().withSSE4().withMasks()

type x86Table [4][4][256]*x86Form

// add lists forms as the manual writes them, such as "66 0f: 60-63 71/246". The digits are the allowed values of ModRM's reg.
func (t *x86Table) add(opcodes string, flags x86Flags, access x86Access, action x86Action) {
	lead, opcodes, _ := strings.Cut(opcodes, ":")
	prefix, space := x86NoPrefix, 0
	for name := range strings.FieldsSeq(lead) {
		prefix = max(prefix, slices.Index([]string{"", "66", "f3", "f2"}, name))
		space = max(space, slices.Index([]string{"", "0f", "0f38", "0f3a"}, name))
	}
	for item := range strings.FieldsSeq(opcodes) {
		item, list, _ := strings.Cut(item, "/")
		digits := uint8(0xff)
		if list != "" {
			digits = 0
		}
		for _, digit := range list {
			digits |= 1 << (digit - '0')
		}
		first, _ := strconv.ParseUint(item[:2], 16, 8)
		last, _ := strconv.ParseUint(item[len(item)-2:], 16, 8)
		put := func(prefix int, opcode uint64, flags x86Flags) {
			slot := &t[space][prefix][opcode]
			*slot = &x86Form{flags, access, action, digits, *slot}
		}
		for opcode := first; opcode <= last; opcode++ {
			opcode, flags := opcode, flags
			if flags&paired != 0 {
				put(prefix, opcode, flags|sse|byteSized)
				opcode, flags = opcode+1, flags|sized
			}
			if put(prefix, opcode, flags); flags&may16 != 0 && prefix == x86NoPrefix {
				put(x86Prefix66, opcode, flags)
			}
		}
	}
}

func (t *x86Table) withIntegers() *x86Table {
	add := func(opcodes string, flags x86Flags, action x86Action) { t.add(opcodes, flags|general, operand, action) }
	// add, or, adc, sbb, and, sub, xor, cmp
	for n, action := range []x86Action{x86Add, x86Or, x86Other, x86Other, x86And, x86Subtract, x86Xor, x86Other} {
		rm, reg := updates|locks, toReg
		if n == 7 {
			rm, reg = 0, 0
		}
		add(fmt.Sprintf(": %02x", 8*n), paired|rm, action)
		add(fmt.Sprintf(": %02x", 8*n+2), paired|reg, action)
		add(fmt.Sprintf(": %02x", 8*n+4), paired|rm|noModRM|imm32, action)
		add(fmt.Sprintf(": 80/%d", n), paired|rm|imm32, action)
		add(fmt.Sprintf(": 83/%d", n), sized|rm|imm8, action)
	}
	add(": 84", paired, x86Other) // test
	add(": a8", paired|noModRM|imm32, x86Other)
	add(": f6/0", paired|imm32, x86Other)
	add(": f6/23", paired|updates|locks, x86Other) // not, neg
	add(": f6/4567", paired|toAX|toDX, x86Other)   // mul, imul, div, idiv
	add("0f: af", sized|toReg, x86Other)           // imul
	add(": 69", sized|toReg|imm32, x86Other)
	add(": 6b", sized|toReg|imm8, x86Other)
	add(": fe/0", paired|updates|locks, x86Increment)
	add(": fe/1", paired|updates|locks, x86Decrement)
	add(": 40-47", sized|only32|inOpcode|updates, x86Increment)
	add(": 48-4f", sized|only32|inOpcode|updates, x86Decrement)

	add(": c0/4", paired|updates|imm8, x86ShiftLeft)
	add(": c0/5", paired|updates|imm8, x86ShiftRight)
	add(": d0/4", paired|updates, x86ShiftLeft)
	add(": d0/5", paired|updates, x86ShiftRight)
	add(": c0/017", paired|updates|imm8, x86Other)        // rol, ror, sar
	add(": d0/017 d2/01457", paired|updates, x86Other)    // the same by 1, and all five by %cl
	add("0f: a4 ac", sized|updates|imm8, x86Other)        // shld, shrd
	add("0f: a5 ad", sized|updates, x86Other)             // the same by %cl
	add("0f: ba/4", sized|imm8, x86Other)                 // bt
	add("0f: ba/567", sized|updates|locks|imm8, x86Other) // bts, btr, btc
	// With its bit's number in a register, such an instruction could reach far from an operand in memory.
	add("0f: a3", sized|inRegister, x86Other)
	add("0f: ab b3 bb", sized|updates|inRegister, x86Other)
	// An older CPU runs tzcnt and lzcnt as bsf and bsr, which may leave the whole register as it was.
	add("0f: bc bd", sized|toReg, x86Other)
	add("f3 0f: b8 bc bd", sized|toReg, x86Other)     // popcnt, tzcnt, lzcnt
	add("0f: c8-cf", long|inOpcode|updates, x86Other) // bswap
	add("0f38: f0", sized|toReg|inMemory, x86Other)   // movbe
	add("0f38: f1", sized|stores|inMemory, x86Other)

	add(": 88", paired|stores, x86Move)
	add(": 8a", paired|toReg, x86Move)
	add(": a0", paired|toReg|absolute|only32, x86Move)
	add(": a2", paired|stores|absolute|only32, x86Move)
	add(": c6/0", paired|stores|imm32, x86Move)
	add(": b0-b7", sse|byteSized|inOpcode|stores|imm64, x86Move)
	add(": b8-bf", sized|inOpcode|stores|imm64, x86Move)
	t.add("0f: b6", sized|general|toReg, 1, x86ZeroExtend)
	t.add("0f: b7", long|general|toReg, 2, x86ZeroExtend)
	t.add("0f: be", sized|general|toReg, 1, x86SignExtend)
	t.add("0f: bf", long|general|toReg, 2, x86SignExtend)
	t.add(": 63", sseW|only64|general|toReg, 4, x86SignExtend)
	t.add(": 98", sseW|noModRM|general|toReg, 4, x86SignExtend) // cltq
	add(": 98", sse|may16|noModRM|toAX, x86Other)               // cbtw, cwtl
	add(": 99", sized|noModRM|toDX, x86Other)                   // cwtd, cltd, cqto
	add(": 9e", sse|only32|noModRM, x86Other)                   // sahf
	add(": 9f", sse|only32|noModRM|toAX, x86Other)              // lahf
	add(": 8d", sized|toReg|inMemory, x86Address)
	add("0f: 40-4f", sized|toReg, x86Select)
	add("0f: 90-9f/0", sse|byteSized|stores, x86Other) // set on a condition

	const atomic = updates | locks | inMemory
	add(": 86", paired|atomic|toReg, x86Other)                   // xchg
	add("0f: c0", paired|atomic|toReg, x86Other)                 // xadd
	add("0f: b0", paired|atomic|toAX, x86Other)                  // cmpxchg
	t.add("0f: c7/1", sse|general|atomic|toAX|toDX, 8, x86Other) // cmpxchg8b
	add("0f: ae/6", sse|inRegister, x86Fence)                    // mfence

	// None of these takes the prefix 66, with which Intel's and AMD's CPUs disagree even on a jump's length.
	const word = sse | wordSized
	add(": 50-57", word|inOpcode, x86Push)
	add(": 6a", word|noModRM|imm8, x86Push)
	add(": 68", word|noModRM|imm32, x86Push)
	add(": ff/6", word, x86Push)
	add(": 58-5f", word|inOpcode, x86Pop)
	add(": 70-7f", word|noModRM|imm8, x86Branch)
	add("0f: 80-8f", word|noModRM|imm32, x86Branch)
	add(": eb", word|noModRM|imm8, x86Jump)
	add(": e9", word|noModRM|imm32, x86Jump)
	add(": ff/4", word, x86Jump)
	add(": e8", word|noModRM|imm32, x86Call)
	add(": ff/2", word, x86Call)
	add(": c3", word|noModRM, x86Return)
	add("0f: 0b", word|noModRM, x86Halt) // ud2

	const bmi = vexAny | scalar | threeWay
	add("0f38: f2 f5 f7", bmi|toReg, x86Other)             // andn, bzhi, bextr
	add("0f38: f3/123", bmi|toVVVV, x86Other)              // blsr, blsmsk, blsi
	add("66 0f38: f7", bmi|toReg, x86Other)                // shlx
	add("f3 0f38: f5 f7", bmi|toReg, x86Other)             // pext, sarx
	add("f2 0f38: f5 f7", bmi|toReg, x86Other)             // pdep, shrx
	add("f2 0f38: f6", bmi|toReg|toVVVV, x86Other)         // mulx
	add("f2 0f3a: f0", vexAny|scalar|toReg|imm8, x86Other) // rorx
	return t
}
