package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

const eax, ecx, edx, ebx, esp, ebp, esi, edi validate.Reg = 0, 1, 2, 3, 4, 5, 6, 7

// On x86-32 the IR has masked each address already. It needs the mask again after a spill or a call.
func init() {
	dialects["x86-32"] = &dialect{
		comment: "#", halt: "ud2", fill: 0x90909090, preserved: 1<<ebx | 1<<ebp | 1<<esi | 1<<edi, indexesSymbols: true,
		registersIn:   x86RegistersIn,
		rewrite:       x86_32Fence,
		resolve:       func(e *edit) origin { return x86Resolve(e, "gs") },
		number:        x86_32Number,
		symbolAddress: func(e *edit, r validate.Reg, expression string) { e.insert("movl $%s, %%%s", expression, x86Longs[r]) },
		frameAddress:  func(e *edit, r validate.Reg, fromSP int64) { e.insert("leal %d(%%esp), %%%s", fromSP, x86Longs[r]) },
		mask:          x86Mask,
		confine:       x86_32Confine,
		redirect:      x86_32Redirect,

		throughTable: func(table string, entries int, isCall bool) string {
			transfer := "jmpl"
			if isCall {
				transfer = "calll"
			}
			return fmt.Sprintf("andl $%d, %%eax\n%s *%s(,%%eax,4)", entries-1, transfer, table)
		},
		throughThread: func(_ bool, offset, slot int64) string {
			if slot < 0 {
				return fmt.Sprintf("jmpl *%%gs:%d", offset)
			}
			return fmt.Sprintf("movl %%gs:%d, %%eax\njmpl *%d(%%eax)", offset, 4*slot)
		},
		clearSecond: "movl $0, 8(%esp)",

		readThread:  func(_ bool, offset int64) string { return fmt.Sprintf("movl %%gs:%d, $0", offset) },
		writeThread: func(_ bool, offset int64) string { return fmt.Sprintf("movl $1, %%gs:%d", offset) },
		readPages: func(_ bool, offset int64) string {
			return fmt.Sprintf("movl %%gs:%d, $0\nshrl $$16, $1\nmovzbl ($0,$1), $0", offset)
		},
	}
}

// x86_32Push and x86_32Pop lend a register. The validator knows nothing of what comes back.
func x86_32Push(e *edit, r validate.Reg) string { return "pushl %" + x86Longs[r] + e.frameGrows(4) }

func x86_32Pop(e *edit, r validate.Reg) string {
	_ = e.state.Step(&validate.Op{Dst: r, A: validate.Unknown, B: validate.Zero})
	return "popl %" + x86Longs[r] + e.frameGrows(-4)
}

// x86_32Fence replaces llc's cheaper fence, which may write the return address since there is no red zone.
func x86_32Fence(e *edit) error {
	if e.text == "lock\t\torl\t$0, (%esp)" {
		e.text = "mfence"
	}
	return nil
}

// x86_32Confine masks r, if it can before the instruction that sets the flags.
func x86_32Confine(e *edit, r validate.Reg) bool {
	const farthest = 8
	isInTheWay := func(op validate.Op) bool {
		return op.Kind >= validate.Jump && op.Kind <= validate.Halt || op.Dst == r && op.Kind != validate.Store
	}
	earlier := *e
	for !x86FlagsAreDead(&earlier) && e.joins[earlier.number] == nil && e.number-earlier.number < farthest {
		earlier.number--
		in := &e.instructions[earlier.number]
		l := &e.lines[in.line]
		if slices.ContainsFunc(in.ops, isInTheWay) || l.text != in.source {
			break
		}
		if x86FlagsAreDead(&earlier) {
			l.text = fmt.Sprintf("andl $%d, %%%s\n%s", e.machine.Confined.High, x86Longs[r], l.text)
			return true
		}
	}
	x86_32Mask(e, r)
	return true
}

// x86_32Mask masks r here. If the flags are live they wait in ah, and the overflow flag in al.
func x86_32Mask(e *edit, r validate.Reg) {
	const mask = validate.MemorySize - 1
	const keepingFlags = "seto %%al\nlahf\nandl $%d, %%%s\naddb $127, %%al\nsahf"
	switch {
	case x86FlagsAreDead(e):
		e.insert("andl $%d, %%%s", mask, x86Longs[r])
	case r == eax:
		e.insert("%s\nmovl %%eax, %%ecx\n"+keepingFlags+"\nmovl %%ecx, %%eax\n%s", x86_32Push(e, ecx), mask, "ecx", x86_32Pop(e, ecx))
	default:
		e.insert("%s\n"+keepingFlags+"\n%s", x86_32Push(e, eax), mask, x86Longs[r], x86_32Pop(e, eax))
	}
}

// x86_32Redirect serves an address that one mask of its only register does not confine.
func x86_32Redirect(e *edit) error {
	start, end, ok := x86MemoryOperand(e.text)
	if !ok {
		return errors.New("the access has no operand")
	}
	at := e.firstAccess()
	address, others := e.text[start:end], x86RegistersIn(e.text[:start]+e.text[end:])
	replace := func(operand string) { e.text = e.text[:start] + operand + e.text[end:] }
	if e.sources(at) == 0 { // a wild constant may as well be null
		replace("0")
		return nil
	}
	// If all that is added to a register fits in the guard, a valid address leaves the register confined.
	for rest := e.sources(at); rest != 0 && x86FlagsAreDead(e); rest &= rest - 1 {
		confine := validate.Op{Kind: validate.And, Dst: lowest(rest), A: validate.Unknown, B: validate.Zero, Imm: e.machine.Confined.High}
		if e.isAllowed(confine) {
			x86_32Mask(e, confine.Dst)
			_ = e.state.Step(&confine)
			return nil
		}
	}

	scratch, isFree := x86_32Scratch(e.text, others)
	name, pushes := x86Longs[scratch], strings.HasPrefix(e.text, "push")
	if !isFree && pushes { // make the new word first, and fill it in
		e.insert("pushl %%%s\n%s", name, x86_32Push(e, scratch))
	} else if !isFree {
		e.insert("%s", x86_32Push(e, scratch))
	}
	e.insert("leal %s, %%%s", address, name)
	x86_32Mask(e, scratch)
	replace("(%" + name + ")")
	if !isFree && pushes {
		e.text = fmt.Sprintf("movl (%%%s), %%%[1]s\nmovl %%%[1]s, 4(%%esp)", name)
	}
	if !isFree {
		e.after = append(e.after, x86_32Pop(e, scratch))
	}
	_ = e.state.Step(&validate.Op{Dst: scratch, A: validate.Unknown, B: validate.Zero})
	return nil
}

// x86_32Scratch returns a register for an instruction's address, and whether the instruction overwrites it anyway. Another
// that seems dead may hold a variable for the debugger. others are the registers of the instruction's other operands.
func x86_32Scratch(text string, others uint32) (r validate.Reg, isFree bool) {
	mnemonic, _, _ := strings.Cut(text, "\t")
	if slices.Contains([]string{"movl", "movzbl", "movzwl", "movsbl", "movswl"}, mnemonic) && strings.Contains(text, ", %") {
		return lowest(others), true
	}
	// No instruction uses one of these without naming it, or names all three.
	return lowest((1<<ebp | 1<<esi | 1<<edi) &^ others), false
}
