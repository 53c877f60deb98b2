package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
)

// A session holds what the commands share: the standard streams, the common
// flags, and the toolchain, which is found on first use.
type session struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	jobs       int
	verbose    bool
	dryRun     bool
	timeReport bool
	sysroot    string
}

func newSession() *session {
	return &session{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, jobs: runtime.GOMAXPROCS(0)}
}

func (s *session) start(ctx context.Context) context.Context { return ctx }

func (s *session) finish() {}

// addBuildFlags gives cmd the flags of every command that runs LLVM.
func (s *session) addBuildFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&s.jobs, "jobs", "j", s.jobs, "run at most `N` jobs at once")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "print each LLVM command as it is run")
	flags.BoolVar(&s.timeReport, "time-report", false, "print the time that each phase took")
	flags.StringVar(&s.sysroot, "sysroot", "", "use the prebuilt sysroot in `DIR` (default $PNACL_SYSROOT)")
}

// logf prints a line on standard error.
func (s *session) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.stderr, format+"\n", args...)
}
