package repair

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// On arm the IR has masked each address already. It needs the mask again after a spill or a call.
// llc's flags leave no literal pool, and no conditional access, call or move of the stack pointer.
func init() {
	dialects["arm"] = &dialect{
		comment: "@", halt: "udf #65006", fill: 0xfedeffe7, preserved: 0xff << 4,
		prepare:     armPrepare,
		registersIn: armRegistersRead,
		rewrite:     armRewrite,
		resolve:     armResolve,
		number:      armNumber,
		symbolAddress: func(e *edit, r validate.Reg, expression string) {
			e.insert("%s", armAddress("", armNames[r], expression))
		},
		frameAddress: func(e *edit, r validate.Reg, fromSP int64) { armAdd(e, armNames[r], "sp", fromSP) },
		mask: func(e *edit, r validate.Reg, mask int64) int64 {
			e.insert("%s", armMask(armNames[r], mask))
			return mask
		},
		confine:  func(e *edit, r validate.Reg) bool { armConfine(e, armNames[r]); return true },
		redirect: armRedirect,

		throughTable: armThroughTable,
		throughThread: func(_ bool, offset, slot int64) string {
			if slot < 0 {
				return fmt.Sprintf("%s\nldr pc, [r12, #%d]", armThread("r12"), offset)
			}
			return fmt.Sprintf("%s\nldr r12, [r12, #%d]\nldr pc, [r12, #%d]", armThread("r12"), offset, 4*slot)
		},
		clearSecond: "mov r1, #0",

		readThread: func(_ bool, offset int64) string {
			return fmt.Sprintf("%s\nldr $0, [$0, #%d]", armThread("$0"), offset)
		},
		writeThread: func(_ bool, offset int64) string {
			return fmt.Sprintf("%s\nstr $1, [$0, #%d]", armThread("$0"), offset)
		},
		readPages: func(_ bool, offset int64) string {
			return fmt.Sprintf("%s\nldr $0, [$0, #%d]\nldrb $0, [$0, $1, lsr #16]", armThread("$0"), offset)
		},
	}
}

// IndexInR10 ends the name of a table on arm whose index is LLVM's "swiftself" parameter, and not its "nest".
const IndexInR10 = ".r10"

var armNames = strings.Fields("r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr")

func armRegister(name string) validate.Reg { return validate.Reg(slices.Index(armNames, name)) }

func armThread(r string) string { return "mrc p15, #0, " + r + ", c13, c0, #3" }

func armAddress(condition, r, expression string) string {
	return fmt.Sprintf("movw%s %s, :lower16:(%s)\nmovt%[1]s %[2]s, :upper16:(%[3]s)", condition, r, expression)
}

func armConfine(e *edit, r string) {
	e.insert("bic %s, %[1]s, #%#x", r, 1<<32-int64(validate.MemorySize))
}

func armConfined(r validate.Reg) validate.Op {
	return validate.Op{Kind: validate.And, Dst: r, A: validate.Unknown, B: validate.Zero, Imm: validate.MemorySize - 1}
}

// armMask takes one run of bits.
func armMask(r string, mask int64) string {
	if mask < 256 {
		return fmt.Sprintf("and %s, %[1]s, #%d", r, mask)
	}
	text := fmt.Sprintf("ubfx %s, %[1]s, #0, #%d", r, bits.Len64(uint64(mask)))
	if low := mask&-mask - 1; low != 0 {
		text += fmt.Sprintf("\nbic %s, %[1]s, #%d", r, low)
	}
	return text
}

// armAdd inserts to = from + n, with 8 bits of n in each instruction.
func armAdd(e *edit, to, from string, n int64) {
	mnemonic := "add"
	if n < 0 {
		mnemonic, n = "sub", -n
	}
	for ; n != 0 || to != from; from = to {
		part := n & (0xff << (bits.TrailingZeros64(uint64(n)) &^ 1))
		e.insert("%s %s, %s, #%d", mnemonic, to, from, part)
		n -= part
	}
}

