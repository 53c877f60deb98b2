package validate

import (
	"math/bits"
	"strings"
	"testing"
)

func TestRISCV64Programs(t *testing.T) { testPrograms(t, "riscv64") }

func TestRISCV64AgreesWithObjdump(t *testing.T) {
	compareWithObjdump(t, disassembler{
		isa: "riscv64", flags: []string{"--mattr=+m,+a,+f,+d,+c,+zba,+zbb,+zbs", "-M", "no-aliases,numeric"},
		shape: nearPatterns(rvPatterns, rvCompressed), read: readRISCV,
	})
}

// expandRISCV gives a compressed instruction the name and the operands of the full one.
func expandRISCV(name string, args []string) (string, []string) {
	switch name {
	case "addi4spn":
		return "addi", args
	case "li":
		return "addi", []string{args[0], "x0", args[1]}
	case "mv":
		return "add", []string{args[0], "x0", args[1]}
	case "j":
		return "jal", []string{"x0", args[0]}
	case "jr":
		return "jalr", []string{"x0", "0", args[0]}
	case "jalr":
		return "jalr", []string{"x1", "0", args[0]}
	case "beqz", "bnez":
		return name[:3], []string{args[0], "x0", args[1]}
	case "lui", "nop", "unimp", "lw", "ld", "fld", "sw", "sd", "fsd", "lwsp", "ldsp", "fldsp", "swsp", "sdsp", "fsdsp":
		return strings.TrimSuffix(name, "sp"), args
	}
	return strings.TrimSuffix(name, "16sp"), append([]string{args[0]}, args...)
}

func readRISCV(e *effects, text string) {
	args := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,()", r) })
	name, isCompressed := strings.CutPrefix(args[0], "c.")
	if args = args[1:]; isCompressed {
		name, args = expandRISCV(name, args)
	}
	register := func(n int) Reg {
		if args[n] == "x0" || args[n][0] == 'f' {
			return Zero
		}
		return Reg(parseNumber(args[n][1:]))
	}
	value := func(n int) uint64 {
		switch {
		case args[n] == "x4":
			return e.before[ThreadPointer]
		case args[n][0] == 'x':
			return e.before[register(n)]
		}
		return parseNumber(args[n])
	}
	size := func(letter byte) int { return 1 << strings.IndexByte("bhwd", letter) }
	parts := strings.Split(name, ".")

	switch name {
	case "nop", "fence", "fence.tso":
	case "unimp":
		e.halts = true
	case "lui":
		e.set(register(0), extendSign(value(1)<<12, 32))
	case "auipc":
		e.set(register(0), e.pc+extendSign(value(1)<<12, 32))
	case "beq", "bne", "blt", "bge", "bltu", "bgeu":
		e.conditional = true
		e.jump(value(2))
	case "jal", "jalr":
		to := value(1)
		if name == "jalr" {
			to += value(2)
		}
		map[string]func(uint64){"x0": e.jump, "x1": e.call}[args[0]](to)
	case "lb", "lh", "lw", "ld", "flw", "fld":
		n := size(name[len(name)-1])
		e.set(register(0), extendSign(e.load(value(1)+value(2), n), 8*n))
	case "lbu", "lhu", "lwu":
		e.set(register(0), e.load(value(1)+value(2), size(name[1])))
	case "sb", "sh", "sw", "sd":
		e.storeValue(value(0), value(1)+value(2), size(name[1]))
	case "fsw", "fsd":
		e.store(value(1)+value(2), size(name[2]))
	default:
		switch {
		case parts[0] == "sc":
			e.store(value(2), size(parts[1][0]))
			e.write(register(0))
		case parts[0] == "lr", strings.HasPrefix(name, "amo"):
			at, n := value(len(args)-1), size(parts[1][0])
			if e.set(register(0), extendSign(e.load(at, n), 8*n)); parts[0] != "lr" {
				e.store(at, n)
			}
		case name[0] == 'f':
			e.write(register(0))
		default:
			e.set(register(0), computeRISCV(name, value(1), value(len(args)-1)))
		}
	}
}

// computeRISCV is exact where the decoder may know something of the result. Of a few others it keeps only the width.
func computeRISCV(name string, a, b uint64) uint64 {
	word, less := uint64(uint32(a)), map[bool]uint64{true: 1}
	switch name {
	case "add", "addi":
		return a + b
	case "and", "andi":
		return a & b
	case "or", "ori":
		return a | b
	case "slt", "slti":
		return less[int64(a) < int64(b)]
	case "sltu", "sltiu":
		return less[a < b]
	case "sll", "slli":
		return a << (b & 63)
	case "srl", "srli":
		return a >> (b & 63)
	case "sra", "srai":
		return uint64(int64(a) >> (b & 63))
	case "addw", "addiw":
		return extendSign(a+b, 32)
	case "sllw", "slliw":
		return extendSign(a<<(b&31), 32)
	case "srlw", "srliw":
		return extendSign(word>>(b&31), 32)
	case "sh1add", "sh2add", "sh3add":
		return a<<(name[2]-'0') + b
	case "sh1add.uw", "sh2add.uw", "sh3add.uw":
		return word<<(name[2]-'0') + b
	case "add.uw":
		return word + b
	case "slli.uw":
		return word << b
	case "zext.h":
		return a & 0xffff
	case "sext.b":
		return extendSign(a, 8)
	case "sext.h":
		return extendSign(a, 16)
	case "bext", "bexti":
		return a >> (b & 63) & 1
	case "clz", "ctz", "cpop", "clzw", "ctzw", "cpopw":
		return uint64(bits.OnesCount64(a)) | 64
	case "sraw", "sraiw", "subw", "mulw", "divw", "divuw", "remw", "remuw", "rolw", "rorw", "roriw":
		return extendSign(a*0x9e3779b9^b, 32)
	case "xor", "xori", "sub", "mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu", "xnor", "orn", "andn",
		"min", "minu", "max", "maxu", "rol", "ror", "rori", "orc.b", "rev8", "bset", "bseti", "binv", "binvi", "bclr", "bclri":
		return (a+1)*0x9e3779b97f4a7c15 ^ b
	}
	panic("unknown instruction")
}
