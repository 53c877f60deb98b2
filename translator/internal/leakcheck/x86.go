package leakcheck

import (
	"slices"
	"strings"
)

const x86A, x86D register = 2, 4

func x86(bits int) *dialect {
	d := &dialect{comment: "#", registers: map[string]register{}, wordSize: int64(bits / 8), execute: x86Execute}
	d.names(x86A, slices.Concat(
		strings.Fields(`%rax/%eax/%ax/%al %rcx/%ecx/%cx/%cl %rdx/%edx/%dx/%dl %rbx/%ebx/%bx/%bl %ah %ch %dh %bh
			%rsp/%esp/%sp/%spl %rbp/%ebp/%bp/%bpl %rsi/%esi/%si/%sil %rdi/%edi/%di/%dil`),
		numbered("%r#/%r#d/%r#w/%r#b", 8, 15), numbered("%xmm#/%ymm#/%zmm#", 0, 31), numbered("%k#", 0, 7))...)
	d.sp, d.results = d.registers["%rsp"], d.list("%rax %rdx %rcx %ah %dh %ch %xmm0 %xmm1 %xmm2 %xmm3")
	// %ah and its like are registers of their own, since llc may keep unrelated bytes in the two halves.
	d.parts = map[string]register{}
	for _, letter := range []string{"a", "b", "c", "d"} {
		for _, prefix := range []string{"%", "%e", "%r"} {
			d.parts[prefix+letter+"x"] = d.registers["%"+letter+"h"]
		}
	}
	if bits == 64 {
		d.arguments = d.list("%rdi %rsi %rdx %rcx")
	}
	return d
}

var (
	x86Arithmetic = set("add sub and or xor adc sbb neg not inc dec shl shr sar sal rol ror rcl rcr shld shrd bswap bts btr btc")
	x86Compare    = set("cmp test bt")
	x86Unary      = set("bsf bsr popcnt lzcnt tzcnt andn bextr bzhi blsi blsr blsmsk") // they write their result and the flags
	x86Quiet      = set("mov movabs movbe shlx shrx sarx rorx pdep pext")              // they write their result alone
	x86Other      = set("lea push pop call jmp ret mul imul mulx div idiv xchg xadd cmpxchg")
	x86Sizes      = map[byte]int64{'b': 1, 'w': 2, 'l': 4, 'q': 8}
	x86LaneStores = map[string]int64{
		"movd": 4, "movss": 4, "movq": 8, "movsd": 8, "movlps": 8, "movlpd": 8, "movhps": 8, "movhpd": 8,
		"pextrb": 1, "pextrw": 2, "pextrd": 4, "pextrq": 8, "extractps": 4,
	}
)

func isX86Register(operand string) bool {
	return strings.HasPrefix(operand, "%") && !strings.Contains(operand, ":")
}

func x86Address(m *machine, operand string) value {
	displacement, inside, _ := strings.Cut(strings.TrimLeft(operand, "*"), "(")
	address := exactly(0)
	if displacement != "" {
		address = m.read(displacement)
	}
	for i, part := range strings.Split(strings.TrimSuffix(inside, ")"), ",") {
		if i == 0 && part != "" {
			address = address.plus(m.read(part))
		} else if i == 1 {
			address = address.plus(mix(m.read(part)))
		}
	}
	return address
}

func x86Read(m *machine, operands ...string) (all value) {
	for i, operand := range operands {
		operand = strings.TrimPrefix(operand, "*")
		var v value
		if isX86Register(operand) || operand[0] == '$' || operand[0] == '{' {
			v = m.read(operand)
		} else {
			v = m.load(x86Address(m, operand))
		}
		if all = mix(all, v); i == 0 && len(operands) == 1 {
			return v
		}
	}
	return all
}

func x86Write(m *machine, operand string, size int64, v value) {
	if !isX86Register(operand) {
		m.store(x86Address(m, operand), size, v)
	} else if r := m.named(operand); len(r) > 1 { // the second is a mask
		m.set(r[0], mix(v, m.get(r[1])))
	} else {
		m.write(operand, v)
	}
}

func x86Execute(m *machine, in *instruction) {
	op, args := in.op, in.operands
	for (op == "lock" || op == "rep" || op == "addr32") && len(args) > 0 {
		var first string
		op, first = firstWord(args[0])
		if args = append([]string{first}, args[1:]...); first == "" {
			args = args[1:]
		}
	}
	size := m.wordSize
	if stem := op[:len(op)-1]; x86Arithmetic[stem] || x86Compare[stem] || x86Unary[stem] || x86Quiet[stem] || x86Other[stem] {
		if n, ok := x86Sizes[op[len(op)-1]]; ok && !slices.ContainsFunc(args, func(a string) bool { return strings.Contains(a, "mm") && a[0] == '%' }) {
			op, size = stem, n
		}
	}
	if len(args) == 0 {
		switch op {
		case "ret", "ud2", "hlt", "int3":
			m.end()
		case "cltd", "cqto", "cwtd":
			x86Write(m, "%edx", 0, mix(m.get(x86A)))
		case "cltq", "cwtl", "cbtw":
			x86Write(m, "%eax", 0, mix(m.get(x86A)))
		}
	} else if !x86Control(m, op, args[0], size) {
		x86Compute(m, op, args, size)
	}
}

