package leakcheck

import (
	"slices"
	"strings"
)

func arm() *dialect {
	d := &dialect{comment: "@", registers: map[string]register{}, wordSize: 4, execute: armExecute}
	// A single register stands for the double that it is half of. Writing it is then the writing of a part.
	next := d.names(nowhere+1, append(numbered("r#", 0, 11), "r12/ip", "sp", "lr", "pc")...)
	d.names(next, numbered("d#", 0, 31)...)
	for i, name := range numbered("s#", 0, 31) {
		d.registers[name] = next + register(i/2)
	}
	d.sp, d.results, d.arguments = d.registers["sp"], d.list("r0 r1 r2 r3 d0 d1 d2 d3"), d.list("r0 r1 r2 r3")
	return d
}

var (
	armConditions = set("eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le")
	// The operations that may set the flags, by a final s.
	armArithmetic = set("mov mvn add adc sub sbc rsb rsc and orr eor bic lsl lsr asr ror rrx mul mla umull smull umlal smlal")
	armWhole      = set("teq mls smmls vmls vnmls umaal") // they only seem to end with a condition
	armCompares   = set("cmp cmn tst teq")
	armSizes      = map[string]int64{"str": 4, "strb": 1, "strh": 2, "strd": 4, "ldrd": 4}
)

// armMnemonic takes a mnemonic apart.
func armMnemonic(text string) (op string, setsFlags, isConditional bool) {
	op, _, _ = strings.Cut(text, ".")
	stem, hasS := strings.CutSuffix(op, "s")
	if n := len(op) - 2; n > 0 && armConditions[op[n:]] && !armWhole[op] && (!hasS || !armArithmetic[stem]) {
		op, isConditional = op[:n], true
		stem, hasS = strings.CutSuffix(op, "s")
	}
	if hasS && armArithmetic[stem] {
		return stem, true, isConditional
	}
	return op, false, isConditional
}

// armExecute runs each run of instructions under one condition on a copy of the state. llc makes these from blocks, and one
// that a later run undoes, or that ends with a return, must leave nothing behind.
func armExecute(m *machine, in *instruction) {
	op, setsFlags, isConditional := armMnemonic(in.op)
	if !isConditional {
		armAlways(m, op, setsFlags, in.operands, public)
		return
	}
	condition, skipped := m.get(flags), m.clone()
	armRun(m, condition)
	if taken, hasLeft := m.state, m.hasEnded; hasLeft || armFollows(m, armOpposite[armConditionOf(m.code[m.at].op)]) {
		if m.state, m.hasEnded = skipped, false; !hasLeft {
			m.at++
			if armRun(m, condition); m.hasEnded {
				m.state, m.hasEnded = taken, false
			}
			m.join(taken)
		}
	} else {
		m.join(skipped)
	}
}

var armOpposite = map[string]string{
	"eq": "ne", "ne": "eq", "hs": "lo", "lo": "hs", "mi": "pl", "pl": "mi", "vs": "vc", "vc": "vs",
	"hi": "ls", "ls": "hi", "ge": "lt", "lt": "ge", "gt": "le", "le": "gt",
}

func armConditionOf(mnemonic string) string {
	if _, _, isConditional := armMnemonic(mnemonic); !isConditional {
		return "always"
	}
	mnemonic, _, _ = strings.Cut(mnemonic, ".")
	return mnemonic[len(mnemonic)-2:]
}

// armFollows reports whether the next instruction has this condition, and the flags are as the last one found them.
func armFollows(m *machine, condition string) bool {
	op, setsFlags, _ := armMnemonic(m.code[m.at].op)
	return m.at+1 < len(m.code) && !m.code[m.at+1].isTarget && armConditionOf(m.code[m.at+1].op) == condition && !setsFlags && !armCompares[op]
}

// armRun leaves the machine at the last instruction of the run.
func armRun(m *machine, condition value) {
	for ; ; m.at++ {
		in := &m.code[m.at]
		switch op, setsFlags, _ := armMnemonic(in.op); {
		case op == "b", op == "bl" && isTrap(in.operands[0]):
			m.branch(in.operands[0], condition)
			m.end()
		case hasAnyPrefix(op, "ld st vld vst push pop vpush vpop"):
			m.needPublic(condition, "whether this access is made")
			armAlways(m, op, setsFlags, in.operands, condition)
		case op == "bl", op == "bx", op == "blx", len(in.operands) > 0 && in.operands[0] == "pc":
			m.needPublic(condition, "this branch")
			fallthrough
		default:
			armAlways(m, op, setsFlags, in.operands, condition)
		}
		if m.hasEnded || m.leak != nil || !armFollows(m, armConditionOf(in.op)) {
			return
		}
	}
}

