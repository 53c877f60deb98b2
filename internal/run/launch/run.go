package launch

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
)

// Run runs the program to its end in a process of its own, or on the simulator.
func (p *Program) Run(ctx context.Context, run Invocation) (status int, err error) {
	if p.Target.Simulated {
		return p.Follow(ctx, run, "", nil)
	} else if p.Target.IsWasm() {
		return p.runInChild(ctx, run)
	}
	if p.Target.RunsHere() {
		if status, err := p.runHere(ctx, run); !errors.Is(err, syscall.ENOEXEC) { // an x86-64 kernel may be built without x86-32
			return status, err
		}
	}
	cmd, err := p.emulator(ctx, run)
	if err != nil {
		return 0, err
	}
	defer func() { _ = cmd.ExtraFiles[0].Close() }()
	return exitStatus(ctx, cmd.Run())
}

func (p *Program) runHere(ctx context.Context, run Invocation) (status int, err error) {
	env, err := p.Environment(run.Grants)
	if err != nil {
		return 0, err
	}
	path, closeCopy, err := p.executable()
	if err != nil {
		return 0, err
	}
	defer closeCopy()
	cmd := exec.CommandContext(ctx, path, run.Args...)
	cmd.Args[0], cmd.Env, cmd.Dir = p.Name, append([]string{}, env...), p.startFolder(run.Grants)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = run.Streams[0], run.Streams[1], run.Streams[2]
	return exitStatus(ctx, cmd.Run())
}
