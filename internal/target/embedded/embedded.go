// Package embedded holds the runtimes, built for each ISA, so that neither a host nor `pnacl run` needs a compiler.
// The files come from toolchain/runtime, by `make generate`. A test checks that they are current.
package embedded

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Map puts this ISA's runtime in memory for good. It has yet to relocate itself.
func Map() (entry uintptr, err error) {
	file, err := nexe.OpenELF([]byte(Executable))
	if err != nil {
		return 0, err
	}
	segments, err := file.Segments()
	if err != nil {
		return 0, err
	}
	last := segments[len(segments)-1]
	memory, err := unix.Mmap(-1, 0, int(last.Address+last.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return 0, err
	}
	for _, s := range segments {
		if copy(memory[s.Address:], s.Data); s.Executable {
			start := s.Address &^ uint64(os.Getpagesize()-1)
			err = errors.Join(err, unix.Mprotect(memory[start:s.Address+s.Size], unix.PROT_READ|unix.PROT_EXEC))
		}
	}
	return uintptr(unsafe.Pointer(&memory[file.Entry()])), err
}
