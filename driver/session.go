package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/toolchain"
	"github.com/rules-pnacl/pnacl/translator"
)

// A session holds what the commands share: the standard streams, the common
// flags, and the toolchain, which is found on first use.
type session struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	jobs         int
	verbose      bool
	dryRun       bool
	timeReport   bool
	sysroot      string
	noShardCache bool
	phases       *timing.Report
	passes       passDebugging

	toolchain      func() (*toolchain.Toolchain, error)
	translatorJobs func() *translator.Jobs // shared by all translations
}

func newSession() *session {
	s := &session{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, jobs: runtime.GOMAXPROCS(0)}
	s.toolchain = sync.OnceValues(s.findToolchain)
	s.translatorJobs = sync.OnceValue(func() *translator.Jobs { return translator.NewJobs(s.jobs) })
	return s
}

func (s *session) start(ctx context.Context) context.Context {
	ctx, s.phases = timing.Start(ctx)
	s.passes.Print = s.printIR
	return pass.With(ctx, &s.passes.Options)
}

// finish prints the time report, if one was asked for.
func (s *session) finish() {
	if s.timeReport {
		_ = s.phases.Write(s.stderr)
	}
}

func (s *session) findToolchain() (*toolchain.Toolchain, error) {
	options := toolchain.Options{Sysroot: s.sysroot}
	if s.verbose {
		options.Log = s.stderr
	}
	return toolchain.Find(options)
}

func (s *session) sysrootDir(ctx context.Context) (string, error) {
	tc, err := s.toolchain()
	if err != nil {
		return "", err
	}
	return tc.Sysroot(ctx)
}

func (s *session) libcxxDir(ctx context.Context) (string, error) {
	tc, err := s.toolchain()
	if err != nil {
		return "", err
	}
	return tc.LibCXX(ctx)
}

// quick reports whether PNACL_QUICK asks for links and translations that take
// the least time, whatever -O the compiler was given.
func quick() bool {
	value := os.Getenv("PNACL_QUICK")
	return value != "" && value != "0"
}

// defaultOptLevel is the level of a link or a translation that names none.
func defaultOptLevel() int {
	if quick() {
		return 0
	}
	return 2
}

// addBuildFlags gives cmd the flags of every command that runs LLVM.
func (s *session) addBuildFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&s.jobs, "jobs", "j", s.jobs, "run at most `N` jobs at once")
	flags.Lookup("jobs").DefValue = "one for each CPU"
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "print each LLVM command as it is run")
	flags.BoolVar(&s.timeReport, "time-report", false, "print the time that each phase took")
	flags.StringVar(&s.sysroot, "sysroot", "", "use the prebuilt sysroot in `DIR` (default $PNACL_SYSROOT)")
}

func (s *session) checkJobs() error {
	if s.jobs < 1 {
		return fmt.Errorf("-j needs a positive number, not %d", s.jobs)
	}
	return nil
}

// rawCommand makes a command that parses another tool's command line itself.
func rawCommand(use, short, help string, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Long: short + "." + help,
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "--help") || slices.Equal(args, []string{"-h"}) {
				return cmd.Help()
			}
			return run(cmd.Context(), args)
		},
	}
}

// logf prints a line on standard error.
func (s *session) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.stderr, format+"\n", args...)
}
