package repair

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// On x86-64 the address-size prefix confines any access: it cuts the whole sum to 32 bits, before a segment's base is added.
func init() {
	dialects["x86-64"] = &dialect{
		comment: "#", halt: "ud2", fill: 0x90909090, preserved: 1<<3 | 1<<5 | 0xf<<12, indexesSymbols: true,
		registersIn: x86RegistersIn,
		resolve:     func(e *edit) origin { return x86Resolve(e, "fs") },
		number:      x86_64Number,
		symbolAddress: func(e *edit, r validate.Reg, expression string) {
			e.insert("leaq %s(%%rip), %%%s", expression, x86Quads[r])
		},
		frameAddress: func(e *edit, r validate.Reg, fromSP int64) { e.insert("leaq %d(%%rsp), %%%s", fromSP, x86Quads[r]) },
		mask:         x86Mask,
		redirect:     x86_64Redirect,

		throughTable: func(table string, entries int, isCall bool) string {
			transfer := "jmpq"
			if isCall {
				transfer = "callq"
			}
			return fmt.Sprintf("andl $%d, %%r10d\nleaq %s(%%rip), %%r11\nmovslq (%%r11,%%r10,4), %%r10\naddq %%r11, %%r10\n%s *%%r10", entries-1, table, transfer)
		},
		throughThread: func(hosted bool, offset, slot int64) string {
			find, at := x86_64Thread(hosted, offset, "%r11", "$")
			if slot < 0 {
				return find + "jmpq *" + at
			}
			return fmt.Sprintf("%smovq %s, %%r11\njmpq *%d(%%r11)", find, at, 8*slot)
		},
		clearSecond: "xorl %esi, %esi",

		readThread: func(hosted bool, offset int64) string {
			find, at := x86_64Thread(hosted, offset, "$0", "$$")
			return find + "movl " + at + ", ${0:k}"
		},
		writeThread: func(hosted bool, offset int64) string {
			find, at := x86_64Thread(hosted, offset, "$0", "$$")
			return find + "movl $1, " + at
		},
		readPages: func(hosted bool, offset int64) string {
			find, at := x86_64Thread(hosted, offset, "$0", "$$")
			return find + "movq " + at + ", $0\nshrl $$16, $1\nmovzbl ($0,${1:q}), ${0:k}"
		},
	}
}

// x86_64Thread returns code that may use a register, and then the operand for an offset from the thread block.
func x86_64Thread(hosted bool, offset int64, register, dollar string) (find, operand string) {
	if !hosted {
		return "", fmt.Sprintf("%%fs:%d", offset)
	}
	return fmt.Sprintf("movq %%rsp, %s\norq %s%d, %[1]s\n", register, dollar, validate.HostedStackSize-1),
		fmt.Sprintf("%d(%s)", offset+1-validate.ThreadBlockSize, register)
}

// x86_64Redirect names the low halves of the address's registers, for which the assembler writes the prefix.
func x86_64Redirect(e *edit) error {
	start, end, ok := x86MemoryOperand(e.text)
	if !ok {
		return errors.New("the access has no operand")
	}
	text := append(make([]byte, 0, len(e.text)+16), e.text[:start]...)
	if e.machine.Hosted {
		text = append(text, "%gs:"...)
	}
	displacement, registers, ok := strings.Cut(e.text[start:end], "(")
	if !ok {
		return e.x86_64Absolute(start, end)
	}
	text = append(append(text, displacement...), '(')
	for part := range strings.SplitSeq(strings.TrimSuffix(registers, ")"), ",") {
		if name, ok := strings.CutPrefix(part, "%"); ok {
			text, part = append(text, '%'), x86Longs[x86Numbers[name]]
		}
		text = append(append(text, part...), ',')
	}
	text[len(text)-1] = ')'
	e.text = string(append(text, e.text[end:]...))
	return nil
}

// x86_64Absolute serves a constant address. One from 2 GiB up is wild, so it may as well be null.
func (e *edit) x86_64Absolute(start, end int) error {
	address, segment := e.ops[e.firstAccess()].Imm, ""
	if address < 0 || address >= 1<<31 {
		address = 0
	}
	if e.machine.Hosted {
		segment = "%gs:"
	}
	e.text = fmt.Sprint(strings.Replace(e.text[:start], "movabs", "mov", 1), segment, address, e.text[end:])
	return nil
}
