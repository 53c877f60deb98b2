package validate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestArmPrograms(t *testing.T) { testPrograms(t, "arm") }

// The features are no more than the list allows, so objdump does not know an instruction of any other.
const armFeatures = "--mattr=-neon,-d32,+vfp3d16,+hwdiv-arm"

var armDisassembler = disassembler{isa: "arm", flags: []string{armFeatures}, shape: shapeArm, read: readArm}

func TestArmAgreesWithObjdump(t *testing.T) { compareWithObjdump(t, armDisassembler) }

// objdump prints an unpredictable instruction like any other, but llvm-mc warns of it.
func TestArmHasNothingThatLLVMCallsUnpredictable(t *testing.T) {
	code, _ := armDisassembler.accepted(t, rand.New(rand.NewPCG(*seed, 1)), min(*encodings, 1_000_000))
	var text, warnings bytes.Buffer
	for instruction := range slices.Chunk(code, 4) {
		// LLVM also warns of two things that the manual allows: a shifted sp, and 15 in the low bits of a pair's offset.
		if w := binary.LittleEndian.Uint32(instruction); w&0x0e00001f != 0xd && w&0x0e5000df != 0x004000df {
			fmt.Fprintf(&text, "% #x\n", instruction)
		}
	}
	cmd := exec.Command(FindTool(t, "llvm-mc"), "--disassemble", "-triple="+triples["arm"], armFeatures)
	cmd.Stdin, cmd.Stderr = &text, &warnings
	if err := cmd.Run(); err != nil || warnings.Len() != 0 {
		t.Errorf("llvm-mc: %v\n%.2000s", err, &warnings)
	}
}

func TestArmFormsDoNotOverlap(t *testing.T) {
	spellsPC := func(f, g armForm) bool { return f.want&(f.want>>1)&(f.want>>2)&(f.want>>3)&g.registers != 0 }
	for _, forms := range armForms {
		for i, f := range forms {
			for _, g := range forms[:i] {
				if (f.want^g.want)&f.mask&g.mask == 0 && !spellsPC(f, g) && !spellsPC(g, f) {
					t.Errorf("%07x and %07x overlap", f.want, g.want)
				}
			}
		}
	}
}

// shapeArm mostly picks a form, so that those with many fixed bits come up.
func shapeArm(r *rand.Rand, code []byte) {
	w := armWord(binary.LittleEndian.Uint32(code))
	if forms := armForms[r.IntN(len(armForms))]; r.IntN(1000) == 0 {
		w = []armWord{armTrap, armClrex, armDmbIsh, armDmbIshst}[r.IntN(4)]
	} else if len(forms) > 0 && r.IntN(4) != 0 {
		f := forms[r.IntN(len(forms))]
		if w = w&^f.mask | f.want; r.IntN(2) == 0 {
			w = w&(1<<28-1) | 14<<28
		}
	}
	binary.LittleEndian.PutUint32(code, uint32(w))
}

// armMnemonics says how many of an instruction's first operands it writes, if they are general registers.
var armMnemonics = func() map[string]int {
	written := map[string]int{}
	for count, names := range []string{
		`tst teq cmp cmn nop msr dmb clrex udf trap b bl bx blx str strb strh strd stm stmib stmda stmdb push ldm ldmib ldmda ldmdb pop
		vldr vstr vldmia vldmdb vstmia vstmdb vpush vpop vmla vmls vnmla vnmls vmul vnmul vadd vsub vdiv vabs vneg vsqrt vcmp vcmpe
		vcvt vmrs mrc ldr ldrb ldrh ldrsb ldrsh ldrd ldrex ldrexb ldrexh ldrexd`,
		`and eor sub rsb add adc sbc rsc orr bic mov mvn lsl lsr asr ror rrx movw movt mrs mul mla mls smlabb smlabt smlatb smlatt smlawb
		smlawt smulwb smulwt smulbb smulbt smultb smultt smlad smladx smuad smuadx smmla smmlar smmul smmulr smmls smmlsr sdiv udiv
		uxtb uxth uxtab uxtah sxtb sxth sxtab sxtah uxtb16 sxtb16 uxtab16 sxtab16 sbfx ubfx bfi bfc clz rev rev16 rbit revsh pkhbt pkhtb
		ssat usat qadd qsub qdadd qdsub qadd8 qadd16 uqadd8 uqadd16 qsub8 qsub16 uqsub8 uqsub16 strex strexb strexh strexd`,
		`umaal umull umlal smull smlal smlalbb smlalbt smlaltb smlaltt smlald smlaldx vmov`,
	} {
		for name := range strings.FieldsSeq(names) {
			written[name] = count
		}
	}
	return written
}()

