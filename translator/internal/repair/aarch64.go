package repair

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// llc leaves these to repairs; the second only in hosted code. x15 is the register of "nest".
var a64Scratch = [2]string{"18", "14"}

func init() {
	dialects["aarch64"] = &dialect{
		comment: "//", halt: "udf #0", preserved: 0x7ff << 19, extendsIndex: true,
		registersIn: a64RegistersIn,
		rewrite:     a64Rewrite,
		resolve:     a64Resolve,
		number:      a64Number,
		symbolAddress: func(e *edit, r validate.Reg, expression string) {
			e.insert("adrp x%d, %s\nadd x%[1]d, x%[1]d, :lo12:%[2]s", r, expression)
		},
		frameAddress: a64FrameAddress,
		mask: func(e *edit, r validate.Reg, mask int64) int64 {
			mask |= 1 // zero has no encoding
			e.insert("and x%d, x%[1]d, #%d", r, mask)
			return mask
		},
		confine:  confineHere,
		confined: func(r validate.Reg) string { return fmt.Sprintf("mov w%d, w%[1]d", r) },
		narrowed: a64Narrowed,
		redirect: a64Redirect,

		throughTable: func(table string, entries int, isCall bool) string {
			transfer := "br"
			if isCall {
				transfer = "blr"
			}
			return fmt.Sprintf("and x15, x15, #%d\nadrp x18, %s\nadd x18, x18, :lo12:%[2]s\nldrsw x15, [x18, x15, lsl #2]\nadd x15, x15, x18\n%s x15",
				entries-1, table, transfer)
		},
		throughThread: func(hosted bool, offset, slot int64) string {
			code := a64Thread(hosted, "ldur x18", "x18", offset)
			if slot >= 0 {
				code += fmt.Sprintf("\nldr x18, [x18, #%d]", 8*slot)
			}
			return code + "\nbr x18"
		},
		clearSecond: "mov x1, #0",

		readThread:  func(hosted bool, offset int64) string { return a64Thread(hosted, "ldur ${0:w}", "$0", offset) },
		writeThread: func(hosted bool, offset int64) string { return a64Thread(hosted, "stur ${1:w}", "$0", offset) },
		readPages: func(hosted bool, offset int64) string {
			return a64Thread(hosted, "ldur $0", "$0", offset) + "\nlsr ${1:w}, ${1:w}, #16\nldrb ${0:w}, [$0, ${1:x}]"
		},
	}
}

// a64Thread completes an access with an offset from the thread block, whose address it makes in a register.
func a64Thread(hosted bool, access, register string, offset int64) string {
	code := fmt.Sprintf("mrs %s, tpidr_el0\n", register)
	if hosted {
		code = fmt.Sprintf("mov %s, sp\norr %[1]s, %[1]s, #%d\n", register, validate.HostedStackSize-1)
		offset -= validate.ThreadBlockSize - 1
	}
	if offset < -256 {
		code, offset = fmt.Sprintf("%ssub %s, %[2]s, #%d\n", code, register, -offset), 0
	}
	return fmt.Sprintf("%s%s, [%s, #%d]", code, access, register, offset)
}

func a64RegistersIn(text string) (registers uint32) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("\t ,[]!", c) }) {
		if n, err := strconv.ParseUint(word[1:], 10, 5); err == nil && (word[0] == 'x' || word[0] == 'w') {
			registers |= 1 << n
		}
	}
	return registers
}

// a64Narrows matches copies, sums and reloads that have the same form with w registers.
var a64Narrows = regexp.MustCompile(`^(mov\tx\d+, x\d+|(add|sub)\tx\d+, x\d+, (#\d+|[xw]\d+)(, (lsl|[su]xt[bhw])( #\d)?)?|csel\t.*|ldr\tx\d+, \[sp(, #\d{1,4})?\])$`)

var a64ToLowHalves = strings.NewReplacer("\tx", "\tw", " x", " w")

func a64Narrowed(in *instruction) string {
	if !a64Narrows.MatchString(in.source) {
		return ""
	}
	return a64ToLowHalves.Replace(in.source)
}

