package rv32

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime/debug"

	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// The registers that Linux gives a meaning.
const (
	ra = 1
	sp = 2
	a0 = 10
	a7 = 17
)

// registers is all that a signal saves.
type registers struct {
	pc uint32
	x  [256]uint32 // so long that no index needs a check
	activation
	confined bool // the last instruction was an image's; see confine.go
}

// cpu executes one thread. Its code cannot change, so it is decoded once.
type cpu struct {
	registers
	memory   memory
	segments []segment
	tracing  bool
	events   []trace.Event
	jail     jail
}

// segment is a range of code.
type segment struct {
	start uint32
	code  []instruction
}

// index is out of range for a misaligned pc too.
func (s segment) index(pc uint32) uint { return uint(bits.RotateLeft32(pc-s.start, -2)) }

// stop is why the cpu gave control back. Except after a slice, pc is at the instruction that caused it.
type stop uint8

const (
	sliceEnded stop = iota
	systemCall
	breakpoint
	illegalInstruction
	badAddress
)

// run executes at most steps instructions. The host's own protection of pages finds bad accesses.
func (c *cpu) run(steps int) (why stop, address uint32) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			why, address = badAddress, c.memory.faultAddress(cause)
		}
	}()
	return c.execute(steps), c.pc
}

func (c *cpu) execute(steps int) stop {
	pc, x, le := c.pc, &c.x, binary.LittleEndian
	var here segment
	for ; steps > 0; steps-- {
		c.pc = pc
		if here.index(pc) >= uint(len(here.code)) {
			if here = c.segmentAt(pc); here.code == nil || !c.mayReach(pc) {
				return badAddress
			}
		}
		in, mode := &here.code[here.index(pc)], uint8(standardMode)
		c.record(trace.Instruction, pc)
		if c.counter != 0 {
			mode = c.reach(pc)
		}
		a, b := x[in.rs1], x[in.rs2]+in.imm
		var result uint32
		switch in.op {
		case constant:
			result = in.imm
		case jal, jalr:
			if x[in.rd[mode&1]] = pc + 4; in.activating {
				c.begin(pc, pc+4)
			}
			pc = (a + b) &^ 1
			continue
		case beq:
			pc = c.branch(in, pc, a == x[in.rs2])
			continue
		case bne:
			pc = c.branch(in, pc, a != x[in.rs2])
			continue
		case blt:
			pc = c.branch(in, pc, int32(a) < int32(x[in.rs2]))
			continue
		case bge:
			pc = c.branch(in, pc, int32(a) >= int32(x[in.rs2]))
			continue
		case bltu:
			pc = c.branch(in, pc, a < x[in.rs2])
			continue
		case bgeu:
			pc = c.branch(in, pc, a >= x[in.rs2])
			continue
		case lb:
			result = uint32(int8(c.access(trace.Load, a+b)[0]))
		case lh:
			result = uint32(int16(le.Uint16(c.access(trace.Load, a+b))))
		case lw:
			result = le.Uint32(c.access(trace.Load, a+b))
		case lbu:
			result = uint32(c.access(trace.Load, a+b)[0])
		case lhu:
			result = uint32(le.Uint16(c.access(trace.Load, a+b)))
		case sb:
			c.access(trace.Store, a+in.imm)[0] = byte(x[in.rs2])
		case sh:
			le.PutUint16(c.access(trace.Store, a+in.imm), uint16(x[in.rs2]))
		case sw:
			le.PutUint32(c.access(trace.Store, a+in.imm), x[in.rs2])
		case add:
			result = a + b
		case sub:
			result = a - b
		case sll:
			result = a << (b % 32)
		case slt:
			result = bit(int32(a) < int32(b))
		case sltu:
			result = bit(a < b)
		case xor:
			result = a ^ b
		case srl:
			result = a >> (b % 32)
		case sra:
			result = uint32(int32(a) >> (b % 32))
		case or:
			result = a | b
		case and:
			result = a & b
		case mul:
			result = a * b
		case mulh:
			result = uint32(int64(int32(a)) * int64(int32(b)) >> 32)
		case mulhsu:
			result = uint32(int64(int32(a)) * int64(b) >> 32)
		case mulhu:
			result, _ = bits.Mul32(a, b)
		case div, divu, rem, remu:
			result = divide(in.op, a, b)
		case fence:
		case csrrw, csrrs, csrrc:
			register := c.csr(in.csr)
			if register == nil {
				return illegalInstruction
			}
			result = *register
			*register = [...]uint32{a + b, result | (a + b), result &^ (a + b)}[in.op-csrrw]
		case ecall:
			return systemCall
		case ebreak:
			return breakpoint
		default:
			return illegalInstruction
		}
		x[in.rd[mode&1]] = result
		pc += 4
	}
	c.pc = pc
	return sliceEnded
}

func (c *cpu) segmentAt(pc uint32) segment {
	for _, s := range c.segments {
		if s.index(pc) < uint(len(s.code)) {
			return s
		}
	}
	return segment{}
}

// branch returns the next pc. An activating branch always falls through, and mimics what it would have skipped.
func (c *cpu) branch(in *instruction, pc uint32, taken bool) uint32 {
	if taken && !in.activating {
		return in.imm
	} else if taken {
		c.begin(pc, in.imm)
	}
	return pc + 4
}

func (c *cpu) access(kind trace.Kind, address uint32) []byte {
	c.record(kind, address)
	if address > sandboxEnd && c.confined && !c.mayAccess(kind, address) {
		return c.memory[len(c.memory)/2:] // which faults
	}
	return c.memory[address:]
}

func (c *cpu) record(kind trace.Kind, address uint32) {
	if c.tracing {
		c.events = append(c.events, kind.At(uint64(address)))
	}
}

func divide(o op, a, b uint32) uint32 {
	switch {
	case b == 0 && (o == div || o == divu):
		return math.MaxUint32
	case b == 0:
		return a
	case o == div:
		return uint32(int32(a) / int32(b))
	case o == divu:
		return a / b
	case o == rem:
		return uint32(int32(a) % int32(b))
	}
	return a % b
}

func bit(holds bool) uint32 {
	if holds {
		return 1
	}
	return 0
}
