package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// Invocation is one run of a program, as a child of this process.
type Invocation struct {
	Args    []string
	Grants  Grants
	Streams [3]*os.File
}

// Follow runs the program to its end, on the simulator or under qemu-user even if this machine could run it.
// The simulator needs no plugin.
func (p *Program) Follow(ctx context.Context, run Invocation, plugin trace.Plugin, observe trace.Observer) (status int, err error) {
	if p.Target.Simulated {
		env, err := p.Environment(run.Grants)
		if err != nil {
			return 0, err
		}
		process, err := p.process(run.Args, env, run.Streams, observe)
		if err != nil {
			return 0, err
		}
		process.Dir = p.startFolder(run.Grants)
		exit, err := process.Run(ctx)
		if exit.Signal != 0 {
			return 128 + int(exit.Signal), err
		}
		return exit.Status, err
	}
	cmd, err := p.emulator(ctx, run)
	if err != nil {
		return 0, err
	}
	defer func() { _ = cmd.ExtraFiles[0].Close() }()
	return exitStatus(ctx, plugin.Follow(cmd, observe))
}

// emulator readies qemu-user. Its one extra file is the nexe, for the caller to close.
func (p *Program) emulator(ctx context.Context, run Invocation, flags ...string) (*exec.Cmd, error) {
	env, err := p.Environment(run.Grants)
	if err != nil {
		return nil, err
	}
	qemu, err := p.Qemu()
	if err != nil {
		return nil, err
	}
	path, closeCopy, err := p.executable()
	if err != nil {
		return nil, err
	}
	defer closeCopy()
	nexe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, qemu, slices.Concat(flags, []string{"--", "/proc/self/fd/3"}, run.Args)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = env, run.Streams[0], run.Streams[1], run.Streams[2], []*os.File{nexe}
	cmd.Dir = p.startFolder(run.Grants)
	return cmd, nil
}

// exitStatus reads the error of a command that has ended. A signal gives the status that a shell would.
func exitStatus(ctx context.Context, err error) (int, error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		if wait := exit.Sys().(syscall.WaitStatus); wait.Signaled() {
			return 128 + int(wait.Signal()), nil
		}
		return exit.ExitCode(), nil
	}
	return 0, err
}