// a64Rewrite also makes an addition of the orr with which llc steps within an aligned place in the frame.
func a64Rewrite(e *edit) error {
	if e.machine.Hosted {
		e.based.advance(e, false)
	} else {
		e.narrowStep()
	}
	e.saveLink("str x30, [sp, #-16]!", "x30")
	if e.target.FarCalls && (e.has(validate.Call) || e.isPlainJump()) && e.symbol != "" && !strings.HasPrefix(e.symbol, ".L") {
		e.text = fmt.Sprintf("adrp x18, %s\nadd x18, x18, :lo12:%[1]s\n%sr x18", strings.Fields(e.text)[1], strings.Fields(e.text)[0])
	}
	if len(e.ops) != 2 || e.ops[0].Kind != validate.Or || e.ops[0].B != validate.Zero || e.ops[1].Kind != validate.Add {
		return nil
	}
	from, step, to := e.ops[0].A, e.ops[0].Imm, e.ops[1].Dst
	if o := e.origins.of(from); o.isExact() && step >= 0 && step < e.machine.StackAlign && o.offset&step == 0 {
		e.replace(fmt.Sprintf("add x%d, x%d, #%d", to, from, step), validate.Op{Dst: to, A: from, B: validate.Zero, Imm: step})
	}
	return nil
}

// a64Resolve repeats an adrp that the validator has forgotten. It gives the register the value that it has.
func a64Resolve(e *edit) origin {
	if expression, ok := strings.CutPrefix(e.fixup, ":lo12:"); ok && !e.knowsAddressIn(e.ops[0].A) {
		e.insert("adrp x%d, %s", e.ops[0].A, expression)
		_ = e.state.Step(&validate.Op{Dst: e.ops[0].A, A: validate.ImageBase, B: validate.Zero, Imm: symbolPlace})
	}
	return origin{kind: atSymbol, symbol: e.symbol, offset: e.offset}
}

func a64FrameAddress(e *edit, r validate.Reg, fromSP int64) {
	const pageBits, most = 12, 1<<12 - 1
	e.insert("add x%d, sp, #%d", r, fromSP&most)
	operation, pages := "add", fromSP>>pageBits
	if pages < 0 {
		operation, pages = "sub", -pages
	}
	for ; pages > 0; pages -= most {
		e.insert("%s x%d, x%[2]d, #%d, lsl #12", operation, r, min(pages, most))
	}
}

// a64Redirect cuts an address to 32 bits. An offset may stay apart, since no valid address is less than the largest one.
func a64Redirect(e *edit) error {
	open := strings.LastIndex(e.text, ", [")
	if open < 0 {
		return errors.New("the access has no operand")
	}
	access := e.text[:open]
	address, after, _ := strings.Cut(e.text[open+len(", ["):], "]")
	base, rest, _ := strings.Cut(address, ", ")
	pointer := lowest(a64RegistersIn(base))

	// The base register keeps its own value, so writing back becomes an instruction.
	if step, ok := strings.CutPrefix(after, ", "); ok {
		e.after = append(e.after, fmt.Sprintf("add %s, %[1]s, %s", base, step))
	} else if after == "!" {
		e.insert("add %s, %[1]s, %s", base, rest)
		pointer, rest = validate.Unknown, ""
	}
	low, scratch := "w"+base[1:], a64Scratch[0]
	if rest != "" && rest[0] != '#' {
		if e.machine.Hosted {
			n, _ := e.based.take(validate.Unknown)
			scratch = a64Scratch[n]
		}
		index, _, _ := strings.Cut(rest, ",")
		e.insert("add w%s, %s, w%s, lsl #%d", scratch, low, index[1:], e.ops[e.firstAccess()].Shift)
		low, rest = "w"+scratch, ""
	} else if !e.machine.Hosted {
		e.insert("mov w%s, %s", scratch, low)
	}
	if e.machine.Hosted {
		if rest == "" && (strings.HasPrefix(access, "ldr") || strings.HasPrefix(access, "str")) {
			e.text = fmt.Sprintf("%s, [x27, %s, uxtw]", access, low)
			return nil
		}
		n, holds := e.based.take(pointer)
		if scratch = a64Scratch[n]; !holds {
			e.insert("add x%s, x27, %s, uxtw", scratch, low)
		}
	}
	e.text = fmt.Sprintf("%s, [%s]", access, strings.TrimSuffix("x"+scratch+", "+rest, ", "))
	return nil
}