func armThroughTable(table string, entries int, isCall bool) string {
	look := func(index, scratch, to string) string {
		return fmt.Sprintf("%s\n%s\nldr %s, [%s, %s, lsl #2]", armMask(index, int64(entries-1)), armAddress("", scratch, table), to, scratch, index)
	}
	switch inR10 := strings.Contains(table, IndexInR10+"."); {
	case inR10 && isCall:
		return look("r10", "r12", "r12") + "\nblx r12"
	case inR10:
		return look("r10", "r12", "pc")
	case isCall:
		return look("r12", "lr", "r12") + "\nblx r12"
	}
	return "push {lr}\n" + look("r12", "lr", "r12") + "\npop {lr}\nbx r12" // every other register may be in use
}

// armRewrite serves calls, and jumps to other functions.
func armRewrite(e *edit) error {
	isCall := e.has(validate.Call)
	if isCall && e.isTrap() && !e.state.HasSavedLink() {
		armSaveLink(e)
	}
	if e.target.FarCalls && (isCall || e.has(validate.Jump)) && e.symbol != "" && !strings.HasPrefix(e.symbol, ".L") {
		_, operands := armSplit(e.text)
		transfer := "bx"
		if isCall {
			transfer = "blx"
		}
		e.text = fmt.Sprintf("%s\n%s r12", armAddress("", "r12", operands[0]), transfer)
	}
	return nil
}

// armSaveLink is for a function whose only calls never return, where llc sees no need.
func armSaveLink(e *edit) {
	push, size := "push {r11, lr}", 8
	if sp, _ := e.state.InFrame(&validate.Op{A: e.machine.SP, B: validate.Zero}); sp%8 != 0 {
		push, size = "push {lr}", 4
	}
	e.insert("%s%s%s", push, e.frameGrows(size), e.unwinding(fmt.Sprint(".cfi_rel_offset lr, ", size-4)))
	e.after = append(e.after, e.frameGrows(-size)+e.unwinding(".cfi_restore lr"))
}

// armPrepare moves the jump tables out of the code. Their addresses then take a movw and a movt.
func armPrepare(s *shard) {
	toData := func(text string) string { return ".pushsection .rodata\n.p2align 2\n" + text + "\n.popsection" }
	for i := range s.lines {
		l := &s.lines[i]
		if strings.HasPrefix(l.label, ".LJTI") {
			for entry := i; entry <= s.data[l.label].last; entry++ {
				s.lines[entry].text = toData(s.lines[entry].text)
			}
		} else if operands, ok := strings.CutPrefix(l.text, "adr\t"); ok {
			r, _, _ := strings.Cut(operands, ",")
			l.text = fmt.Sprintf("movt\t%s, :upper16:%s", r, l.fixup)
			l.encoding = fmt.Sprintf("0x00,0x%x0,0x40,0xe3", armRegister(r))
		}
	}
}

// armResolve moves each movw of a symbol down to its movt, since llc may have put a label between them.
func armResolve(e *edit) origin {
	mnemonic, operands := armSplit(e.text)
	condition, isUpper := strings.CutPrefix(mnemonic, "movt")
	if !isUpper {
		e.text = ""
		return origin{}
	}
	e.text = armAddress(condition, operands[0], fmt.Sprintf("%s%+d", e.symbol, e.offset))
	return origin{kind: atSymbol, symbol: e.symbol, offset: e.offset}
}

// armSplit returns the words of an instruction, without punctuation.
func armSplit(text string) (mnemonic string, operands []string) {
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t,[]{}!", c) })
	return words[0], words[1:]
}

func armRegisters(operands []string) (registers uint32) {
	for _, operand := range operands {
		if r := slices.Index(armNames, strings.TrimPrefix(operand, "-")); r >= 0 {
			registers |= 1 << r
		}
	}
	return registers
}

// armRegistersRead leaves out a pair of results, so that neither counts as a source of the other.
func armRegistersRead(text string) uint32 {
	mnemonic, operands := armSplit(text)
	if strings.Contains(mnemonic, "mull") || strings.HasPrefix(mnemonic, "vmov") {
		operands = operands[2:]
	}
	return armRegisters(operands)
}

