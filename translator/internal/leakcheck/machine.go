package leakcheck

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// A register is a place that is written as a whole. Its number means nothing outside a dialect.
type register uint8

const (
	flags        register = 0
	nowhere      register = 1 // it reads as zero
	numRegisters          = 112
)

// value is what is known of a register. Numbers are followed only to find the slots of the frame.
type value struct {
	isSecret bool
	isUnread bool // since it was written, so it is sure to be meant by an instruction that may keep a part of it
	kind     kind
	n        int32
}

type kind uint8

const (
	unknown  kind = iota
	constant      // n
	inFrame       // the stack pointer at the function's entry, plus n
)

var public, secret = value{}, value{isSecret: true}

func exactly(n int64) value {
	if n != int64(int32(n)) {
		return public
	}
	return value{kind: constant, n: int32(n)}
}

// mix is any result of its operands.
func mix(values ...value) value {
	return value{isSecret: slices.ContainsFunc(values, func(v value) bool { return v.isSecret })}
}

func (v value) plus(w value) value {
	sum := mix(v, w)
	if v.kind != unknown && w.kind != unknown && min(v.kind, w.kind) == constant {
		sum.kind, sum.n = max(v.kind, w.kind), v.n+w.n
	}
	return sum
}

func (v value) times(n int64) value {
	if v.kind == constant {
		v.n *= int32(n)
	} else if n != 1 {
		v = mix(v)
	}
	return v
}

type state struct {
	registers [numRegisters]value
	frame     big.Int // a bit for each secret byte
}

func (s *state) clone() *state {
	made := &state{registers: s.registers}
	made.frame.Set(&s.frame)
	return made
}

// join reports whether s changed.
func (s *state) join(t *state) (changed bool) {
	for i, old := range s.registers {
		now, other := old, t.registers[i]
		now.isSecret, now.isUnread = old.isSecret || other.isSecret, old.isUnread && other.isUnread
		if old.kind != other.kind || old.n != other.n {
			now.kind, now.n = unknown, 0
		}
		s.registers[i], changed = now, changed || now != old
	}
	if more := new(big.Int).Or(&s.frame, &t.frame); more.Cmp(&s.frame) != 0 {
		s.frame.Set(more)
		return true
	}
	return changed
}

// machine runs one function. A dialect tells it what each instruction does.
type machine struct {
	*dialect
	*function
	*state
	file     *file
	entering map[int]*state // by the number of an instruction
	isDue    []bool
	slots    map[int64]int // the bit of each byte of the frame
	at       int
	hasEnded bool
	leak     *Leak
}

// named lists the registers in an operand.
func (m *machine) named(operand string) (all []register) {
	for _, word := range words(operand) {
		word, _, _ = strings.Cut(word, ".")
		if r, ok := m.dialect.registers[word]; ok {
			all = append(all, r)
		}
	}
	return all
}

func (m *machine) get(r register) value {
	if r == nowhere {
		return exactly(0)
	}
	m.state.registers[r].isUnread = false
	return m.state.registers[r]
}

func (m *machine) set(r register, v value) {
	v.isUnread = true
	m.state.registers[r] = v
}

// setPart writes some lanes or bits. llc also does that to a register that holds nothing, or a secret that is dead.
func (m *machine) setPart(r register, v value) {
	if old := m.state.registers[r]; old.isUnread {
		v = mix(v, old)
	}
	m.set(r, mix(v))
}

// read is the value of an immediate or a register, or else what its registers make.
func (m *machine) read(operand string) value {
	if n, ok := number(operand); ok {
		return exactly(n)
	} else if r, ok := m.dialect.registers[operand]; ok {
		return m.get(r)
	}
	all := public
	for _, r := range m.named(operand) {
		all = mix(all, m.get(r))
	}
	return all
}

func (m *machine) readAll(operands []string) (all value) {
	for _, operand := range operands {
		all = mix(all, m.read(operand))
	}
	return all
}

func (m *machine) write(operand string, v value) {
	for _, r := range m.named(operand) {
		m.set(r, v)
	}
	if part, ok := m.parts[operand]; ok {
		m.set(part, mix(v))
	}
}

// needPublic notes a leak if v is secret.
func (m *machine) needPublic(v value, what string) {
	if in := &m.code[m.at]; v.isSecret && m.leak == nil {
		m.leak = &Leak{m.symbol, in.text, what, in.file, in.line}
	}
}

func (m *machine) divide(operands value) { m.needPublic(operands, "how long this division takes") }

// load gives a public value from all but the frame: a marker follows if it is not.
func (m *machine) load(address value) value {
	m.needPublic(address, "this address")
	bit, ok := m.slots[int64(address.n)]
	return value{isSecret: address.kind == inFrame && ok && m.frame.Bit(bit) != 0}
}

func (m *machine) store(address value, size int64, v value) {
	if m.needPublic(address, "this address"); address.kind != inFrame {
		return
	}
	for at := int64(address.n); at < int64(address.n)+size; at++ {
		if bit, ok := m.slots[at]; v.isSecret && !ok {
			m.slots[at] = len(m.slots)
			m.frame.SetBit(&m.frame, m.slots[at], 1)
		} else if ok {
			m.frame.SetBit(&m.frame, bit, map[bool]uint{true: 1}[v.isSecret])
		}
	}
}

