package mimicry

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// The opcodes that the walk tells apart, with the standard qualifier.
const (
	opLoad, opImmediate, opAuipc, opStore, opRegister, opLui = 0x03, 0x13, 0x17, 0x23, 0x33, 0x37
	opFence, opBranch, opJalr, opJal                         = 0x0f, 0x63, 0x67, 0x6f

	qualifierBits = 0b11
)

// code is the translated part of a nexe.
type code struct {
	start   uint32
	bytes   []byte
	callees map[uint32]bool // the instructions of called functions that have been visited
}

// Qualify gives the instructions of a linked nexe their qualifiers, in place. llc knows none, and its code must do in
// mimicry mode what it always does: count rounds, compute addresses, spill and call. So all that an activating branch can
// lead through becomes persistent, and the instructions of the regions become standard.
func Qualify(file []byte) error {
	f, err := nexe.Open(file)
	if err != nil {
		return err
	}
	start, _ := f.Code()
	sections, err := f.CodeSections()
	for _, s := range sections {
		if s.Address == start {
			return qualify(uint32(start), s.Data)
		}
	}
	return cmp.Or(err, errors.New("the file has no code"))
}

func qualify(start uint32, text []byte) error {
	c := &code{start, text[:len(text)&^3], map[uint32]bool{}}
	for pc := start; pc-start < uint32(len(c.bytes)); pc += 4 {
		if word := c.word(pc); word&0x7f == activatingBranch {
			if err := c.walk(pc, branchTarget(word, pc)); err != nil {
				return fmt.Errorf("the side that starts at %#x %w", pc, err)
			}
		}
	}
	for at := 0; at < len(c.bytes); at += 4 {
		if opcode := c.bytes[at] & 0x7f; opcode == standardImmediate || opcode == standardOp {
			c.bytes[at] |= standard
		}
	}
	return nil
}

func (c *code) word(pc uint32) uint32 { return binary.LittleEndian.Uint32(c.bytes[pc-c.start:]) }

func field(word uint32, high, low int) uint32 { return word >> low & (1<<(high-low+1) - 1) }

func sign(word uint32) uint32 { return uint32(int32(word) >> 31) }

func branchTarget(word, pc uint32) uint32 {
	return pc + (sign(word)<<12 | field(word, 7, 7)<<11 | field(word, 30, 25)<<5 | field(word, 11, 8)<<1)
}

// jumpTarget fails for a jump to an address that the code does not tell.
func (c *code) jumpTarget(word, pc uint32) (target uint32, ok bool) {
	if word&0x7f == opJal {
		return pc + (sign(word)<<20 | field(word, 19, 12)<<12 | field(word, 20, 20)<<11 | field(word, 30, 21)<<1), true
	} else if pc == c.start {
		return 0, false
	}
	high := c.word(pc - 4)
	return pc - 4 + high&^0xfff + uint32(int32(word)>>20), (high|standard)&0x7f == opAuipc && field(high, 11, 7) == field(word, 19, 15)
}

// walk visits all that can run from an activating branch to its exit. It fails if the mode could outlast the side.
func (c *code) walk(entry, exit uint32) error {
	type place struct {
		pc       uint32
		inCallee bool
	}
	const ret = 0x00008067
	own := map[uint32]bool{exit: true}
	for work := []place{{entry + 4, false}}; len(work) > 0; {
		at := work[len(work)-1]
		work = work[:len(work)-1]
		seen := own
		if at.inCallee {
			seen = c.callees
		}
		switch {
		case seen[at.pc]:
			continue
		case at.pc == entry:
			return errors.New("can start again before it has ended")
		case at.pc-c.start >= uint32(len(c.bytes)) || at.pc%4 != 0:
			return fmt.Errorf("leaves the code for %#x", at.pc)
		}
		seen[at.pc] = true
		word, next := c.word(at.pc), place{at.pc + 4, at.inCallee}
		switch opcode := word & 0x7f; opcode | standard {
		case opLoad, opImmediate, opAuipc, opStore, opRegister, opLui:
			if opcode&qualifierBits == standard {
				c.bytes[at.pc-c.start] &^= standard &^ persistent
			}
			work = append(work, next)
		case opFence:
			work = append(work, next)
		case opBranch:
			if work = append(work, next); opcode != activatingBranch {
				work = append(work, place{branchTarget(word, at.pc), at.inCallee})
			}
		case opJal, opJalr:
			switch target, ok := c.jumpTarget(word, at.pc); {
			case word == ret && at.inCallee:
			case !ok:
				return fmt.Errorf("returns, or jumps through a register, at %#x", at.pc)
			case field(word, 11, 7) == 0:
				work = append(work, place{target, at.inCallee})
			default:
				work = append(work, next, place{target, true})
			}
		default:
			if word != leaveMimicry {
				return fmt.Errorf("has the instruction %#08x at %#x", word, at.pc)
			}
		}
	}
	return nil
}
