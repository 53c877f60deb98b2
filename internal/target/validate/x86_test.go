package validate

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestX86_32Programs(t *testing.T) { testPrograms(t, "x86-32") }
func TestX86_64Programs(t *testing.T) { testPrograms(t, "x86-64") }

func TestX86_32AgreesWithObjdump(t *testing.T) { compareWithObjdump(t, x86Disassembler("x86-32")) }
func TestX86_64AgreesWithObjdump(t *testing.T) { compareWithObjdump(t, x86Disassembler("x86-64")) }

// Intel's syntax states the size of each access.
func x86Disassembler(isa string) disassembler {
	long := isa == "x86-64"
	return disassembler{
		isa: isa, flags: []string{"--x86-asm-syntax=intel"}, prefixes: []string{"lock", "rep"},
		shape: func(r *rand.Rand, code []byte) { shapeX86(r, code, long) },
		read:  func(e *effects, text string) { readX86(e, text, long) },
	}
}

// shapeX86 puts prefixes and an escape first, and often gives the fields of VEX and EVEX their values for "unused".
func shapeX86(r *rand.Rand, code []byte, long bool) {
	const prefixes = "\x64\x65\x66\x66\x66\x67\x67\xf0\xf2\xf3\x2e"
	for r.IntN(5) < 2 && len(code) > 10 {
		code[0], code = prefixes[r.IntN(len(prefixes))], code[1:]
	}
	often := func() byte { return byte(-min(r.IntN(4), 1)) }
	space, registers := byte(1+r.IntN(3)), 0xf0&often()
	switch kind := r.IntN(10); {
	case kind < 5:
		if long && r.IntN(2) == 0 {
			code[0], code = 0x40|code[0]&15, code[1:]
		}
		copy(code, []string{"", "\x0f", "\x0f", "\x0f\x38", "\x0f\x3a"}[kind])
	case kind == 5:
		code[0], code[1] = 0xc5, code[1]|0xf8&often()
	case kind < 8:
		code[0], code[1], code[2] = 0xc4, (code[1]|registers)&0xe0|space, code[2]|0x78&often()
	default:
		code[0], code[1] = 0x62, (code[1]|registers)&^(0x0f&often())|space
		code[2], code[3] = code[2]|0x7c&often(), code[3]&^(0x90&often())&^(7&often())|8&often()
	}
}

// An x86Operand is a general register, memory or a number; or else it has no size.
type x86Operand struct {
	reg       Reg // or Unknown
	memory    bool
	size      int
	shift     int // 8 for ah and its like
	at, value uint64
}

var x86Registers = func() map[string]x86Operand {
	all := map[string]x86Operand{}
	add := func(name string, r, size, shift int) { all[name] = x86Operand{reg: Reg(r), size: size, shift: shift} }
	for r, name := range strings.Fields("ax cx dx bx sp bp si di") {
		add("r"+name, r, 8, 0)
		add("e"+name, r, 4, 0)
		add(name, r, 2, 0)
		add(strings.TrimSuffix(name, "x")+"l", r, 1, 0)
		if r < 4 {
			add(name[:1]+"h", r, 1, 8)
		}
	}
	for r, name := range strings.Fields("r8 r9 r10 r11 r12 r13 r14 r15") {
		for suffix, size := range map[string]int{"": 8, "d": 4, "w": 2, "b": 1} {
			add(name+suffix, 8+r, size, 0)
		}
	}
	return all
}()