// x86Control reports whether the instruction is one that jumps, or uses the stack.
func x86Control(m *machine, op, operand string, size int64) bool {
	switch isIndirect := operand[0] == '*'; {
	case op == "ret":
		m.end()
	case op == "call" && isIndirect:
		m.needPublic(x86Read(m, operand), "which function this calls")
		m.call("")
	case op == "call":
		m.call(operand)
	case op == "jmp" && isIndirect:
		m.jumpThrough(x86Read(m, operand))
	case op == "jmp":
		m.jump(operand)
	case op[0] == 'j':
		m.branch(operand, m.get(flags))
	case op == "push":
		v := x86Read(m, operand)
		m.set(m.sp, m.get(m.sp).plus(exactly(-size)))
		m.store(m.get(m.sp), size, v)
	case op == "pop":
		v := m.load(m.get(m.sp))
		m.set(m.sp, m.get(m.sp).plus(exactly(size)))
		x86Write(m, operand, size, v)
	default:
		return false
	}
	return true
}

func x86Compute(m *machine, op string, args []string, size int64) {
	sources, to := args[:len(args)-1], args[len(args)-1]
	result := func(v value) {
		x86Write(m, to, size, v)
		m.set(flags, mix(v))
	}
	switch isSame := len(args) == 2 && args[0] == to; {
	case op == "nop", strings.HasPrefix(op, "nop"), strings.HasPrefix(op, "prefetch"):
	case op == "lea":
		x86Write(m, to, size, x86Address(m, args[0]))
	case x86Quiet[op], hasAnyPrefix(op, "movzb movzw movsb movsw movsl"):
		x86Write(m, to, size, x86Read(m, sources...))
	case strings.HasPrefix(op, "set"):
		x86Write(m, to, 1, m.get(flags))
	case strings.HasPrefix(op, "cmov"):
		x86Write(m, to, size, mix(m.get(flags), x86Read(m, args...)))
	case x86Compare[op], hasAnyPrefix(op, "ucomi comi ptest vucomi vcomi vptest vtest kortest ktest"):
		m.set(flags, mix(x86Read(m, args...)))
	case x86Unary[op], op == "imul" && len(args) == 3:
		result(mix(x86Read(m, sources...)))
	case isSame && (op == "xor" || op == "sub"), op == "and" && args[0] == "$0", op == "or" && args[0] == "$-1":
		result(public)
	case isSame && op == "sbb":
		result(m.get(flags))
	case op == "adc", op == "sbb", op == "rcl", op == "rcr":
		result(mix(m.get(flags), x86Read(m, args...)))
	case op == "add":
		result(x86Read(m, to).plus(x86Read(m, args[0])))
	case op == "sub":
		result(x86Read(m, to).plus(x86Read(m, args[0]).times(-1)))
	case op == "not", op == "bswap":
		x86Write(m, to, size, mix(x86Read(m, to)))
	case x86Arithmetic[op], op == "imul" && len(args) == 2:
		result(mix(x86Read(m, args...)))
	case op == "mul", op == "imul", op == "div", op == "idiv":
		v := mix(x86Read(m, to), m.get(x86A))
		if strings.HasSuffix(op, "div") && size > 1 {
			v = mix(v, m.get(x86D))
		}
		if strings.HasSuffix(op, "div") {
			m.divide(v)
		}
		if to = "%eax"; size > 1 {
			x86Write(m, "%edx", size, v)
		}
		result(v)
	case op == "mulx":
		v := mix(x86Read(m, args[0]), m.get(x86D))
		x86Write(m, args[1], size, v)
		x86Write(m, to, size, v)
	case op == "xchg", op == "xadd":
		x, y := x86Read(m, args[0]), x86Read(m, to)
		if x86Write(m, args[0], size, y); op == "xadd" {
			result(mix(x, y))
		} else {
			x86Write(m, to, size, x)
		}
	case strings.HasPrefix(op, "cmpxchg"):
		old := x86Read(m, to)
		m.set(flags, mix(m.get(x86A)))
		if x86Write(m, "%eax", size, old); op == "cmpxchg8b" {
			x86Write(m, "%edx", size, old)
		}
	default:
		x86Vector(m, op, sources, to)
	}
}

func x86Vector(m *machine, op string, sources []string, to string) {
	op, isThreeAddress := strings.CutPrefix(op, "v")
	both := append(slices.Clip(sources), to)
	if isThreeAddress && len(sources) >= 2 {
		both = sources
	}
	size, isLane := x86LaneStores[op]
	if !isLane && len(sources) > 0 && len(sources[len(sources)-1]) > 1 {
		size = map[byte]int64{'x': 16, 'y': 32, 'z': 64}[sources[len(sources)-1][1]]
	}
	if strings.HasPrefix(op, "extract") && !isLane {
		size /= 2
	}
	switch r := m.named(to); {
	case len(sources) == 0:
	case len(both) == 2 && both[0] == both[1] && hasAnyPrefix(op, "pxor xorp pcmpeq pcmpgt psub pandn"):
		x86Write(m, to, size, public)
	case isThreeAddress && hasAnyPrefix(op, "cvt sqrt round"):
		x86Write(m, to, size, mix(x86Read(m, sources[0])))
	case isThreeAddress && !hasAnyPrefix(op, "fm fnm pternlog permi2 permt2"), !isX86Register(to), !strings.Contains(to, "mm"),
		hasAnyPrefix(op, "mova movu movd movq movsh movsl pshufd pshufl pshufh pmov pabs kmov"),
		(op == "movss" || op == "movsd") && !isX86Register(sources[0]):
		x86Write(m, to, size, mix(x86Read(m, sources...)))
	case hasAnyPrefix(op, "punpck unpck mov pinsr insertps cvt sqrt round palignr shufp pack"):
		if v := x86Read(m, sources...); len(r) > 0 {
			m.setPart(r[0], v)
		}
	default:
		x86Write(m, to, size, mix(x86Read(m, sources...), x86Read(m, to)))
	}
}
