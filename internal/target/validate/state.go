package validate

import (
	"math"
	"math/bits"
)

// A Machine is the setting in which code is checked.
type Machine struct {
	*ISA
	Hosted                bool // the sandbox has a base, and the thread block ends the native stack
	ImageSize, FrameLimit int64

	arguments int64 // how far above its frame the function has reached
}

// Facts are what survives a label. They are so few that a function settles in a bounded number of rounds.
type Facts struct {
	sp       int64  // counted from the origin stack, like slot
	slot     int64  // where the return address is saved, or 0
	linked   bool   // whether the link register holds it
	confined uint32 // the registers within ISA.Confined
}

// Entry returns the facts at the start of a function.
func (m *Machine) Entry() Facts {
	if m.Link == Unknown {
		return Facts{sp: -m.WordSize, slot: -m.WordSize}
	}
	return Facts{linked: true}
}

// Meet returns what holds on both of two paths. It fails if their stack pointers differ.
func (f Facts) Meet(g Facts) (Facts, bool) {
	if f.slot != g.slot {
		f.slot = 0
	}
	f.linked, f.confined = f.linked && g.linked, f.confined&g.confined
	return f, f.sp == g.sp
}

// A State is what is known between two instructions.
type State struct {
	m      *Machine
	facts  Facts  // its linked and confined are for the registers that have not been written since the label
	known  uint64 // the registers whose values follow
	values [Unknown]value
}

// Reset starts at a label.
func (s *State) Reset(m *Machine, f Facts) { s.m, s.facts, s.known = m, f, 0 }

// Facts returns what would survive a label here.
func (s *State) Facts() Facts {
	f, m := s.facts, s.m
	f.linked = s.get(m.Link).is(returnAddress, 0)
	for rest := uint32(s.known); rest != 0 && m.Confined.High != 0; rest &= rest - 1 {
		if r := bits.TrailingZeros32(rest); s.values[r].isNumberIn(m.Confined.Low, m.Confined.High) {
			f.confined |= 1 << r
		}
	}
	return f
}

func (s *State) get(r Reg) value {
	switch m := s.m; {
	case s.known>>r&1 != 0:
		return s.values[r]
	case r == Zero:
		return exactly(number, 0)
	case r == Unknown:
		return value{}
	case r == m.SP:
		return exactly(stack, s.facts.sp)
	case s.facts.confined>>r&1 != 0:
		return between(m.Confined.Low, m.Confined.High)
	case r == m.Link && s.facts.linked:
		return exactly(returnAddress, 0)
	case r == ImageBase && m.WordSize == 4:
		return exactly(number, FixedAddress)
	case r == ImageBase:
		return exactly(image, 0)
	case m.Hosted && (r == SandboxBase || r == m.Base):
		return exactly(sandbox, 0)
	case r == SandboxBase:
		return exactly(number, 0)
	case r == ThreadPointer && !m.Hosted:
		return exactly(thread, 0)
	}
	return value{}
}

func (s *State) set(r Reg, v value) *Error {
	switch m := s.m; {
	case r >= Unknown:
	case r == m.SP:
		if !v.isExact(stack) || !v.within(-m.FrameLimit, 0) {
			return broken(StackPointer, "the stack pointer is not at a known place in a frame of the allowed size")
		}
		if s.facts.sp = v.low; s.facts.slot < v.low {
			s.facts.slot = 0
		}
	case m.Reserved>>r&1 != 0 || m.Hosted && m.ReservedIfHosted>>r&1 != 0:
		return broken(Reserved, "it writes a reserved register")
	default:
		s.values[r], s.known = v, s.known|1<<r
		s.facts.confined &^= 1 << r
	}
	return nil
}

// operand is X.
func (s *State) operand(op *Op) value {
	x := exactly(number, op.Imm).bounded()
	if op.B == Zero {
		return x
	}
	return sum(shiftLeft(s.get(op.B), op.Shift), x)
}

// place is the address that an access or a jump uses. On a 32-bit ISA the image's addresses are mere numbers until here.
func (s *State) place(op *Op) value {
	v := sum(s.get(op.A), s.operand(op))
	switch {
	case s.m.WordSize == 8:
		return v
	case v.origin == number && v.low >= FixedAddress:
		v.origin = image
	case v.origin == tableEntry:
		v.origin = tableJump
	default:
		return v
	}
	v.low, v.high = v.low-FixedAddress, v.high-FixedAddress
	return v
}

// Step checks and carries out an operation. Where a jump or a call goes is the caller's to check.
func (s *State) Step(op *Op) *Error {
	top := int64(math.MaxInt64) >> (64 - 8*s.m.WordSize)
	switch op.Kind {
	case Add:
		return s.set(op.Dst, sum(s.get(op.A), s.operand(op)))
	case And:
		return s.set(op.Dst, and(s.get(op.A), s.operand(op), top))
	case Or:
		a, x := s.get(op.A), s.operand(op)
		if s.m.Hosted && a.is(stack, s.facts.sp) && x.is(number, HostedStackSize-1) {
			return s.set(op.Dst, exactly(thread, ThreadBlockSize-1))
		}
		return s.set(op.Dst, or(a, x, top))
	case ShiftRight:
		return s.set(op.Dst, shiftRight(s.get(op.A), op.Shift, top))
	case SignExtend:
		if a := s.get(op.A); a.isNumberIn(math.MinInt32, math.MaxInt32) {
			return s.set(op.Dst, a)
		}
		return s.set(op.Dst, between(math.MinInt32, math.MaxInt32))
	case Load, LoadSigned, Store:
		return s.access(op)
	case Call: // nothing is believed of what a callee leaves in registers
		s.known, s.facts.linked, s.facts.confined = 0, false, 0
	}
	return nil
}

// Skip ends an instruction whose operations from the state before may not have happened.
func (s *State) Skip(before *State, ops []Op) *Error {
	if s.facts.sp != before.facts.sp {
		return broken(StackPointer, "it moves the stack pointer only on a condition")
	}
	if s.facts.slot != before.facts.slot {
		s.facts.slot = 0
	}
	for i := range ops {
		if op := &ops[i]; op.Kind < Store && op.Dst < T0 && op.Dst != s.m.SP {
			s.values[op.Dst], s.known = either(s.get(op.Dst), before.get(op.Dst)), s.known|1<<op.Dst
		}
	}
	return nil
}

// Number returns the range of a register that holds a mere number.
func (s *State) Number(r Reg) (Range, bool) {
	v := s.get(r)
	return Range{v.low, v.high}, v.origin == number
}

// InFrame returns an operation's A + X, if that is one known place on the native stack.
func (s *State) InFrame(op *Op) (offset int64, ok bool) {
	v := s.place(op)
	return v.low, v.isExact(stack)
}

// HasSavedLink reports whether the return address lies in the frame.
func (s *State) HasSavedLink() bool { return s.facts.slot != 0 }