// armAlways makes each result depend on the condition too.
func armAlways(m *machine, op string, setsFlags bool, args []string, condition value) {
	switch memory := slices.IndexFunc(args, isBracketed); {
	case op == "udf", op == "trap":
		m.end()
	case len(args) == 0, op == "pld", strings.HasPrefix(op, "vcmp"):
	case op == "b":
		m.jump(args[0])
	case op == "bl":
		m.call(args[0])
	case op == "blx":
		m.needPublic(m.read(args[0]), "which function this calls")
		m.call("")
	case op == "bx" && args[0] == "lr":
		m.end()
	case op == "bx":
		m.jumpThrough(m.read(args[0]))
	case hasAnyPrefix(op, "push pop vpush vpop ldm stm vldm vstm"):
		armMultiple(m, op, args)
	case memory >= 0:
		armAccess(m, op, args[:memory], args[memory:])
	case op == "mrc":
		m.write(args[2], public)
	case op == "vmrs":
		m.set(flags, public)
	case armCompares[op]:
		m.set(flags, mix(condition, m.readAll(args)))
	case len(args) > 1:
		armCompute(m, op, setsFlags, args, condition)
	}
}

// armWrite also serves a write to the program counter.
func armWrite(m *machine, operand string, v value) {
	switch r := m.named(operand); {
	case len(r) == 0:
	case operand == "pc":
		m.jumpThrough(v)
	case operand[0] == 's' && operand != "sp", strings.HasSuffix(operand, "]"):
		m.setPart(r[0], v)
	default:
		m.set(r[0], v)
	}
}

func armSizeOf(register string) int64 {
	if register[0] == 'd' {
		return 8
	}
	return 4
}

func armAccess(m *machine, op string, data, memory []string) {
	size := armSizeOf(data[0])
	if armSizes[op] != 0 {
		size = armSizes[op]
	}
	address := armAddress(m, memory)
	for i, operand := range data {
		switch at := address.plus(exactly(int64(i) * size)); {
		case strings.HasPrefix(op, "strex"):
			m.write(data[0], m.load(address))
		case hasAnyPrefix(op, "st vst"):
			m.store(at, size, m.read(operand))
		default:
			armWrite(m, operand, m.load(at))
		}
	}
}

func armMultiple(m *machine, op string, args []string) {
	base, list := "sp!", words(args[len(args)-1])
	if len(args) > 1 {
		base = args[0]
	}
	size := armSizeOf(list[0])
	all, start := size*int64(len(list)), m.read(strings.TrimSuffix(base, "!"))
	first, change := int64(0), all
	switch {
	case strings.HasSuffix(op, "push"), strings.HasSuffix(op, "db"):
		first, change = -all, -all
	case strings.HasSuffix(op, "da"):
		first, change = size-all, -all
	case strings.HasSuffix(op, "ib"):
		first = size
	}
	if strings.HasSuffix(base, "!") {
		m.write(base, start.plus(exactly(change)))
	}
	for i, name := range list {
		switch at := start.plus(exactly(first + int64(i)*size)); {
		case hasAnyPrefix(op, "push vpush st vst"):
			m.store(at, size, m.read(name))
		case name == "pc":
			m.end()
		default:
			armWrite(m, name, m.load(at))
		}
	}
}

func armCompute(m *machine, op string, setsFlags bool, args []string, condition value) {
	results := 1
	if hasAnyPrefix(op, "umull smull umlal smlal umaal") || op == "vmov" && len(args) > 2 && args[1][0] == args[0][0] {
		results = 2
	}
	var v value
	switch {
	case op == "mov", op == "movw":
		v = armOperand(m, args[1:])
	case op == "add" && len(args) > 2:
		v = m.read(args[1]).plus(armOperand(m, args[2:]))
	case op == "sub" && len(args) > 2:
		v = m.read(args[1]).plus(armOperand(m, args[2:]).times(-1))
	case hasAnyPrefix(op, "movt bfi bfc umlal smlal umaal vmla vmls vnml vfm vfnm"):
		v = m.readAll(args)
	default:
		v = m.readAll(args[results:])
	}
	if op == "adc" || op == "sbc" || op == "rsc" || op == "rrx" || args[len(args)-1] == "rrx" || condition.isSecret {
		v = mix(v, m.get(flags), condition)
	}
	if setsFlags {
		m.set(flags, mix(v))
	} else if op == "udiv" || op == "sdiv" {
		m.divide(v)
	}
	for _, operand := range args[:results] {
		armWrite(m, operand, v)
	}
}
