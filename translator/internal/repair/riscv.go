package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// RISCVIndex is the register that holds the index for a table, since RISC-V's fast convention has none for "nest".
const RISCVIndex = "t2"

var (
	// llc leaves these to repairs; the second only in hosted code.
	rvScratch = [2]string{"t1", "t0"}
	rvNames   = strings.Fields("zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6")
)

// No line of llc's grows past 32 bytes, so a branch (4 KiB) and a jump (1 MiB) are sure to reach across so many.
const rvBranchReach, rvJumpReach = 4<<10/32 - 1, 1<<20/32 - 1

func init() {
	dialects["riscv32-ami"] = rvStubs(4, "lw", "srli")
	d := rvStubs(8, "ld", "srliw")
	dialects["riscv64"] = d
	d.preserved = 3<<8 | 0x3ff<<18
	d.registersIn, d.rewrite, d.resolve, d.confine, d.redirect = rvRegistersIn, rvRewrite, rvResolve, confineHere, rvRedirect
	d.confined, d.narrowed = func(r validate.Reg) string { return fmt.Sprintf("sext.w %s, %[1]s", rvNames[r]) }, rvNarrowed
	d.prepare, d.number = rvPrepare, rvNumber
	d.symbolAddress = func(e *edit, r validate.Reg, expression string) { e.insert("lla %s, %s", rvNames[r], expression) }
	d.frameAddress = func(e *edit, r validate.Reg, fromSP int64) {
		e.insert("%s", e.rvImmediate("add", r, e.machine.SP, fromSP))
	}
	d.mask = func(e *edit, r validate.Reg, mask int64) int64 {
		e.insert("%s", e.rvImmediate("and", r, r, mask))
		return mask
	}
}

// rvStubs is the part of the dialect that code needs even where nothing validates it.
func rvStubs(wordSize int64, loadWord, shiftRight32 string) *dialect {
	return &dialect{
		comment: "#", halt: "unimp",
		throughTable: func(table string, entries int, isCall bool) string {
			code := fmt.Sprintf("andi t2, t2, %d\n", entries-1)
			if !rvFits(int64(entries - 1)) {
				code = fmt.Sprintf("li t1, %d\nand t2, t2, t1\n", entries-1)
			}
			if code += "slli t2, t2, 2\nlla t1, " + table + "\nadd t2, t2, t1\nlw t2, (t2)\n"; wordSize == 8 {
				code += "add t2, t2, t1\n"
			}
			if isCall {
				return code + "jalr t2"
			}
			return code + "jr t2"
		},
		throughThread: func(hosted bool, offset, slot int64) string {
			code := rvThread(hosted, loadWord+" t1", "t1", offset)
			if slot >= 0 {
				code += fmt.Sprintf("\n%s t1, %d(t1)", loadWord, wordSize*slot)
			}
			return code + "\njr t1"
		},
		clearSecond: "li a1, 0",

		readThread:  func(hosted bool, offset int64) string { return rvThread(hosted, "lw $0", "$0", offset) },
		writeThread: func(hosted bool, offset int64) string { return rvThread(hosted, "sw $1", "$0", offset) },
		readPages: func(hosted bool, offset int64) string {
			return rvThread(hosted, loadWord+" $0", "$0", offset) + "\n" + shiftRight32 + " $1, $1, 16\nadd $0, $0, $1\nlbu $0, ($0)"
		},
	}
}

// rvThread completes an access with an offset from the thread block, whose address it may make in a register.
func rvThread(hosted bool, access, register string, offset int64) string {
	if !hosted {
		return fmt.Sprintf("%s, %d(tp)", access, offset)
	}
	return fmt.Sprintf("li %s, %d\nor %[1]s, sp, %[1]s\n%[3]s, %d(%[1]s)", register, validate.HostedStackSize-1, access, offset+1-validate.ThreadBlockSize)
}

func rvFits(immediate int64) bool { return immediate >= -2048 && immediate < 2048 }

// rvImmediate spells an add or an and with any constant.
func (e *edit) rvImmediate(operation string, to, from validate.Reg, n int64) string {
	if rvFits(n) {
		return fmt.Sprintf("%si %s, %s, %d", operation, rvNames[to], rvNames[from], n)
	}
	return fmt.Sprintf("li %s, %d\n%s %s, %s, %[1]s", e.rvScratch(), n, operation, rvNames[to], rvNames[from])
}

// rvScratch returns a register that is free until the end of this repair.
func (e *edit) rvScratch() string {
	if !e.machine.Hosted {
		return rvScratch[0]
	}
	n, _ := e.based.take(validate.Unknown)
	return rvScratch[n]
}

func rvWords(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\t ,()", c) })
}

