// Package cli holds what the driver's commands share: the session, response files, and outputs that appear whole or not at all.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// A Session holds what the commands share: the standard streams, the common
// flags, and the toolchain, which is found on first use.
type Session struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Jobs         int
	Verbose      bool
	DryRun       bool
	TimeReport   bool
	Sysroot      string
	NoShardCache bool
	phases       *timing.Report
	passes       passDebugging

	Toolchain func() (*toolchain.Toolchain, error)
	slots     func() *semaphore.Weighted // for the jobs of all translations
}

// NewSession uses the process's own streams.
func NewSession() *Session {
	s := &Session{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Jobs: runtime.GOMAXPROCS(0)}
	s.Toolchain = sync.OnceValues(s.findToolchain)
	s.slots = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(int64(s.Jobs)) })
	return s
}

// Start makes ctx carry what the session records of a command.
func (s *Session) Start(ctx context.Context) context.Context {
	ctx, s.phases = timing.Start(ctx)
	s.passes.Print = s.printIR
	return pass.With(ctx, &s.passes.Options)
}

// Finish prints the time report, if one was asked for.
func (s *Session) Finish() {
	if s.TimeReport {
		_ = s.phases.Write(s.Stderr)
	}
}

func (s *Session) findToolchain() (*toolchain.Toolchain, error) {
	options := toolchain.Options{Sysroot: s.Sysroot}
	if s.Verbose {
		options.Log = s.Stderr
	}
	return toolchain.Find(options)
}

// SysrootDir returns the folder of libc, and builds it on first use.
func (s *Session) SysrootDir(ctx context.Context) (string, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return "", err
	}
	return tc.Sysroot(ctx)
}

// LibCXXDir does the same for libc++.
func (s *Session) LibCXXDir(ctx context.Context) (string, error) {
	tc, err := s.Toolchain()
	if err != nil {
		return "", err
	}
	return tc.LibCXX(ctx)
}

// Quick reports whether PNACL_QUICK asks for links and translations that take
// the least time, whatever -O the compiler was given.
func Quick() bool {
	value := os.Getenv("PNACL_QUICK")
	return value != "" && value != "0"
}

// DefaultOptLevel is the level of a link or a translation that names none.
func DefaultOptLevel() int {
	if Quick() {
		return 0
	}
	return 2
}

// Logf prints a line on standard error.
func (s *Session) Logf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Stderr, format+"\n", args...)
}

// RunGraph runs g with the session's -j, or only prints it for -###.
func (s *Session) RunGraph(ctx context.Context, g jobs.Graph) error {
	if !s.DryRun {
		return g.Run(ctx, s.Jobs)
	}
	for _, j := range g {
		s.Logf("%s", j.Title)
	}
	return nil
}

// An ExitStatus, as an error, ends the driver with that status and no message:
// whatever had to be said has been printed.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }
