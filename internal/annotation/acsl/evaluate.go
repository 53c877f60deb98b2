package acsl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// MaxSteps bounds the values that the quantifiers of one evaluation try.
const MaxSteps = 1 << 24

// Place is where a variable is: at the address Bits of the sandbox, or else in a register that held Bits.
type Place struct {
	InMemory bool
	Bits     uint64
}

// State is the program at one point.
type State struct {
	Variables map[string]Place // \result among them
	Read      func(address uint32, into []byte) error
	Count     int64
	Old       *State // where the function or statement was entered
}

// Violation says which clause was false, and why.
type Violation struct {
	Clause string
	Values []string // as in "a[i] = 3"
	Fault  error    // if the clause has no value, as after a read of a null pointer
}

// Evaluate tests checked clauses, and returns the first violation or nil. Those that start with
// "\result == CONSTANT &&" are cases: the result must choose at least one, and only the chosen ones must hold.
func Evaluate(clauses []*Clause, state *State) *Violation {
	var unchosen *Violation
	anyChosen := false
	for _, c := range clauses {
		selector := caseOf(c)
		isChosen := selector != nil && (&evaluator{state: state}).value(selector).isTrue()
		anyChosen = anyChosen || isChosen
		switch ev := (&evaluator{state: state}); {
		case ev.value(c.Test).isTrue() && ev.err == nil:
		case selector == nil || isChosen:
			return ev.violation(c)
		case unchosen == nil:
			unchosen = ev.violation(c)
		}
	}
	if anyChosen {
		return nil
	}
	return unchosen
}

func caseOf(c *Clause) *Expr {
	first := conjuncts(c.Test)[0]
	if first == c.Test || !slices.Equal(first.Ops, []string{"=="}) || first.Args[0].Op != OpResult {
		return nil
	}
	first.Args[1].Walk(func(e *Expr) bool {
		if e.Op == OpResult || e.Op == OpName && !e.isConstant {
			first = nil
		}
		return first != nil
	})
	return first
}

// Remember makes every read of memory that \old could later ask for, as far as the state at the entry can tell.
func Remember(c *Contract, entry *State) {
	ev := &evaluator{state: entry}
	var visit func(e *Expr) bool
	visit = func(e *Expr) bool {
		switch ev.err, ev.seen = nil, ev.seen[:0]; {
		case e.Op == OpOld:
			ev.value(e)
		case len(e.limits) > 0 && e.Find(OpOld) != nil:
			body := func() bool {
				e.Args[0].Walk(visit)
				ev.err = nil
				return true
			}
			ev.each(e, 0, body)
			// The range may be empty or unknown as yet, and then what lies around the first element must do.
			outer := ev.bound
			for _, name := range e.Ops {
				ev.bound = append(ev.bound, reading{&Expr{Name: name}, value{longType, 0}})
			}
			body()
			ev.bound = outer
		default:
			return true
		}
		return false
	}
	for _, clause := range c.Clauses {
		clause.Test.Walk(visit)
	}
}

// An evaluator keeps its first error, and from then on computes on zeros.
type evaluator struct {
	state *State
	bound []reading
	seen  []reading
	steps int
	quiet int // while positive, what is read is not worth showing
	err   error
}

type reading struct {
	of *Expr
	value
}

func (ev *evaluator) fail(t *Type, err error) value {
	if ev.err == nil {
		ev.err = err
	}
	return value{t, 0}
}

func (ev *evaluator) violation(c *Clause) *Violation {
	v := &Violation{Clause: c.Keyword + " " + c.Test.String(), Fault: ev.err}
	for _, r := range ev.seen {
		if text := r.of.String() + " = " + r.String(); !slices.Contains(v.Values, text) {
			v.Values = append(v.Values, text)
		}
	}
	return v
}

func (ev *evaluator) show(e *Expr, v value) value {
	if ev.quiet == 0 && ev.err == nil {
		ev.seen = append(ev.seen, reading{e, v})
	}
	return v
}

func (ev *evaluator) test(e *Expr, i int) bool { return ev.value(e.Args[i]).isTrue() }

func (ev *evaluator) value(e *Expr) value {
	switch e.Op {
	case OpLiteral, OpSizeOf:
		return value{e.Type, e.bits}
	case OpBound:
		for _, b := range slices.Backward(ev.bound) {
			if b.of.Name == e.Name {
				return ev.show(e, b.value)
			}
		}
	case OpCount:
		return ev.show(e, value{longType, uint64(ev.state.Count)})
	case OpName, OpResult, OpIndex, ".", "->":
		return ev.load(e)
	case OpOld:
		return ev.show(e, ev.old(e.Args[0]))
	case OpCast:
		return ev.value(e.Args[0]).convert(e.Type)
	case OpForAll, OpExists:
		return ev.quantify(e)
	case OpChain:
		return ev.chain(e)
	case "?":
		return ev.value(e.Args[2-truth(ev.test(e, 0)).bits]).convert(e.Type)
	case "&&":
		return truth(ev.test(e, 0) && ev.test(e, 1))
	case "||":
		return truth(ev.test(e, 0) || ev.test(e, 1))
	case "==>":
		return truth(!ev.test(e, 0) || ev.test(e, 1))
	case "<==>":
		return truth(ev.test(e, 0) == ev.test(e, 1))
	}
	if e.isUnary() {
		return ev.unary(e)
	}
	result, err := arithmetic(e.Op, e.Type, ev.value(e.Args[0]), ev.value(e.Args[1]))
	if err != nil {
		return ev.fail(e.Type, err)
	}
	return result
}

