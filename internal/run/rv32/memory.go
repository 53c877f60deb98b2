package rv32

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// memory is the program's address space, as one range of the host's. Its second half is never accessible, so no
// address and length of 32 bits can reach past it.
type memory []byte

const (
	addressSpace = 1 << 32
	anonymous    = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	readWrite    = unix.PROT_READ | unix.PROT_WRITE
)

var pageSize = uint64(os.Getpagesize())

func pageDown(address uint64) uint64 { return address &^ (pageSize - 1) }
func pageUp(address uint64) uint64   { return pageDown(address + pageSize - 1) }

func newMemory() (memory, error) {
	size := uint64(2 * addressSpace)
	if size > math.MaxInt {
		return nil, errors.New("the simulator needs a 64-bit host")
	}
	m, err := unix.Mmap(-1, 0, int(size), unix.PROT_NONE, anonymous)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve the simulator's addresses: %w; lift the limit on virtual memory (ulimit -v)", err)
	}
	return m, nil
}

func (m memory) release() error { return unix.Munmap(m) }

// host is an address as the host's kernel takes it.
func (m memory) host(address uint32) uintptr {
	if address == 0 {
		return 0
	}
	return uintptr(unsafe.Pointer(&m[address]))
}

// replace maps a file, or zeros if fd is -1, over whatever is at an address.
func (m memory) replace(address, size uint64, protection, flags, fd int, offset int64) error {
	if address > addressSpace || size > addressSpace-address {
		return unix.ENOMEM
	}
	_, err := unix.MmapPtr(fd, offset, unsafe.Pointer(&m[address]), uintptr(size), protection&readWrite, flags|unix.MAP_FIXED)
	return err
}

// faultAddress takes what recover gave, and panics again unless that was an access to this memory.
func (m memory) faultAddress(cause any) uint32 {
	fault, ok := cause.(interface{ Addr() uintptr })
	if !ok || fault.Addr()-uintptr(unsafe.Pointer(&m[0])) >= uintptr(len(m)) {
		panic(cause)
	}
	return uint32(fault.Addr() - uintptr(unsafe.Pointer(&m[0])))
}

// word reads the nth word from an address.
func (m memory) word(address, n uint32) uint32 { return binary.LittleEndian.Uint32(m[address+4*n:]) }

func (m memory) setWords(address uint32, words ...uint32) {
	for i, w := range words {
		binary.LittleEndian.PutUint32(m[address+4*uint32(i):], w)
	}
}
