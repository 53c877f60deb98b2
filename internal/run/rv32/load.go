package rv32

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// The first stack. What a program maps anywhere lies between its image and this.
const (
	stackTop    = 0xf000_0000
	stackSize   = 8 << 20
	stackBottom = stackTop - stackSize
)

// load maps a static executable, and returns the first address above it.
func (c *cpu) load(executable []byte) (end uint64, err error) {
	file, err := nexe.OpenELF(executable)
	if err != nil {
		return 0, err
	}
	if file.Target == nil || !file.Target.Simulated || !file.IsExecutable() {
		return 0, errors.New("it is not an executable for RV32")
	}
	segments, err := file.Segments()
	if err != nil {
		return 0, err
	}
	for _, s := range segments {
		start, stop := s.Address, s.Address+s.Size
		if stop > stackBottom {
			return 0, fmt.Errorf("its segment at %#x is damaged", start)
		}
		if err := unix.Mprotect(c.memory[pageDown(start):pageUp(stop)], readWrite); err != nil {
			return 0, fmt.Errorf("cannot load its segment at %#x: %w", start, err)
		}
		copy(c.memory[start:], s.Data)
		if s.Executable {
			c.decodeAll(uint32(start), uint32(len(s.Data)/4))
		}
		if !s.Writable && pageUp(start) < stop { // the first page may hold another segment too
			if err := unix.Mprotect(c.memory[pageUp(start):stop], unix.PROT_READ); err != nil {
				return 0, err
			}
		}
		end = stop
	}
	c.pc, c.activation = uint32(file.Entry()), inactive
	return pageUp(end), nil
}

func (c *cpu) decodeAll(start, count uint32) {
	code := make([]instruction, count)
	for i := range count {
		code[i] = decode(c.memory.word(start, i), start+4*i)
	}
	c.segments = append(c.segments, segment{start, code})
}

// pushArguments makes the stack that Linux hands to a new process.
func (c *cpu) pushArguments(path string, args, env []string) error {
	const auxPageSize, auxUser, auxGroup, auxExecutable = 6, 12, 14, 31
	need := 0
	for _, text := range slices.Concat([]string{path}, args, env) {
		need += len(text) + 1 + 4
	}
	if need > stackSize/2 {
		return errors.New("its arguments and variables are too long")
	}
	bottom := uint32(stackBottom) // as a constant it would not compile on a 32-bit host
	if err := unix.Mprotect(c.memory[bottom:][:stackSize], readWrite); err != nil {
		return err
	}
	top := uint32(stackTop)
	push := func(texts ...string) (addresses []uint32) {
		for _, text := range texts {
			top -= uint32(len(text)) + 1
			copy(c.memory[top:], text)
			addresses = append(addresses, top)
		}
		return append(addresses, 0)
	}
	words := slices.Concat([]uint32{uint32(len(args))}, push(args...), push(env...), []uint32{
		auxPageSize, uint32(pageSize), auxUser, uint32(os.Geteuid()), auxGroup, uint32(os.Getegid()), auxExecutable, push(path)[0], 0, 0,
	})
	c.x[sp] = (top - 4*uint32(len(words))) &^ 15
	c.memory.setWords(c.x[sp], words...)
	return nil
}
