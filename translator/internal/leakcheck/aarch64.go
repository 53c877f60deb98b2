package leakcheck

import (
	"slices"
	"strings"
)

func aarch64() *dialect {
	d := &dialect{comment: "//", registers: map[string]register{}, wordSize: 8, execute: aarch64Execute}
	d.names(nowhere, slices.Concat([]string{"xzr/wzr", "sp/wsp"}, numbered("x#/w#", 0, 30), numbered("v#/q#/d#/s#/h#/b#", 0, 31))...)
	d.sp, d.results, d.arguments = d.registers["sp"], d.list("x0 x1 x2 x3 v0 v1 v2 v3"), d.list("x0 x1 x2 x3")
	return d
}

var (
	aarch64Compares    = set("cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe")
	aarch64SetsFlags   = set("adds subs ands bics adcs sbcs negs ngcs")
	aarch64ReadsFlags  = set("csel csinc csinv csneg cset csetm cinc cinv cneg adc adcs sbc sbcs ngc ngcs fcsel ccmp ccmn fccmp fccmpe")
	aarch64Accumulates = set(`bsl bit bif mla mls fmla fmls umlal umlal2 smlal smlal2 umlsl umlsl2 smlsl smlsl2 usra ssra ursra srsra
		uaba saba uabal sabal uabal2 sabal2 uadalp sadalp tbx udot sdot`)
	aarch64Inserts = set("bfi bfxil bfm bfc sli sri xtn2 sqxtn2 uqxtn2 sqxtun2 shrn2 rshrn2 addhn2 subhn2 fcvtn2")
	aarch64Sizes   = map[byte]int64{'b': 1, 'h': 2, 'w': 4, 's': 4, 'x': 8, 'd': 8, 'q': 16}
)

// armAddress serves both of ARM's ISAs. operands start with the one in brackets; it makes any change to the base.
func armAddress(m *machine, operands []string) value {
	inside := splitOperands(strings.Trim(operands[0], "[]!"))
	base, _, _ := strings.Cut(inside[0], ":")
	address := m.read(base)
	if len(inside) > 1 {
		address = address.plus(armOperand(m, inside[1:]))
	}
	if strings.HasSuffix(operands[0], "!") {
		m.write(base, address)
	} else if len(operands) > 1 {
		m.write(base, address.plus(armOperand(m, operands[1:])))
	}
	return address
}

// armOperand is an immediate or a register, with its shift.
func armOperand(m *machine, parts []string) value {
	name, isNegated := strings.CutPrefix(parts[0], "-")
	v := m.read(name)
	if isNegated {
		v = v.times(-1)
	}
	if len(parts) == 1 {
		return v
	}
	how, amount := firstWord(parts[1])
	if n, ok := number(amount); ok && how == "lsl" && n < 31 {
		return v.times(1 << n)
	} else if how == "rrx" {
		return mix(v, m.get(flags))
	}
	return mix(v, m.readAll(parts[1:]))
}

func isBracketed(operand string) bool { return strings.HasPrefix(operand, "[") }

func aarch64Execute(m *machine, in *instruction) {
	op, args := in.op, in.operands
	switch memory := slices.IndexFunc(args, isBracketed); {
	case op == "ret", op == "brk", op == "udf":
		m.end()
	case len(args) == 0, op == "prfm":
	case op == "b":
		m.jump(args[0])
	case op == "bl":
		m.call(args[0])
	case op == "br":
		m.jumpThrough(m.read(args[0]))
	case op == "blr":
		m.needPublic(m.read(args[0]), "which function this calls")
		m.call("")
	case strings.HasPrefix(op, "b."):
		m.branch(args[0], m.get(flags))
	case op == "cbz", op == "cbnz", op == "tbz", op == "tbnz":
		m.branch(args[len(args)-1], m.read(args[0]), m.named(args[0])...)
	case memory >= 0:
		aarch64Access(m, op, args[:memory], args[memory:])
	case aarch64Compares[op]:
		v := m.readAll(args)
		if aarch64ReadsFlags[op] {
			v = mix(v, m.get(flags))
		}
		m.set(flags, v)
	default:
		aarch64Compute(m, op, args)
	}
}

func aarch64Access(m *machine, op string, data, memory []string) {
	size := aarch64Sizes[data[0][0]]
	if last := op[len(op)-1]; last == 'b' || last == 'h' {
		size = aarch64Sizes[last]
	} else if strings.HasSuffix(op, "sw") {
		size = 4
	}
	stored := make([]value, len(data))
	for i, operand := range data {
		if strings.HasPrefix(op, "st") {
			stored[i] = m.read(operand)
		}
	}
	address := armAddress(m, memory)
	switch {
	case hasAnyPrefix(op, "stx stlx"), strings.HasPrefix(op, "cas"):
		m.write(data[0], m.load(address))
	case hasAnyPrefix(op, "swp ldadd ldclr ldeor ldset ldsm ldum"):
		m.write(data[1], m.load(address))
	case strings.HasPrefix(op, "st"):
		for i, v := range stored {
			m.store(address.plus(exactly(int64(i)*size)), max(size, 1), v)
		}
	case strings.HasSuffix(data[0], "]"):
		for _, r := range m.named(data[0]) {
			m.setPart(r, m.load(address))
		}
	default:
		for i, operand := range data {
			m.write(operand, m.load(address.plus(exactly(int64(i)*size))))
		}
	}
}

func aarch64Compute(m *machine, op string, args []string) {
	to := m.named(args[0])
	if len(to) == 0 || len(args) < 2 {
		return
	}
	var v value
	switch {
	case op == "mov" && len(args) == 2:
		v = m.read(args[1])
	case op == "add" && len(args) > 2:
		v = m.read(args[1]).plus(armOperand(m, args[2:]))
	case op == "sub" && len(args) > 2:
		v = m.read(args[1]).plus(armOperand(m, args[2:]).times(-1))
	case op == "movk", aarch64Accumulates[op], (op == "orr" || op == "bic") && args[1][0] == '#':
		v = m.readAll(args)
	default:
		v = m.readAll(args[1:])
	}
	if aarch64ReadsFlags[op] {
		v = mix(v, m.get(flags))
	}
	if aarch64SetsFlags[op] {
		m.set(flags, mix(v))
	} else if op == "udiv" || op == "sdiv" {
		m.divide(v)
	}
	if aarch64Inserts[op] || strings.HasSuffix(args[0], "]") {
		m.setPart(to[0], v)
	} else {
		m.set(to[0], v)
	}
}