func (m *machine) flowTo(at int) {
	switch {
	case at >= len(m.code):
	case m.entering[at] == nil:
		m.entering[at], m.isDue[at] = m.clone(), true
	case m.entering[at].join(m.state):
		m.isDue[at] = true
	}
}

// find gives the instruction at a label that the one at from names. It fails for a symbol outside the function.
func (m *machine) find(label string, from int) (at int, ok bool) {
	places := m.labels[label]
	if n := len(label) - 1; places == nil && n > 0 && m.labels[label[:n]] != nil { // as in 1f
		places = m.labels[label[:n]]
		i, _ := slices.BinarySearch(places, from+1)
		if places = places[max(i-1, 0):]; label[n] == 'f' && i > 0 {
			places = places[1:]
		}
	}
	if len(places) == 0 {
		return 0, false
	}
	return places[0], true
}

func (m *machine) end() { m.hasEnded = true }

// jump also serves a tail call.
func (m *machine) jump(label string) {
	if at, ok := m.find(label, m.at); ok {
		m.flowTo(at)
	} else {
		m.call(label)
	}
	m.end()
}

// jumpThrough follows a jump table, or leaves the function.
func (m *machine) jumpThrough(target value) {
	m.needPublic(target, "where this jump goes")
	const farthest = 16
	for at := m.at; at >= max(m.at-farthest, 0) && !m.hasEnded; at-- {
		if table := tableName.FindString(m.code[at].text); table != "" {
			for _, label := range m.file.tables[table] {
				m.jump(label)
			}
		}
	}
	m.end()
}

var tableName = regexp.MustCompile(`\.LJTI\d+_\d+`)

// branch may depend on a secret if one way only traps: a run that goes on has always taken the other. The registers that it
// tested then hold what the other way needs, and llc may use that as a constant.
func (m *machine) branch(label string, condition value, tested ...register) {
	at, isLocal := m.find(label, m.at)
	if condition.isSecret && (isTrap(label) || isLocal && m.onlyTraps(at) || m.onlyTraps(m.at+1)) {
		for _, r := range tested {
			m.set(r, public)
		}
	} else {
		m.needPublic(condition, "this branch")
	}
	if isLocal {
		m.flowTo(at)
	}
}

func isTrap(symbol string) bool { return strings.HasPrefix(symbol, nexe.TrapSymbol) }

var (
	plainJumps = set("jmp j jump b")
	calls      = set("call callq calll tail bl")
	// Whatever names a label of a block is taken to branch.
	blockName = regexp.MustCompile(`\.LBB|\bret|\bpc\b`)
)

func (m *machine) onlyTraps(at int) bool {
	const longest = 24
	for range longest {
		if at >= len(m.code) {
			break
		}
		switch in := &m.code[at]; {
		case calls[in.op]:
			return isTrap(in.operands[0])
		case plainJumps[in.op]:
			next, ok := m.find(in.operands[0], at)
			if at = next; !ok {
				return isTrap(in.operands[0])
			}
		case blockName.MatchString(in.text):
			return false
		default:
			at++
		}
	}
	return false
}

// helperName matches the routines that llc calls to divide or shift, which branch on the operands or the count.
var helperName = regexp.MustCompile(`^__(?:u?(div|mod)([sd])i3|(ashl|ashr|lshr)di3|aeabi_u?([il])div(?:mod)?|aeabi_(llsl|llsr|lasr))\b`)

func (m *machine) call(symbol string) {
	argument := func(i int64) value {
		if m.arguments != nil {
			return m.get(m.arguments[i])
		}
		return m.load(m.get(m.sp).plus(exactly(i * m.wordSize)))
	}
	result := public
	switch match := helperName.FindStringSubmatch(symbol); {
	case isTrap(symbol):
		m.end()
	case match == nil:
	case match[3] != "" || match[5] != "":
		m.needPublic(argument(2), "how long this shift takes")
		result = mix(argument(0), argument(1))
	case m.wordSize == 4 && (match[2] == "d" || match[4] == "l"):
		m.divide(mix(argument(0), argument(1), argument(2), argument(3)))
	default:
		m.divide(mix(argument(0), argument(1)))
	}
	for i, r := range m.results {
		m.set(r, value{isSecret: result.isSecret && i < 2})
	}
	m.set(flags, public)
}

// names numbers registers from first on. Each group has the names of one, joined by slashes.
func (d *dialect) names(first register, groups ...string) (next register) {
	for i, group := range groups {
		for name := range strings.SplitSeq(group, "/") {
			d.registers[name] = first + register(i)
		}
	}
	return first + register(len(groups))
}

func (d *dialect) list(names string) (all []register) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, d.registers[name])
	}
	return all
}

// numbered makes groups from a pattern, in which # stands for each number from first to last.
func numbered(pattern string, first, last int64) (groups []string) {
	for n := first; n <= last; n++ {
		groups = append(groups, strings.ReplaceAll(pattern, "#", big.NewInt(n).String()))
	}
	return groups
}