var (
	armNames      = strings.Fields("r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc")
	armConditions = strings.Fields("eq ne hs lo mi pl vs vc hi ls ge lt gt le")
)

// splitArmMnemonic takes off a type, a condition, and the s that sets the flags.
func splitArmMnemonic(text string) (name string, conditional bool) {
	text, _, _ = strings.Cut(text, ".")
	known := func(name string) bool { _, ok := armMnemonics[name]; return ok }
	cut := max(len(text)-2, 0)
	hasCondition := slices.Contains(armConditions, text[cut:])
	switch {
	case known(text):
		return text, false
	case hasCondition && known(text[:cut]):
		return text[:cut], true
	case known(strings.TrimSuffix(text, "s")):
		return strings.TrimSuffix(text, "s"), false
	case hasCondition && known(strings.TrimSuffix(text[:cut], "s")):
		return strings.TrimSuffix(text[:cut], "s"), true
	}
	panic("unknown mnemonic")
}

// armText is an instruction's operands, without punctuation.
type armText struct {
	*effects
	words []string
}

func (a armText) reg(i int) Reg { return Reg(slices.Index(armNames, a.words[i])) }

// value is an operand with any shift that follows. It is exact only for the shifts that a decoder has a use for.
func (a armText) value(i int) (n uint64, exact bool) {
	if i == len(a.words) {
		return 0, true
	}
	word, rest := a.words[i], a.words[i+1:]
	switch {
	case word[0] == '#' && len(rest) == 1:
		return uint64(bits.RotateLeft32(uint32(parseNumber(word)), -int(parseNumber(rest[0])))), true
	case word[0] == '#':
		return parseNumber(word), true
	case word[0] == '-':
		return 0, false
	case len(rest) == 0:
		return a.before[a.reg(i)], true
	case rest[0] == "lsl" && rest[1][0] == '#':
		return a.before[a.reg(i)] << parseNumber(rest[1]), true
	case rest[0] == "lsr" && rest[1][0] == '#' && rest[1] != "#32":
		return a.before[a.reg(i)] >> parseNumber(rest[1]), true
	}
	return 0, false
}

func (a armText) assign(r Reg, value uint64) {
	if r == armPC {
		a.jump(value)
	} else {
		a.set(r, value)
	}
}

func readArm(e *effects, text string) {
	text, _, _ = strings.Cut(text, " @")
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" ,[]{}!", c) })
	name, conditional := splitArmMnemonic(words[0])
	e.conditional = conditional
	a := armText{e, words[1:]}
	switch {
	case name == "udf" || name == "trap":
		e.halts = true
	case name == "b":
		e.jump(parseNumber(words[1]))
	case name == "bl":
		e.call(parseNumber(words[1]))
	case name == "bx":
		e.jump(e.before[a.reg(0)])
	case name == "blx":
		e.call(e.before[a.reg(0)])
	case name == "mrc" && strings.HasPrefix(text[len(words[0]):], " p15, #0x0,") && strings.HasSuffix(text, "c13, c0, #0x3"):
		e.set(a.reg(2), e.before[ThreadPointer])
	case name == "mrc" || name == "msr" && words[1] != "APSR_nzcvq" || name == "mrs" && words[2] != "apsr" || name == "vmrs" && words[1] != "APSR_nzcv":
		panic("a system register")
	case strings.Contains(text, "{"):
		a.readList(name, text)
	case strings.Contains(name, "ldr") || strings.Contains(name, "str"):
		a.readAccess(name, text)
	default:
		a.readComputation(name)
	}
}

func (a armText) readComputation(name string) {
	for i := 0; i < armMnemonics[name] && a.reg(i) <= armPC; i++ {
		if a.reg(i) == armPC && name == "mov" && len(a.words) == 2 {
			a.jump(a.before[a.reg(1)])
			return
		}
		a.write(a.reg(i))
	}
	if armMnemonics[name] != 1 {
		return
	}
	in := func(i int) uint64 { return a.before[a.reg(i)] }
	number := func(i int) uint64 { return parseNumber(a.words[i]) }
	var n uint64
	exact := true
	switch name {
	case "and", "sub", "add", "orr", "bic":
		n, exact = a.value(2)
		n = map[string]uint64{"and": in(1) & n, "sub": in(1) - n, "add": in(1) + n, "orr": in(1) | n, "bic": in(1) &^ n}[name]
	case "mov", "movw":
		n, exact = a.value(1)
	case "mvn":
		n, exact = a.value(1)
		n = ^n
	case "lsl", "lsr":
		n, exact = armText{a.effects, []string{a.words[1], name, a.words[2]}}.value(0)
	case "movt":
		n = in(0)&0xffff | number(1)<<16
	case "uxtb", "uxth", "uxtab", "uxtah":
		source := len(name) - 3
		if n = in(source); len(a.words) > source+1 {
			n = uint64(bits.RotateLeft32(uint32(n), -int(number(source+2))))
		}
		if n &= 0xffff; strings.HasSuffix(name, "b") {
			n &= 0xff
		}
		if source == 2 {
			n += in(1)
		}
	case "ubfx":
		n = in(1) >> number(2) & (1<<number(3) - 1)
	case "bfc":
		n = in(0) &^ ((1<<number(2) - 1) << number(1))
	default:
		exact = false
	}
	if exact {
		a.set(a.reg(0), n)
	} else if name != "and" && name != "orr" { // of which one operand gives some bits
		a.set(a.reg(0), a.before[Unknown]) // so that any claim of the decoder's fails
	}
}

func (a armText) readAccess(name, text string) {
	first, _, _ := strings.Cut(text, "[")
	base, data := strings.Count(first, ","), 0
	if strings.HasPrefix(name, "strex") {
		a.write(a.reg(0))
		data++
	}
	offset, exact := a.value(base + 1)
	at, after := a.before[a.reg(base)], strings.Contains(text, "],")
	if after || strings.HasSuffix(text, "!") {
		if a.write(a.reg(base)); exact {
			a.set(a.reg(base), at+offset)
		}
	}
	if !after {
		at, a.vague = at+offset, !exact
	}
	size := 4
	switch {
	case name[0] == 'v' && a.words[0][0] == 'd':
		size = 8
	case strings.HasSuffix(name, "b"):
		size = 1
	case strings.HasSuffix(name, "h"):
		size = 2
	}
	for ; data < base; data++ {
		a.transfer(name, a.reg(data), at, size)
		at += 4
	}
}

func (a armText) transfer(name string, r Reg, at uint64, size int) {
	loads := strings.Contains(name, "ld") || strings.HasSuffix(name, "pop")
	switch {
	case name[0] == 'v' && loads:
		a.load(at, size)
	case name[0] == 'v':
		a.store(at, size)
	case !loads:
		a.storeValue(a.before[r], at, size)
	case strings.HasPrefix(name, "ldrs"):
		a.assign(r, extendSign(a.load(at, size), 8*size))
	default:
		a.assign(r, a.load(at, size))
	}
}

func (a armText) readList(name, text string) {
	base, first, mode, updates := a.reg(0), 1, name[len(name)-2:], strings.Contains(text, "!")
	if strings.HasSuffix(name, "push") {
		base, first, mode, updates = armSP, 0, "db", true
	} else if strings.HasSuffix(name, "pop") {
		base, first, updates = armSP, 0, true
	}
	size := uint64(4)
	if a.words[first][0] == 'd' {
		size = 8
	}
	at, total := a.before[base], size*uint64(len(a.words)-first)
	end := at + total
	switch mode {
	case "ib":
		at += 4
	case "da":
		at, end = at-total+4, at-total
	case "db":
		at, end = at-total, at-total
	}
	for i := first; i < len(a.words); i++ {
		a.transfer(name, a.reg(i), at, int(size))
		at += size
	}
	if updates {
		a.set(base, end)
	}
}
