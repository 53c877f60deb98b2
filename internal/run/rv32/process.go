// Package rv32 simulates RV32IM with Architectural Mimicry, and as much of Linux as a nexe's runtime uses.
//
// Like qemu-user, it hands system calls to the host, and leaves it to the nexe's runtime to check those.
// It models what instructions do and which addresses they touch, and nothing of their timing.
package rv32

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/run/trace"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// Process describes a run. Several may go on at once.
type Process struct {
	Executable []byte
	Image      *validate.Header // of the image in it, whose code is to be confined; may be nil
	Path       string           // where the executable lies, if anywhere
	Args, Env  []string
	Dir        string           // the working directory, if not the caller's
	Streams    [3]*os.File      // a nil one is closed
	Signals    <-chan os.Signal // that are sent to the program; may be nil
	Ignored    []syscall.Signal // as under nohup
	Observe    trace.Observer   // may be nil
}

// Exit is how a program ended.
type Exit struct {
	Status int
	Signal syscall.Signal // that killed it, or 0
}

// machine is a running Process.
type machine struct {
	cpu
	signals
	files    files
	unmapped uint64 // the lowest address from which nothing has been mapped
	exit     *Exit
}

// Run runs the program to its end. Whatever goes wrong in the program is in Exit, and is no error.
func (p *Process) Run(ctx context.Context) (exit Exit, err error) {
	m := &machine{cpu: cpu{tracing: p.Observe != nil}}
	if m.memory, err = newMemory(); err != nil {
		return exit, err
	}
	defer func() { err = errors.Join(err, m.memory.release()) }()
	if m.unmapped, err = m.load(p.Executable); err != nil {
		return exit, err
	}
	if p.Image != nil {
		m.confine(p.Image)
	}
	if err := m.pushArguments(p.Path, p.Args, p.Env); err != nil {
		return exit, err
	}
	defer m.files.closeAll()
	if err := m.files.inherit(p.Streams[:]); err != nil {
		return exit, err
	}
	for _, signal := range p.Ignored {
		m.actions[signal].handler = ignoreAction
	}
	if p.Dir != "" {
		if m.files.cwd, err = os.Open(p.Dir); err != nil {
			return exit, err
		}
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer m.receive(ctx, p.Signals)()

	for m.exit == nil {
		if err := errors.Join(m.slice(p.Observe), context.Cause(ctx)); err != nil {
			return exit, err
		}
	}
	return *m.exit, nil
}

// slice runs until the cpu needs its operating system, or that should look for signals.
func (m *machine) slice(observe trace.Observer) error {
	why, address := m.run(1 << 13)
	if m.tracing {
		if err := observe(m.events); err != nil {
			return err
		}
		m.events = m.events[:0]
	}
	switch {
	case why == systemCall && m.counter != 0:
		return fmt.Errorf("the program made a system call at %#x in mimicry mode, which began at %#x", m.pc, m.entry)
	case why == systemCall:
		m.pc += 4
		m.x[a0] = m.systemCall(m.x[a7], [6]uint32(m.x[a0:]))
	case why == breakpoint:
		m.fault(unix.SIGTRAP, address)
	case why == illegalInstruction:
		m.fault(unix.SIGILL, address)
	case why == badAddress && m.pc == handlerReturn && len(m.interrupted) > 0:
		m.resume()
	case why == badAddress:
		m.fault(unix.SIGSEGV, address)
	}
	m.deliverPending()
	return nil
}
