package validate

import (
	"math/rand/v2"
	"testing"
)

// A sample is one run of a machine: the addresses of its origins, and the numbers in its registers.
type sample struct {
	mask      uint64
	origins   [tableJump + 1]uint64
	registers [8]uint64
}

// covers reports whether v allows a register to hold n.
func (s *sample) covers(v value, n uint64) bool {
	distance := (n - s.origins[v.origin] - uint64(v.low)) & s.mask
	return v.origin == anything || v.low <= v.high && distance <= uint64(v.high-v.low) && distance&(1<<v.step-1) == 0
}

// edgy returns a number that is often beside a power of two, or a mask.
func edgy(r *rand.Rand) int64 {
	n := int64(1)<<r.IntN(64>>r.IntN(3)) + r.Int64N(3) - 1
	switch r.IntN(6) {
	case 0:
		return -n
	case 1:
		return n << r.IntN(8)
	case 2:
		return int64(r.Uint64()) >> r.IntN(64)
	}
	return n
}

// pick gives a register a random value, and one of the numbers that it allows.
func (s *sample) pick(r *rand.Rand, reg Reg) value {
	a, b := edgy(r), edgy(r)
	v := []value{{}, exactly(number, a).bounded(), between(min(a, b), max(a, b)), exactly(stack, a).bounded(), exactly(sandbox, 0)}[r.IntN(5)]
	n := edgy(r)
	if v.origin != anything {
		n = []int64{v.low, v.high, v.low + r.Int64N(v.high-v.low+1)}[r.IntN(3)]
	}
	s.registers[reg] = (s.origins[v.origin] + uint64(n)) & s.mask
	return v
}

func TestValuesCoverWhatRegistersHold(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 0))
	for _, wordSize := range []int64{4, 8} {
		m := &Machine{ISA: &ISA{WordSize: wordSize, SP: 31, Link: Unknown, Base: Unknown}}
		s := sample{mask: ^uint64(0) >> (64 - 8*wordSize)}
		s.origins[stack], s.origins[sandbox] = r.Uint64(), r.Uint64()
		var state State
		state.Reset(m, Facts{})
		anyRegister := func() Reg { return Reg(r.IntN(len(s.registers))) }
		const rounds = 500_000
		known := 0
		for range rounds {
			fresh := anyRegister()
			state.values[fresh], state.known = s.pick(r, fresh), state.known|1<<fresh
			op := Op{Kind: Kind(r.IntN(int(SignExtend) + 1)), Dst: anyRegister(), A: anyRegister(), B: Zero, Imm: edgy(r)}
			if wordSize == 4 {
				op.Imm = int64(int32(op.Imm))
			}
			a, x := s.registers[op.A], uint64(op.Imm)
			if op.Shift = uint8(r.Int64N(8*wordSize) >> r.IntN(7)); r.IntN(2) == 0 {
				op.B, op.Imm = anyRegister(), op.Imm*r.Int64N(2)
				x = s.registers[op.B]<<op.Shift + uint64(op.Imm)
			}
			result := [...]uint64{Add: a + x, And: a & x, Or: a | x, ShiftRight: a >> op.Shift, SignExtend: uint64(int32(a))}[op.Kind] & s.mask

			before := state
			err := state.Step(&op)
			if r.IntN(4) == 0 && err == nil {
				if err = state.Skip(&before, []Op{op}); r.IntN(2) == 0 {
					result = s.registers[op.Dst]
				}
			}
			got := state.get(op.Dst)
			if err != nil || !s.covers(got, result) {
				t.Fatalf("%d bytes: %+v of %+v and %+v gives %+v, without %#x (%v)", wordSize, op, before.get(op.A), before.get(op.B), got, result, err)
			}
			if s.registers[op.Dst] = result; got.origin != anything {
				known++
			}
		}
		if known < rounds/4 {
			t.Errorf("%d bytes: something is known of only %d results in %d", wordSize, known, rounds)
		}
	}
}
