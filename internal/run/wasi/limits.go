package wasi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
	"unsafe"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const (
	pageSize = 64 << 10
	maxPages = 1 << 16

	// translatedSize is above the memory of any module of the translator's.
	translatedSize = abi.MemorySize + 256<<20
)

// Go cannot preempt the engine's code. So each running thread needs a processor of Go's, with one to spare for the time limit;
// and a collection stops all threads until the last has called the host, so those must be rare.
func prepareScheduler() {
	const garbage = 512 << 20
	var memory runtime.MemStats
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 3))
	debug.SetGCPercent(-1)
	runtime.ReadMemStats(&memory)
	debug.SetMemoryLimit(int64(memory.Sys) + garbage)
}

// makeRoomForThreads must be called while only one thread runs.
func makeRoomForThreads() { runtime.GOMAXPROCS(1024 + 3) }

// limitTime also has the kernel end the process a little later, in case a collection has stopped the timer.
func (p *process) limitTime(limit time.Duration) error {
	if limit == 0 {
		return nil
	}
	time.AfterFunc(limit, func() { p.end(Exit{Status: statusTimeLimit}, "pnacl: the program ran past its time limit\n") })
	notice := struct {
		value  uintptr
		signal int32
		_      [15]int32
	}{signal: int32(unix.SIGKILL)}
	var timer int32
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(limit + 5*time.Second))}
	_, _, errno := unix.Syscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&notice)), uintptr(unsafe.Pointer(&timer)))
	if errno == 0 {
		_, _, errno = unix.Syscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	}
	if errno != 0 {
		return os.NewSyscallError("cannot start the timer for the time limit", errno)
	}
	return nil
}

// limitMemory reserves the module's memory, of which the kernel gives only the pages that are touched. A translated module has all its
// memory from the start, and its runtime counts the pages against the limit.
func (p *process) limitMemory(ctx context.Context, limit uint64) (context.Context, error) {
	memories := slices.AppendSeq(p.compiled.ImportedMemories(), maps.Values(p.compiled.ExportedMemories()))
	if len(memories) == 0 {
		return nil, errors.New("it is no WASI command, since it exports no memory")
	}
	pages, hasMax := memories[0].Max()
	if !hasMax {
		pages = maxPages
	}
	size := min(uint64(pages)*pageSize, uint64(^uint(0)>>1)&^(pageSize-1))
	if limit != 0 && p.compiled.ExportedFunctions()[configureExport] != nil {
		size = min(size, translatedSize)
	} else if limit != 0 {
		size = min(size, limit)
	}
	if needed := uint64(memories[0].Min()) * pageSize; needed > size {
		return nil, fmt.Errorf("the module starts with %d bytes of memory, which is more than the limit", needed)
	}
	reserved, err := unix.Mmap(-1, 0, int(max(size, 1)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve the module's memory: lift the limit on virtual memory (ulimit -v): %w", err)
	}
	// There is one memory, which threads share.
	allocate := func(_, _ uint64) experimental.LinearMemory { return reservation(reserved) }
	return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(allocate)), nil
}

type reservation []byte

func (r reservation) Reallocate(size uint64) []byte {
	if size > uint64(len(r)) {
		return nil
	}
	return r[:size]
}

func (reservation) Free() {}