func (ev *evaluator) unary(e *Expr) value {
	switch e.Op {
	case "!":
		return truth(!ev.test(e, 0))
	case "*":
		return ev.load(e)
	case "&":
		return integer(e.Type, ev.address(e.Args[0]))
	}
	switch x := ev.value(e.Args[0]).convert(e.Type); {
	case e.Op == "+":
		return x
	case e.Op == "~":
		return integer(e.Type, ^x.bits)
	case e.Type.Kind == Float:
		return floating(e.Type, -x.float())
	default:
		return integer(e.Type, -x.bits)
	}
}

func (ev *evaluator) chain(e *Expr) value {
	left := ev.value(e.Args[0])
	for i, op := range e.Ops {
		right := ev.value(e.Args[i+1])
		if !compare(op, left, right) {
			return truth(false)
		}
		left = right
	}
	return truth(true)
}

func (ev *evaluator) old(e *Expr) value {
	now := ev.state
	if ev.quiet++; now.Old != nil {
		ev.state = now.Old
	}
	defer func() { ev.state, ev.quiet = now, ev.quiet-1 }()
	return ev.value(e)
}

// quantify leaves in seen the values of the case that decided, or else those that all cases share.
func (ev *evaluator) quantify(e *Expr) value {
	usual, before := e.Op == OpForAll, len(ev.seen)
	all := ev.each(e, 0, func() bool {
		ev.seen = ev.seen[:before]
		return ev.test(e, 0) == usual && ev.err == nil
	})
	if all {
		shared := slices.DeleteFunc(ev.seen[before:], func(r reading) bool { return r.of.usesAny(e.Ops) })
		ev.seen = ev.seen[:before+len(shared)]
	}
	return truth(all == usual)
}

// each calls body for every value of the quantifier's variables from the i-th on, until it returns false.
func (ev *evaluator) each(q *Expr, i int, body func() bool) bool {
	if i == len(q.Ops) {
		return body()
	}
	ev.quiet++
	l := q.limits[i]
	low, high := ev.limit(l.low, 1), ev.limit(l.high, -1)
	ev.quiet--
	ev.bound = append(ev.bound, reading{of: &Expr{Name: q.Ops[i]}})
	defer func() { ev.bound = ev.bound[:len(ev.bound)-1] }()
	for n := low; n <= high && ev.err == nil; n++ {
		if ev.steps++; ev.steps > MaxSteps {
			ev.fail(intType, fmt.Errorf("its quantifiers try more than %d values", MaxSteps))
			return false
		}
		if ev.bound[len(ev.bound)-1].value = (value{longType, uint64(n)}); !ev.each(q, i+1, body) {
			return false
		}
	}
	return true
}

func (ev *evaluator) limit(l limit, inward int64) int64 {
	const far = 1 << 62 // so that no step wraps around
	v := ev.value(l.value)
	if f := v.float(); f > far || f < -far {
		return int64(max(min(f, far), -far))
	} else if v.t.Kind == Float {
		return int64(f)
	}
	return int64(v.bits) + inward*l.step
}

func (ev *evaluator) place(e *Expr) Place {
	switch e.Op {
	case OpName, OpResult:
		place, known := ev.state.Variables[e.String()]
		if !known {
			ev.fail(e.Type, fmt.Errorf("%s has no location here", e))
		}
		return place
	case ".":
		return Place{true, ev.address(e.Args[0]) + e.member.Offset/8}
	}
	ev.quiet++ // the pointer's value would only distract
	address := ev.value(e.Args[0]).bits
	switch ev.quiet--; e.Op {
	case "->":
		address += e.member.Offset / 8
	case OpIndex:
		address += ev.value(e.Args[1]).bits * uint64(e.Type.Size)
	}
	return Place{true, address}
}

func (ev *evaluator) address(e *Expr) uint64 {
	place := ev.place(e)
	if !place.InMemory {
		ev.fail(e.Type, errors.New(e.String()+" is not in memory"))
	}
	return place.Bits
}

func (ev *evaluator) load(e *Expr) value {
	if e.Type.Kind == Array {
		return integer(e.Type.decayed(), ev.address(e))
	}
	place := ev.place(e)
	if !place.InMemory || ev.err != nil {
		return ev.show(e, stored(e.Type, place.Bits))
	}
	var data [16]byte
	shift, width := uint32(0), 8*e.Type.Size
	isBitField := e.member != nil && e.member.Bits > 0
	if isBitField {
		shift, width = uint32(e.member.Offset%8), e.member.Bits
	}
	if err := ev.state.Read(uint32(place.Bits), data[:(shift+width+7)/8]); err != nil {
		return ev.fail(e.Type, fmt.Errorf("%s is at %#x, %w", e, uint32(place.Bits), err))
	}
	bits := binary.LittleEndian.Uint64(data[:])>>shift | uint64(data[8])<<(64-shift)
	if isBitField {
		bits = extend(bits, width, e.member.Type.Kind == Signed)
	}
	return ev.show(e, stored(e.Type, bits))
}
