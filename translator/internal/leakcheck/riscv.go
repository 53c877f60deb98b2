package leakcheck

import (
	"slices"
	"strings"
)

func riscv(bits int) *dialect {
	d := &dialect{comment: "#", registers: map[string]register{}, wordSize: int64(bits / 8), execute: riscvExecute}
	d.names(nowhere, slices.Concat(strings.Fields("zero ra sp gp tp"), numbered("t#", 0, 6), numbered("s#", 0, 11), numbered("a#", 0, 7),
		numbered("ft#", 0, 11), numbered("fs#", 0, 11), numbered("fa#", 0, 7), numbered("v#", 0, 31))...)
	d.sp, d.results, d.arguments = d.registers["sp"], d.list("a0 a1 a2 a3 fa0 fa1 fa2 fa3"), d.list("a0 a1 a2 a3")
	return d
}

var (
	riscvLoads    = set("lb lbu lh lhu lw lwu ld flh flw fld")
	riscvStores   = map[string]int64{"sb": 1, "sh": 2, "sw": 4, "sd": 8, "fsh": 2, "fsw": 4, "fsd": 8}
	riscvBranches = set("beq bne blt bge bltu bgeu bgt ble bgtu bleu beqz bnez blez bgez bltz bgtz")
)

func riscvAddress(m *machine, operand string) value {
	open := strings.LastIndexByte(operand, '(')
	if open < 0 {
		return public
	}
	base := m.read(strings.Trim(operand[open:], "()"))
	if offset, ok := number(operand[:open]); ok || open == 0 {
		return base.plus(exactly(offset))
	}
	return mix(base)
}

func riscvExecute(m *machine, in *instruction) {
	op, args := strings.TrimPrefix(in.op, "c."), in.operands
	if len(args) == 0 {
		if op == "ret" || op == "unimp" {
			m.end()
		}
		return
	}
	last := args[len(args)-1]
	switch {
	case op == ".insn":
		riscvMimicry(m, args)
	case op == "j", op == "jump", op == "tail":
		m.jump(args[0])
	case op == "call", op == "jal":
		m.call(last)
	case op == "jr":
		m.jumpThrough(m.read(last))
	case op == "jalr":
		m.needPublic(m.read(last), "which function this calls")
		m.call("")
	case riscvBranches[op]:
		m.branch(last, m.readAll(args[:len(args)-1]), m.named(strings.Join(args[:len(args)-1], ","))...)
	case riscvLoads[op], strings.HasPrefix(op, "lr."):
		m.write(args[0], m.load(riscvAddress(m, args[1])))
	case riscvStores[op] != 0:
		m.store(riscvAddress(m, args[1]), riscvStores[op], m.read(args[0]))
	case hasAnyPrefix(op, "amo sc."):
		m.write(args[0], m.load(riscvAddress(m, last)))
	case op[0] == 'v' && len(args) > 1 && args[1][0] == '(': // a stride or a vector of indices may follow
		if loaded := m.load(mix(m.readAll(args[1:]))); op[1] == 'l' {
			m.write(args[0], loaded)
		}
	case op == "fence":
	case op == "li", op == "mv":
		m.write(args[0], m.read(args[1]))
	case op == "lui":
		m.write(args[0], m.read(args[1]).times(1<<12))
	case len(args) == 3 && (op == "add" || op == "addi" || op == "addiw"):
		m.write(args[0], m.read(args[1]).plus(m.read(args[2])))
	case len(args) == 3 && op == "sub":
		m.write(args[0], m.read(args[1]).plus(m.read(args[2]).times(-1)))
	case op == "slli" && m.read(last).n < 31:
		m.write(args[0], m.read(args[1]).times(1<<m.read(last).n))
	default:
		v := m.readAll(args[1:])
		if m.write(args[0], v); hasAnyPrefix(op, "div rem vdiv vrem") {
			m.divide(v)
		}
	}
}

// riscvMimicry follows the instructions of AMi. An activating branch always falls through. What any but a persistent
// instruction writes depends on the mode, which is secret.
func riscvMimicry(m *machine, args []string) {
	const qualifierBits, persistent = 0b11, 0b10
	format, first := firstWord(args[0])
	opcode, _ := number(first)
	switch last := args[len(args)-1]; {
	case format == "s":
		m.store(riscvAddress(m, last), 0, public)
	case format == "i" && strings.HasSuffix(last, ")"):
		m.load(riscvAddress(m, last))
		m.write(args[2], secret)
	case format == "r" && opcode&qualifierBits == persistent:
		m.write(args[3], m.readAll(args[4:]))
	case format == "r", format == "i":
		m.write(args[len(args)-3], secret)
	}
}
