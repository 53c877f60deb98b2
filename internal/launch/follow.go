package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/trace"
)

// Followed is one run whose trace is observed.
type Followed struct {
	Args    []string
	Grants  Grants
	Streams [3]*os.File
	Plugin  trace.Plugin // for Qemu; the simulator needs none
	Observe trace.Observer
}

// Follow runs the program to its end, on the simulator or under qemu-user even if this machine could run it.
// A signal gives the status that a shell would.
func (p *Program) Follow(ctx context.Context, run Followed) (status int, err error) {
	env, err := p.Environment(run.Grants)
	if err != nil {
		return 0, err
	}
	if p.Target.Simulated {
		exit, err := p.process(run.Args, env, run.Streams, run.Observe).Run(ctx)
		if exit.Signal != 0 {
			return 128 + int(exit.Signal), err
		}
		return exit.Status, err
	}
	qemu, err := p.Qemu()
	if err != nil {
		return 0, err
	}
	path, err := p.executable()
	if err != nil {
		return 0, err
	}
	nexe, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = nexe.Close() }()
	cmd := exec.CommandContext(ctx, qemu, slices.Concat([]string{"--", "/proc/self/fd/3"}, run.Args)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = env, run.Streams[0], run.Streams[1], run.Streams[2], []*os.File{nexe}
	err = run.Plugin.Follow(cmd, run.Observe)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
		if wait := exit.Sys().(syscall.WaitStatus); wait.Signaled() {
			return 128 + int(wait.Signal()), nil
		}
		return exit.ExitCode(), nil
	}
	return 0, err
}
