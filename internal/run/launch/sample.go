package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Sample runs the program to its end with this process's streams and signals, while read takes its runtime's samples.
func (p *Program) Sample(args []string, grants Grants, read func(io.Reader) error) (status int, err error) {
	if p.Target.Simulated {
		return 0, diag.Errorf(diag.Pos{}, "the simulator of %s has no timers to profile with", p.Target.Label()).Note("use --trace, or another ISA")
	}
	env, err := p.Environment(grants)
	if err != nil {
		return 0, err
	}
	path, closeCopy, err := p.executable()
	if err != nil {
		return 0, err
	}
	nexe, err := os.Open(path)
	if closeCopy(); err != nil {
		return 0, err
	}
	defer func() { _ = nexe.Close() }()
	samples, sink, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer func() { _ = samples.Close() }()

	runtime.LockOSThread() // the program is killed if the thread that started it ends
	defer runtime.UnlockOSThread()
	var cmd *exec.Cmd
	start := func(path string, words ...string) error {
		cmd = &exec.Cmd{
			Path: path, Args: slices.Concat(words, args), Env: append(env, "PNACL_SAMPLE_PIPE=4"), Dir: p.startFolder(grants),
			Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{nexe, sink},
			SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
		}
		return cmd.Start()
	}
	signals := takeSignals()
	if err = syscall.ENOEXEC; p.Target.RunsHere() {
		err = start("/proc/self/fd/3", p.Name)
	}
	if errors.Is(err, syscall.ENOEXEC) { // an x86-64 kernel may be built without x86-32
		var qemu string
		if qemu, err = p.Qemu(); err == nil {
			err = start(qemu, qemu, "--", "/proc/self/fd/3")
		}
	}
	if err = errors.Join(err, sink.Close()); err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	go passOn(signals, cmd.Process)
	readErr := errors.Join(read(samples), samples.Close())
	status, err = exitStatus(context.Background(), cmd.Wait())
	return status, errors.Join(err, readErr)
}

// takeSignals keeps this process alive, so that a program that is interrupted still leaves its profile.
func takeSignals() chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(s) { // as under nohup
			signal.Reset(s)
			signal.Notify(signals, s)
		}
	}
	return signals
}

func passOn(signals <-chan os.Signal, program *os.Process) {
	for s := range signals {
		if s != syscall.SIGINT && s != syscall.SIGQUIT || !inForeground() { // a terminal sends those to the program itself
			_ = program.Signal(s) // it may have ended
		}
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == syscall.Getpgrp()
}