var (
	x86Sizes       = map[string]int{"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
	x86Prefixes    = regexp.MustCompile(`^((lock|rep|addr32|\{evex\}) )*`)
	x86Lockable    = regexp.MustCompile(`^(ad[dc]|s[ub]b|and|x?or|inc|dec|not|neg|bt[crs]|xchg|xadd|cmpxchg(8b)?)$`)
	x86OtherName   = regexp.MustCompile(`^([xyz]mm\d+|k[0-7])( \{k[1-7]\}( \{z\})?)?$`)
	x86OnlyReading = regexp.MustCompile(`^(cmp|test|bt|v?u?comis[sd]|v?ptest|vtestp[sd]|k(or)?test.)$`)
	// All that write their first operand alone. A mnemonic with an implicit operand, such as maskmovdqu, must not match.
	x86Plain = regexp.MustCompile(`^(adc|sbb|not|neg|imul|ro[lr]x?|s[ah]rx?|shlx|sh[lr]d|bt[crs]|bs[fr]|(pop|[tl]z)cnt|bswap|movbe|` +
		`set[a-z]+|andn|bzhi|bextr|bls(r|i|msk)|pext|pdep|k(mov|andn?|x?n?or|add|not|unpck|shift[lr])[bwdq]+|` +
		`v?(h?add|h?sub|addsub|mul|div|min|max|sqrt|andn?|x?or|unpck[lh]|shuf|blend[vm]?|round|rndscale|cmp\w*|fpclass|insert|extract|` +
		`mov([aulh]|hl|lh|msk)?|broadcast|perm(il|[it]2)?|expand|compress)[ps][sd]|v?cvt\w+|v?mov(d|q|dq[au]\d*|(s[lh]|d)dup)|` +
		`v(insert|extract|broadcast|shuf|perm2)[fi][\dx]+|v(align|perm([it]2)?)[wdq]|` +
		`v?p(h?add|h?sub|mul|madd|min|max|avg|abs|sad|sign|and|x?or|unpck|ack|cmp(eq|gt|u?[bwdq]$|n?l[te]|neq)|shuf|s[lr][la]|ro[lr]|` +
		`insr|extr|mov|blend|alignr|hminpos|broadcast|lzcnt|ternlog|testn?m|expand|compress)\w*)$`)
)

func lowBytes(n uint64, size int) uint64 { return n &^ (^uint64(0) << (8 * size)) }

func readX86Operand(e *effects, text string, long, address32 bool) x86Operand {
	if o, ok := x86Registers[text]; ok {
		o.value = lowBytes(e.before[o.reg]>>o.shift, o.size)
		return o
	}
	lead, terms, isMemory := strings.Cut(text, "[")
	if !isMemory && x86OtherName.MatchString(text) {
		return x86Operand{reg: Unknown}
	} else if !isMemory {
		return x86Operand{reg: Unknown, value: parseNumber(text)}
	}
	size, _, _ := strings.Cut(lead, " ")
	o, width := x86Operand{reg: Unknown, memory: true, size: x86Sizes[size]}, 8
	terms, _, _ = strings.Cut(terms, "]")
	for term := range strings.SplitSeq(strings.ReplaceAll(terms, " - ", " + -"), " + ") {
		scale := uint64(1)
		if factor, name, ok := strings.Cut(term, "*"); ok {
			scale, term = parseNumber(factor), name
		}
		if r, ok := x86Registers[term]; ok {
			o.at, width = o.at+scale*e.before[r.reg], r.size
		} else if term == "rip" || term == "eip" {
			o.at += e.next
		} else if term != "riz" && term != "eiz" {
			o.at += parseNumber(term)
		}
		if term == "eip" || term == "eiz" || address32 {
			width = 4
		}
	}
	switch o.at = lowBytes(o.at, width); {
	case strings.HasSuffix(lead, "gs:") && long:
		o.at += e.before[SandboxBase]
	case strings.HasSuffix(lead, "gs:"), strings.HasSuffix(lead, "fs:") && long:
		o.at += e.before[ThreadPointer]
	case strings.HasSuffix(lead, ":"):
		panic("another segment")
	}
	if o.size != 0 {
		o.value = e.load(o.at, o.size)
	}
	return o
}

func (o x86Operand) write(e *effects) {
	if o.memory {
		e.store(o.at, o.size)
	}
	e.write(o.reg)
}

func (o x86Operand) set(e *effects, value uint64) {
	switch kept := ^(lowBytes(^uint64(0), o.size) << o.shift); {
	case o.memory:
		e.storeBits(partial{value, ^kept}, o.at, o.size)
	case o.size < 4:
		e.set(o.reg, e.before[o.reg]&kept|lowBytes(value, o.size)<<o.shift)
	default:
		e.set(o.reg, lowBytes(value, o.size))
	}
}

func readX86(e *effects, text string, long bool) {
	text, _, _ = strings.Cut(text, " #")
	prefixes := x86Prefixes.FindString(text)
	name, list, _ := strings.Cut(text[len(prefixes):], " ")
	if name == "nop" {
		return
	}
	var all []x86Operand
	for operand := range strings.SplitSeq(list, ", ") {
		if operand != "" {
			all = append(all, readX86Operand(e, operand, long, strings.Contains(prefixes, "addr32")))
		}
	}
	count := len(all)
	all = append(all, x86Operand{reg: Unknown}, x86Operand{reg: Unknown})
	if count == 1 {
		all[1].value = 1 // a shift's count
	}
	a, b, sp, word := all[0], all[1], e.before[x86SP], 4
	if long {
		word = 8
	}
	if strings.Contains(prefixes, "lock") && (!a.memory || !x86Lockable.MatchString(name)) ||
		strings.Contains(prefixes, "rep") && name != "tzcnt" && name != "bsf" {
		panic("a stray prefix")
	}
	shift, signed := b.value&uint64(max(8*a.size, 32)-1), extendSign(b.value, 8*min(b.size, 8))
	results := map[string]uint64{
		"mov": b.value, "movabs": b.value, "movzx": b.value, "lea": b.at,
		"movsx": signed, "movsxd": signed,
		"add": a.value + b.value, "sub": a.value - b.value, "inc": a.value + 1, "dec": a.value - 1,
		"and": a.value & b.value, "or": a.value | b.value, "xor": a.value ^ b.value, "shl": a.value << shift, "shr": a.value >> shift,
	}
	if result, ok := results[name]; ok {
		a.set(e, result)
		return
	}
	switch name {
	case "mfence", "sahf", "vzeroupper":
	case "ud2":
		e.halts = true
	case "push":
		e.set(x86SP, sp-uint64(word))
		e.storeValue(a.value, sp-uint64(word), word)
	case "pop":
		a.set(e, e.load(sp, word))
		if e.set(x86SP, sp+uint64(word)); a.reg == x86SP {
			e.write(x86SP) // the core refuses the load
		}
	case "ret":
		e.set(x86SP, sp+uint64(word)+a.value)
		e.jump(e.load(sp, word))
	case "jmp":
		e.jump(a.value)
	case "call":
		e.call(a.value)
	case "cdqe":
		e.set(x86AX, extendSign(e.before[x86AX], 32))
	case "cbw", "cwde", "lahf":
		e.write(x86AX)
	case "cwd", "cdq", "cqo":
		e.write(x86DX)
	case "xchg", "xadd", "mulx":
		a.write(e)
		b.write(e)
	case "cmpxchg8b":
		e.write(x86DX)
		fallthrough
	case "cmpxchg":
		a.write(e)
		e.write(x86AX)
	default:
		readOtherX86(e, name, count, a, b)
	}
}

func readOtherX86(e *effects, name string, count int, a, b x86Operand) {
	switch {
	case count == 1 && (strings.HasSuffix(name, "mul") || strings.HasSuffix(name, "div")):
		if e.write(x86AX); a.size > 1 {
			e.write(x86DX)
		}
	case name[0] == 'j' && !strings.HasSuffix(name, "cxz"):
		e.conditional = true
		e.jump(a.value)
	case strings.HasPrefix(name, "cmov"):
		e.conditional = a.size >= 4 // of 16 bits the decoder says nothing
		a.set(e, b.value)
	case x86OnlyReading.MatchString(name):
	case x86Plain.MatchString(name):
		a.write(e)
	default:
		panic("an unknown mnemonic")
	}
}