// armRedirect serves an address with an index, or one that lies below its base.
func armRedirect(e *edit) error {
	if e.has(validate.Maybe) {
		return errors.New("the access is conditional")
	}
	// If all that is added to a register fits in the guard, a valid address leaves the register confined.
	for rest := e.sources(e.firstAccess()); rest != 0; rest &= rest - 1 {
		confine := armConfined(lowest(rest))
		if op := e.ops[0]; (op.Kind != validate.ShiftRight || op.A != confine.Dst) && e.isAllowed(confine) {
			armConfine(e, armNames[confine.Dst])
			_ = e.state.Step(&confine)
			return nil
		}
	}
	if strings.Contains(e.text, "{") {
		return armRedirectList(e)
	}

	access, address, _ := strings.Cut(e.text, "[")
	_, data := armSplit(access)
	address, updates := strings.CutSuffix(address, "!")
	base, offset, _ := strings.Cut(strings.TrimSuffix(address, "]"), ", ")
	index, subtracts := strings.CutPrefix(offset, "-")
	isCore, isIndexed := armRegisters(data) != 0, !strings.HasPrefix(offset, "#")
	_, others := armSplit(access + index)

	r, undo := base, ""
	switch {
	case updates:
	case isCore && strings.HasPrefix(access, "ldr"):
		r = data[0]
	case isCore && !slices.Contains(others, base): // the access itself takes the offset off again
		if undo = ", -" + index; subtracts {
			undo = ", " + index
		} else if !isIndexed {
			undo = strings.Replace(", #-"+offset[1:], "--", "", 1)
		}
		armForget(e, base)
	default:
		var err error
		if r, err = armBorrow(e); err != nil {
			return err
		}
	}
	switch {
	case !isIndexed:
		armAdd(e, r, base, e.ops[0].Imm)
	case subtracts:
		e.insert("sub %s, %s, %s", r, base, index)
	default:
		e.insert("add %s, %s, %s", r, base, index)
	}
	armConfine(e, r)
	if e.text = access + "[" + r + "]" + undo; updates { // the base ends up confined, which serves later accesses
		accesses := slices.DeleteFunc(slices.Clone(e.ops), func(op validate.Op) bool { return !isAccess(op) })
		e.replace(e.text, append(accesses, armConfined(armRegister(r)))...)
	}
	return nil
}

// armRedirectList turns a list below its base into one above its lowest address.
func armRedirectList(e *edit) (err error) {
	mnemonic, operands := armSplit(e.text)
	size, base, first := 0, operands[0], operands[1]
	for _, op := range e.ops {
		if isAccess(op) {
			size += int(op.Size)
		}
	}
	r := base
	switch {
	case strings.Contains(e.text, "!"):
	case strings.HasPrefix(mnemonic, "ldm"):
		r = first
	default:
		if r, err = armBorrow(e); err != nil {
			return err
		}
	}
	armAdd(e, r, base, -int64(size))
	armConfine(e, r)
	e.text = strings.NewReplacer("db", "ia", "da", "ib").Replace(mnemonic) + " " + r + ", " + e.text[strings.IndexByte(e.text, '{'):]
	return nil
}

// armBorrow saves a register that the instruction does not name, and restores it afterwards.
func armBorrow(e *edit) (string, error) {
	_, operands := armSplit(e.text)
	r := lowest(^armRegisters(operands))
	if r >= e.machine.SP {
		return "", errors.New("no register is left for the address")
	}
	e.insert("push {%s}%s", armNames[r], e.frameGrows(4))
	e.after = append(e.after, fmt.Sprintf("pop {%s}%s", armNames[r], e.frameGrows(-4)))
	armForget(e, armNames[r])
	return armNames[r], nil
}

func armForget(e *edit, r string) {
	_ = e.state.Step(&validate.Op{Dst: armRegister(r), A: validate.Unknown, B: validate.Zero})
}
