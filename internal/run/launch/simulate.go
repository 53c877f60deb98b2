package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

func (p *Program) process(args, env []string, streams [3]*os.File, observe trace.Observer) (*rv32.Process, error) {
	start, err := p.validated()
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	return &rv32.Process{
		Executable: start.executable, Image: start.header, Path: p.Path, Args: slices.Concat([]string{p.Name}, args), Env: env,
		Streams: streams, Observe: observe,
	}, nil
}

// simulate is Exec on the simulator.
func (p *Program) simulate(args, env []string) error {
	var observe trace.Observer
	if p.TracePath != "" {
		file, err := os.Create(p.TracePath)
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", p.TracePath, errors.Unwrap(err))
		}
		observe = trace.Printer(file)
	}
	process, err := p.process(args, env, [3]*os.File{os.Stdin, os.Stdout, os.Stderr}, observe)
	if err != nil {
		return err
	}
	if process.Path == "" { // the runtime reads the lines of a backtrace from its own file
		var closeCopy func()
		if process.Path, closeCopy, err = p.executable(); err != nil {
			return err
		}
		defer closeCopy()
	}
	signals := make(chan os.Signal, 16)
	for _, s := range []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTERM, syscall.SIGWINCH,
		syscall.SIGALRM, syscall.SIGABRT, syscall.SIGCONT, syscall.SIGXFSZ,
	} {
		if signal.Ignored(s) {
			process.Ignored = append(process.Ignored, s)
		}
		signal.Reset(s)
		signal.Notify(signals, s)
	}
	process.Signals = signals
	exit, err := process.Run(context.Background())
	if err == nil {
		exit.Imitate()
	}
	return fmt.Errorf("cannot simulate %s: %w", p.Name, err)
}
