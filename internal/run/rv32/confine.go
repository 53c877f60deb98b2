package rv32

// This ISA has no validator, so the simulator confines an image's code as it runs. The code may use the sandbox, its native
// stack and its thread words, and read its image and the runtime's tables. It may leave only for a service, the trap or its
// caller. It cannot make a system call, or change the thread pointer.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/run/trace"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

const tp = 4

// span is the addresses from start up to end.
type span struct{ start, end uint32 }

func (s span) holds(address, size uint32) bool {
	return uint64(address-s.start)+uint64(size) <= uint64(s.end-s.start)
}

// jail is what an image's code may use. Its zero value confines nothing.
type jail struct {
	image, text span
	frameLimit  uint32

	// The rest is learnt when the runtime first enters the code, which it does once, since there is one thread.
	stack, words    span
	tables          []span
	services        []uint32
	trap            uint32
	caller, firstSP uint32
}

// confine takes the header of the image that has been loaded.
func (c *cpu) confine(header *validate.Header) {
	const start = validate.FixedAddress
	c.jail = jail{image: span{start, start + header.Size}, text: span{start + header.Text, start + header.Size&^3}, frameLimit: header.FrameLimit}
	c.segments = slices.DeleteFunc(c.segments, func(s segment) bool { return s.start >= start })
	c.decodeAll(c.jail.text.start, (c.jail.text.end-c.jail.text.start)/4)
	code := c.segments[len(c.segments)-1].code
	for i, in := range code {
		if in.op == ecall || !in.op.isBranch() && slices.Contains(in.rd[:], tp) {
			code[i] = instruction{op: illegal}
		}
	}
}

// mayReach is asked whenever control may have moved to another segment.
func (c *cpu) mayReach(pc uint32) bool {
	j := &c.jail
	inText := j.text.holds(pc, 4)
	if inText && j.services == nil {
		c.furnishJail()
	}
	if c.confined && !inText {
		returnsTo := func(address uint32) bool { return address == j.caller && c.x[sp] == j.firstSP }
		// The runtime's own frames must end in the guard, and none of its instructions may be mimicked.
		sound := c.counter == 0 && c.x[sp]%16 == 0 && j.stack.holds(c.x[sp], validate.EntryArguments)
		isService := slices.Contains(j.services, pc) && (j.text.holds(c.x[ra], 0) || returnsTo(c.x[ra]))
		if !sound || !isService && pc != j.trap && !returnsTo(pc) {
			return false
		}
	}
	c.confined = inText
	return true
}

func (c *cpu) furnishJail() {
	j, block := &c.jail, c.x[tp]
	pointer := func(p nexe.BlockPointer) uint32 { return c.memory.word(block+uint32(p.Offset(32)), 0) }
	services, pages := pointer(nexe.BlockServices), pointer(nexe.BlockPages)
	j.trap, j.caller, j.firstSP = pointer(nexe.BlockTrap), c.x[ra], c.x[sp]
	for slot := range uint32(validate.ServiceSlots) {
		j.services = append(j.services, c.memory.word(services, slot))
	}
	// It takes in the part of the guard that frames may reach, where an access faults as a stack overflow.
	j.stack = span{j.firstSP - nexe.MainStackSize - 2*j.frameLimit, j.firstSP + validate.EntryArguments}
	j.words = span{block - validate.TransferSize, block + validate.ThreadWordsSize}
	j.tables = []span{
		j.image, {block, block + uint32(nexe.BlockTrap.Offset(32)) + 4},
		{services, services + 4*validate.ServiceSlots}, {pages, pages + validate.PageTableSize},
	}
}

var accessSizes = [...]uint32{lb: 1, lbu: 1, sb: 1, lh: 2, lhu: 2, sh: 2, lw: 4, sw: 4}

// mayAccess is for an address above the sandbox.
func (c *cpu) mayAccess(kind trace.Kind, address uint32) bool {
	j := &c.jail
	if j.stack.holds(address, 4) || j.words.holds(address, 4) {
		return true
	}
	text := c.segmentAt(c.pc)
	size := accessSizes[text.code[text.index(c.pc)].op]
	return j.stack.holds(address, size) || j.words.holds(address, size) ||
		kind == trace.Load && slices.ContainsFunc(j.tables, func(s span) bool { return s.holds(address, size) })
}

// sandboxEnd leaves room in the guard for the rest of an access.
const sandboxEnd = validate.MemorySize + isa.Guard - 4
