package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/rules-pnacl/pnacl/internal/annotation/gdbremote"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Debug runs the program under qemu-user, with a debugger that drives it to its end.
func (p *Program) Debug(ctx context.Context, run Invocation, debug func(*gdbremote.Client)) (status int, err error) {
	return p.withStub(ctx, run, func(conn net.Conn) error {
		client := gdbremote.New(conn, p.Target)
		// The connection just ends when the program is killed, or another thread exits.
		if debug(client); errors.Is(client.Err(), gdbremote.ErrGone) {
			return nil
		}
		return client.Err()
	})
}

func (p *Program) noDebugger() error {
	return diag.Errorf(diag.Pos{}, "the simulator of %s has no debugger interface", p.Target.Label()).Note("use another ISA, such as riscv64")
}

// withStub starts the program under qemu-user, stopped, and hands use the connection to qemu's gdb stub.
func (p *Program) withStub(ctx context.Context, run Invocation, use func(net.Conn) error) (status int, err error) {
	if p.Target.Simulated {
		return 0, p.noDebugger()
	}
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd, err := p.emulator(ctx, run, "-g", socketIn(4))
	if err != nil {
		return 0, err
	}
	defer func() { _ = cmd.ExtraFiles[0].Close() }()
	temp, _ := run.Grants.tempDir() // either way, the one connection is made before the program starts
	path, err := os.MkdirTemp(temp, "pnacl-debug-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(path) }()
	dir, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = dir.Close() }()
	cmd.ExtraFiles = append(cmd.ExtraFiles, dir)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	conn, err := net.Dial("unix", socketIn(dir.Fd()))
	for ; err != nil; conn, err = net.Dial("unix", socketIn(dir.Fd())) {
		select {
		case err := <-ended:
			return 0, fmt.Errorf("%s ended before the program started: %w", p.Target.Qemu, err)
		case <-time.After(2 * time.Millisecond):
		}
	}
	defer func() { _ = conn.Close() }()
	if err := use(conn); err != nil {
		kill()
		<-ended
		return 0, err
	}
	return exitStatus(ctx, <-ended)
}

// socketIn goes through an open folder, because the path of a socket has at most 107 bytes.
func socketIn(dir uintptr) string { return fmt.Sprintf("/proc/self/fd/%d/gdb", dir) }
