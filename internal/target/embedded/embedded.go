// Package embedded holds the embedded runtime, built for each ISA, so that a host needs no compiler.
// The files come from toolchain/runtime, by `make generate`. A test checks that they are current.
package embedded

import (
	"debug/elf"
	"errors"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Map puts this ISA's runtime in memory for good. It has yet to relocate itself.
func Map() (entry uintptr, err error) {
	file, err := elf.NewFile(strings.NewReader(Executable))
	if err != nil {
		return 0, err
	}
	var size uint64
	for _, p := range file.Progs {
		size = max(size, p.Vaddr+p.Memsz)
	}
	memory, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return 0, err
	}
	for _, p := range file.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		copy(memory[p.Vaddr:], Executable[p.Off:][:p.Filesz])
		if p.Flags&elf.PF_X != 0 {
			start := p.Vaddr &^ uint64(os.Getpagesize()-1)
			err = errors.Join(err, unix.Mprotect(memory[start:p.Vaddr+p.Memsz], unix.PROT_READ|unix.PROT_EXEC))
		}
	}
	return uintptr(unsafe.Pointer(&memory[file.Entry])), err
}
