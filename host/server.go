package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/memexec"
	"github.com/rules-pnacl/pnacl/internal/target/embedded"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// server is the backend of an instance in a process of its own.
type server struct {
	file, pipe     *os.File
	record, memory []byte // the mappings of file
	shared         *shared
	process        *os.Process
	served         [channelCount]bool // each entry belongs to whoever has claimed that channel
	ended          atomic.Bool
	reaped         chan struct{}
}

const sharedSize = (unsafe.Sizeof(shared{}) + pageSize - 1) &^ (pageSize - 1)

func createInServer(in *Instance, settings []byte) error {
	s := &server{reaped: make(chan struct{})}
	s.served[0] = true
	err := s.createFile(in.module.bytes, settings)
	if err == nil {
		err = s.start()
	}
	if err != nil {
		s.release()
		return fmt.Errorf("pnacl: cannot start the library's process: %w", err)
	}
	in.backend, in.shared, in.memory = s, s.shared, s.memory
	return nil
}

func (s *server) createFile(module, settings []byte) error {
	fd, err := unix.MemfdCreate("pnacl", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return err
	}
	s.file = os.NewFile(uintptr(fd), "pnacl")
	if _, err := s.file.WriteAt(append(module[:len(module):len(module)], settings...), int64(memorySize+sharedSize)); err != nil {
		return err
	}
	// A file that shrank would make the host's own accesses fault.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL); err != nil {
		return err
	}
	if s.record, err = s.mapFile(memorySize, int(sharedSize)); err != nil {
		return err
	}
	s.shared = (*shared)(unsafe.Pointer(&s.record[0]))
	s.shared.moduleSize, s.shared.settingsSize = uint32(len(module)), uint32(len(settings))
	if strconv.IntSize == 64 {
		s.memory, err = s.mapFile(0, memorySize)
	}
	return err
}

func (s *server) mapFile(offset int64, size int) ([]byte, error) {
	start, err := unix.MmapPtr(int(s.file.Fd()), offset, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(start), size), nil
}

var serverExecutable = sync.OnceValues(func() (*os.File, error) { return memexec.File("pnacl-server", []byte(embedded.Executable)) })

func (s *server) start() error {
	executable, err := serverExecutable()
	if err != nil {
		return err
	}
	commands, pipe, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = commands.Close() }()
	s.pipe = pipe
	// In a group of its own, the server does not get the terminal's signals, which are the host's to handle.
	attributes := &os.ProcAttr{Env: []string{}, Files: []*os.File{nil, nil, os.Stderr, s.file, commands, executable}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	const path = "/proc/self/fd/5"
	if s.process, err = os.StartProcess(path, []string{"pnacl-server"}, attributes); errors.Is(err, syscall.ENOEXEC) {
		s.process, err = startEmulated(path, attributes)
	}
	if err == nil {
		go s.reap()
	}
	return err
}

// startEmulated is for a host that itself runs under qemu, on a kernel that does not start qemu for it.
func startEmulated(path string, attributes *os.ProcAttr) (*os.Process, error) {
	target, err := isa.Lookup("host")
	if err != nil {
		return nil, err
	}
	qemu, err := exec.LookPath(target.Qemu)
	if err != nil {
		return nil, fmt.Errorf("the kernel cannot run a program for %s: %w", runtime.GOARCH, err)
	}
	return os.StartProcess(qemu, []string{qemu, path}, attributes)
}

// reap takes every turn back from a server that has ended.
func (s *server) reap() {
	state, _ := s.process.Wait()
	if s.shared.failure.Load() == 0 {
		copy(s.shared.cause[:], fmt.Sprint("the library's process ended: ", state, "\x00"))
		s.shared.failure.Store(failureRefused)
	}
	s.ended.Store(true)
	for i := range s.shared.channels {
		if turn := &s.shared.channels[i].turn; turn.CompareAndSwap(1, 2) {
			futex(turn, futexWake, 1, nil)
		}
	}
	s.shared.stopped.Store(1)
	futex(&s.shared.stopped, futexWake, 1, nil)
	close(s.reaped)
}

const futexWait, futexWake = 0, 1

func futex(word *atomic.Uint32, operation, value uintptr, timeout *unix.Timespec) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), operation, value, uintptr(unsafe.Pointer(timeout)), 0, 0)
}

// send needs no check: if the server has gone, reap says so.
func (s *server) send(message uint32) {
	_, _ = s.pipe.Write(binary.LittleEndian.AppendUint32(nil, message))
}

func (s *server) enter(number uint32) {
	if !s.served[number] {
		s.served[number] = true
		s.send(number)
	}
	c := &s.shared.channels[number]
	c.turn.Store(1)
	futex(&c.turn, futexWake, 1, nil)
	const spins = 10000 // a short call is over before a thread could sleep and wake
	for i := 0; c.turn.Load() == 1 && !s.ended.Load(); i++ {
		if i >= spins {
			futex(&c.turn, futexWait, 1, nil)
		}
	}
	if c.turn.Load() != 0 {
		c.event = eventFailed
	}
}

func (s *server) stop() {
	const patience = 10 * time.Second
	s.send(serverStop)
	defer time.AfterFunc(patience, func() { _ = s.process.Kill() }).Stop()
	for s.shared.stopped.Load() == 0 {
		futex(&s.shared.stopped, futexWait, 0, nil)
	}
}

func (s *server) window(address, size uint32) ([]byte, error) {
	skipped := address % uint32(os.Getpagesize())
	pages, err := s.mapFile(int64(address-skipped), int(skipped+size))
	if err != nil {
		return nil, fmt.Errorf("pnacl: cannot map %d bytes of the library's memory: %w", size, err)
	}
	return pages[skipped:], nil
}

func (s *server) unmap(window []byte) {
	start := unsafe.Pointer(&window[0])
	skipped := int(uintptr(start) % uintptr(os.Getpagesize()))
	_ = unix.MunmapPtr(unsafe.Add(start, -skipped), uintptr(skipped+len(window)))
}

func (s *server) destroy() {
	_ = s.process.Kill()
	<-s.reaped
	s.release()
}

func (s *server) release() {
	for _, mapping := range [][]byte{s.record, s.memory} {
		if mapping != nil {
			s.unmap(mapping)
		}
	}
	_, _ = s.file.Close(), s.pipe.Close()
}