func rvRegistersIn(text string) (registers uint32) {
	for _, word := range rvWords(text) {
		if r := slices.Index(rvNames, word); r > 0 {
			registers |= 1 << r
		}
	}
	return registers
}

// distance is the number of lines from a jump to its label; 0 if that is not in this function.
func (f *function) distance(jump int) int {
	if to, ok := f.places[f.instructions[jump].symbol]; ok {
		return max(to-jump, jump-to)
	}
	return 0
}

func rvPrepare(s *shard) {
	label := ""
	for i := range s.lines {
		if l := &s.lines[i]; strings.HasPrefix(l.label, ".Lpcrel_hi") {
			label = l.label
		} else if strings.HasPrefix(l.fixup, "%pcrel_hi") {
			s.highParts[label], _ = symbolIn(l.fixup)
			label = ""
		}
	}
}

func rvRewrite(e *edit) error {
	if e.machine.Hosted { // the assembler turns a far branch into two, with a label after them
		e.based.advance(e, e.number > 0 && e.instructions[e.number-1].has(validate.Maybe) && e.distance(e.number-1) > rvBranchReach)
		// For a far jump with no register free, llc borrows s11 even though it is reserved.
		e.text = strings.Replace(e.text, "\ts11,", "\tt1,", 1)
		e.text = strings.Replace(e.text, ", s11", ", t1", 1)
	}
	e.narrowStep()
	e.saveLink("addi sp, sp, -16\nsd ra, (sp)", "ra")
	if strings.HasPrefix(e.text, "j\t") && e.distance(e.number) > rvJumpReach {
		e.text = fmt.Sprintf("jump %s, t1", e.symbol)
	}
	// A large frame's size is in a register, and the validator follows only additions.
	if sp := e.machine.SP; len(e.ops) == 1 && e.ops[0].Dst == sp && (e.ops[0].A != sp || e.ops[0].B != validate.Zero) {
		size, ok := e.state.Number(lowest(rvRegistersIn(e.text) &^ (1 << sp)))
		if !ok || size.Low != size.High {
			return ErrLost
		}
		if strings.HasPrefix(e.text, "sub\t") {
			e.replace(e.rvImmediate("add", sp, sp, -size.Low), validate.Op{Dst: sp, A: sp, B: validate.Zero, Imm: -size.Low})
		}
	}
	return nil
}

// rvResolve repeats an auipc that the validator has forgotten. The instruction with the low bits names that auipc's label.
func rvResolve(e *edit) origin {
	high := e.instruction
	if strings.HasPrefix(e.fixup, "%pcrel_lo") {
		high = &e.instructions[e.places[e.symbol]]
		if base := e.ops[0].A; !e.knowsAddressIn(base) {
			label, scratch := e.newLabel(), e.rvScratch()
			e.insert("%s: auipc %s, %s", label, scratch, high.fixup)
			if words := rvWords(e.text); e.firstAccess() < 0 {
				e.text = fmt.Sprintf("addi %s, %s, %%pcrel_lo(%s)", words[1], scratch, label)
			} else {
				e.text = fmt.Sprintf("%s %s, %%pcrel_lo(%s)(%s)", words[0], words[1], label, scratch)
			}
		}
	}
	return origin{kind: atSymbol, symbol: high.symbol, offset: high.offset}
}

var rvWordForms = map[string]string{"mv": "sext.w", "add": "addw", "addi": "addiw", "sub": "subw", "ld": "lw"}

func rvNarrowed(in *instruction) string {
	mnemonic, operands, _ := strings.Cut(in.source, "\t")
	if rvWordForms[mnemonic] == "" || mnemonic == "ld" && !strings.HasSuffix(operands, "(sp)") {
		return ""
	}
	return rvWordForms[mnemonic] + " " + operands
}

// rvRedirect adds the base. Where there is none, confining its register serves every access.
func rvRedirect(e *edit) error {
	open, access := strings.LastIndexByte(e.text, '('), e.ops[e.firstAccess()]
	if open < 0 || !e.machine.Hosted {
		return errors.New("the access has no operand")
	}
	base := "s10"
	if pointer := access.A; pointer != validate.Zero {
		n, holds := e.based.take(pointer)
		if base = rvScratch[n]; !holds {
			// The sum must serve any offset.
			const farthest = 2048 + 8
			if known, ok := e.state.Number(pointer); !ok || known.Low-farthest < e.machine.Reach.Low || known.High+farthest > e.machine.Reach.High {
				confineHere(e, pointer)
				e.markConfined(pointer)
			}
			e.insert("add %s, %s, s10", base, rvNames[pointer])
		}
	}
	e.text = e.text[:open] + "(" + base + ")"
	return nil
}
