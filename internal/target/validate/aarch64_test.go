package validate

import (
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAArch64Programs(t *testing.T) { testPrograms(t, "aarch64") }

// objdump is told of no extension but LSE, so it does not know what a later one has defined.
func TestAArch64AgreesWithObjdump(t *testing.T) {
	compareWithObjdump(t, disassembler{
		isa: "aarch64", flags: []string{"--mcpu=generic", "--mattr=+lse"},
		shape: nearPatterns(a64Patterns), read: readAArch64,
	})
}

// a64Text is an instruction as objdump prints it.
type a64Text struct {
	*effects
	name string
	args []string
}

func splitA64(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,{}", r) })
}

// register is Zero for what is no general register.
func (t a64Text) register(name string) Reg {
	switch {
	case name == "sp" || name == "wsp":
		return 31
	case name[0] != 'x' && name[0] != 'w' || name[1:] == "zr":
		return Zero
	}
	return Reg(parseNumber(name[1:]))
}

func (t a64Text) isVector(name string) bool { return name != "sp" && name[0] != 'x' && name[0] != 'w' }

func a64Width(name string) int {
	if name[0] == 'w' {
		return 32
	}
	return 64
}

func lowBits(n uint64, count int) uint64 { return n & (1<<count - 1) }

// operand reads a register or a number, with any shift or extension after it.
func (t a64Text) operand(args []string) uint64 {
	var n, count uint64
	width := a64Width(args[0])
	if t.isVector(args[0]) {
		n = parseNumber(args[0])
	} else {
		n = lowBits(t.before[t.register(args[0])], width)
	}
	if len(args) == 1 {
		return n
	}
	if len(args) == 3 {
		count = parseNumber(args[2])
	}
	switch how := args[1]; how {
	case "lsl":
		return n << count
	case "lsr":
		return n >> count
	case "asr":
		return uint64(int64(extendSign(n, width)) >> count)
	case "ror":
		return n>>count | n<<(uint64(width)-count)
	default:
		if width = 8 << strings.IndexByte("bhwx", how[3]); how[0] == 's' {
			return extendSign(n, width) << count
		}
		return lowBits(n, width) << count
	}
}

func (t a64Text) value(n int) uint64 { return t.operand(t.args[n : n+1]) }

func (t a64Text) put(name string, n uint64) { t.set(t.register(name), lowBits(n, a64Width(name))) }

var a64Memory = regexp.MustCompile(`^(.*), \[([^]]*)\](!?)(?:, (.*))?$`)

func readAArch64(e *effects, text string) {
	text, _, _ = strings.Cut(text, " //")
	words := splitA64(text)
	t := a64Text{e, words[0], words[1:]}
	name, _, _ := strings.Cut(t.name, ".")
	switch name {
	case "udf":
		e.halts = true
	case "nop", "dmb", "clrex", "cmp", "cmn", "tst", "ccmp", "ccmn":
	case "hint", "xpaclri":
		e.write(map[string]Reg{"hint #7": 30, "hint #0x7": 30, "xpaclri": 30}[text])
	case "ret":
		e.jump(t.operand(append(t.args, "x30")[:1]))
	case "b", "br", "cbz", "cbnz", "tbz", "tbnz":
		e.conditional = len(t.args) > 1 || name != t.name
		e.jump(t.value(len(t.args) - 1))
	case "bl", "blr":
		e.call(t.value(0))
	case "mrs":
		t.put(t.args[0], map[string]uint64{"TPIDR_EL0": e.before[ThreadPointer]}[t.args[1]])
	default:
		if parts := a64Memory.FindStringSubmatch(text); parts != nil {
			t.args = splitA64(parts[1])[1:]
			t.access(splitA64(parts[2]), parts[3] != "", parts[4])
		} else if !t.isVector(t.args[0]) {
			t.put(t.args[0], t.compute())
		}
	}
}

// compute is exact where the decoder may know something of the result, and otherwise gives noise.
func (t a64Text) compute() uint64 {
	noise := bits.RotateLeft64(t.before[SandboxBase], 7)
	if slices.ContainsFunc(t.args[1:], func(a string) bool { return t.isVector(a) && a[1] <= '9' && a[0] != '#' && a[0] != '0' }) {
		return noise
	}
	switch t.name {
	case "adr", "adrp", "mov", "movz":
		return t.operand(t.args[1:])
	case "movn", "mvn":
		return ^t.operand(t.args[1:])
	case "movk":
		return t.value(0)&^t.operand(append([]string{"#0xffff"}, t.args[2:]...)) | t.operand(t.args[1:])
	case "add", "adds":
		return t.value(1) + t.operand(t.args[2:])
	case "sub", "subs":
		return t.value(1) - t.operand(t.args[2:])
	case "and", "ands":
		return t.value(1) & t.operand(t.args[2:])
	case "bic", "bics":
		return t.value(1) &^ t.operand(t.args[2:])
	case "orr":
		return t.value(1) | t.operand(t.args[2:])
	case "orn":
		return t.value(1) | ^t.operand(t.args[2:])
	case "lsl":
		return t.value(1) << (t.value(2) % uint64(a64Width(t.args[0])))
	case "lsr":
		return t.value(1) >> (t.value(2) % uint64(a64Width(t.args[0])))
	case "ubfx":
		return lowBits(t.value(1)>>t.value(2), int(t.value(3)))
	case "ubfiz":
		return lowBits(t.value(1), int(t.value(3))) << t.value(2)
	case "uxtb":
		return t.value(1) & math.MaxUint8
	case "uxth":
		return t.value(1) & math.MaxUint16
	case "csel":
		t.conditional = t.args[0][0] == 'x'
		return t.value(1)
	case "eor", "eon", "asr", "ror", "sxtb", "sxth", "sxtw", "sbfx", "sbfiz", "bfi", "bfxil", "bfc", "extr", "adc", "adcs", "sbc", "sbcs",
		"csinc", "csinv", "csneg", "udiv", "sdiv", "rbit", "rev", "rev16", "rev32", "clz", "cls",
		"madd", "msub", "smaddl", "smsubl", "umaddl", "umsubl", "smulh", "umulh", "mul", "mneg", "smull", "smnegl", "umull", "umnegl",
		"neg", "negs", "ngc", "ngcs", "cset", "csetm", "cinc", "cinv", "cneg":
		return noise
	}
	panic("unknown instruction")
}

var (
	a64Lane    = regexp.MustCompile(`^v\d+\.(\d*)([bhsd])$`)
	a64Changes = regexp.MustCompile(`^(cas|swp|(ld|st)(add|clr|eor|set|[su]m(ax|in)))`)
)

// size is how many bytes of a register an access moves.
func (t a64Text) size(register string) int {
	if lane := a64Lane.FindStringSubmatch(register); lane != nil {
		size := 1 << strings.Index("bhsd", lane[2])
		if lane[1] != "" && !strings.HasSuffix(t.name, "r") {
			size *= int(parseNumber(lane[1]))
		}
		return size
	}
	if t.isVector(register) {
		return 1 << strings.IndexByte("bhsdq", register[0])
	}
	if n := strings.IndexByte("bhw", t.name[len(t.name)-1]); n >= 0 {
		return 1 << n
	}
	return a64Width(register) / 8
}

func (t a64Text) access(address []string, before bool, after string) {
	base := t.register(address[0])
	at := t.before[base]
	if len(address) > 1 {
		at += t.operand(address[1:])
	}
	if before {
		t.set(base, at)
	} else if after != "" {
		t.set(base, at+t.operand([]string{after}))
	}
	switch {
	case a64Changes.MatchString(t.name):
		result := append(t.args, t.args[0][:1]+"zr")[1]
		if strings.HasPrefix(t.name, "cas") {
			result = t.args[0]
		}
		t.store(at, t.size(result))
		t.put(result, t.load(at, t.size(result)))
	case strings.HasPrefix(t.name, "stxr"), strings.HasPrefix(t.name, "stlxr"):
		t.store(at, t.size(t.args[1]))
		t.put(t.args[0], math.MaxUint32)
	default:
		for _, r := range slices.DeleteFunc(t.args, func(a string) bool { return a[0] == '[' }) {
			t.transfer(r, at)
			at += uint64(t.size(r))
		}
	}
}

func (t a64Text) transfer(register string, at uint64) {
	size, isLoad := t.size(register), strings.HasPrefix(t.name, "ld")
	switch {
	case !isLoad && !strings.HasPrefix(t.name, "st"):
		panic("unknown instruction")
	case t.isVector(register) && isLoad:
		t.load(at, size)
	case t.isVector(register):
		t.store(at, size)
	case isLoad && t.name[len(t.name)-2] == 's':
		t.put(register, extendSign(t.load(at, size), 8*size))
	case isLoad:
		t.put(register, t.load(at, size))
	default:
		t.storeBits(partial{t.before[t.register(register)], lowBits(math.MaxUint64, 8*size)}, at, size)
	}
}
