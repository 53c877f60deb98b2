// Package driver is the pnacl command. Each subcommand has a file, cmd_NAME.go, with its flags and its help.
// The larger ones do their work in internal/cc and internal/binutils, and all share internal/cli.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/bazel"
	"github.com/rules-pnacl/pnacl/driver/internal/cc"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// A session is a cli.Session with the work of this package's commands as its methods.
type session struct{ *cli.Session }

// commands lists what "pnacl --help" shows, by group. Each lives in cmd_NAME.go.
var commands = []struct {
	title string
	list  []func(*session) *cobra.Command
}{
	{"Compile and link:", []func(*session) *cobra.Command{newCCCommand, newCXXCommand, newLDCommand}},
	{"Translate, run and release:", []func(*session) *cobra.Command{
		newTranslateCommand, newRunCommand, newBundleCommand, newSignCommand, newExportCommand, newVerifyCommand, newValidateCommand, newInspectCommand,
		newSymbolizeCommand,
	}},
	{"Call a library:", []func(*session) *cobra.Command{newBindCommand, newCallCommand}},
	{"Check annotations and secrets:", []func(*session) *cobra.Command{newAnnotationsCommand, newCheckCommand, newLeaksCommand}},
	{"Work on objects and archives:", []func(*session) *cobra.Command{newARCommand, newRanlibCommand, newNMCommand, newStripCommand, newDisCommand}},
	{"Set up:", []func(*session) *cobra.Command{newSetupCommand, newDoctorCommand, newEnvCommand, newCacheCommand}},
}

// As with diff, a command that judges a program has one status for what it finds, and another for its own errors.
const (
	foundFault  cli.ExitStatus = 1
	cannotJudge cli.ExitStatus = 2
)

// judging gives every error of cmd but foundFault the status cannotJudge.
func (s *session) judging(cmd *cobra.Command) *cobra.Command {
	fail := func(err error) error {
		if err == nil || errors.Is(err, foundFault) {
			return err
		}
		report(s.Stderr, err)
		return cannotJudge
	}
	checkArgs, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error { return fail(checkArgs(cmd, args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return fail(run(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return fail(cmd.Root().FlagErrorFunc()(cmd, err)) })
	return cmd
}

// An interruption is the cause with which a signal cancels all jobs.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return i.signal.String() }

// Main runs the command line args, whose first word is the program's name, and
// returns the exit status.
func Main(args []string) int {
	if len(args) == 2 && args[1] == cli.BoxWord {
		if err := cli.RunBox(); err != nil {
			report(os.Stderr, err)
			return 1
		}
		return 0
	}
	ctx, stop := cancelOnSignal()
	defer stop()
	cc.HideSharedFromLoader()
	s := &session{cli.NewSession()}
	root := newRoot(s)
	root.SetArgs(commandWords(args))
	err := root.ExecuteContext(s.Start(ctx))
	if s.Finish(); err == nil {
		s.WarnIfNothingPrinted()
	}

	var status cli.ExitStatus
	var interrupted interruption
	switch {
	case err == nil:
		return 0
	case errors.As(context.Cause(ctx), &interrupted):
		return 128 + int(interrupted.signal)
	case errors.As(err, &status):
		return int(status)
	}
	report(s.Stderr, err)
	return 1
}

// cancelOnSignal lets the first signal stop the jobs in good order, and a second end the driver at once.
func cancelOnSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	returned := make(chan struct{})
	go func() {
		select {
		case sig := <-signals:
			signal.Stop(signals)
			cancel(interruption{sig.(syscall.Signal)})
			select {
			case <-time.After(10 * time.Second): // a pass in Go does not look up from its work
				os.Exit(128 + int(sig.(syscall.Signal)))
			case <-returned:
			}
		case <-returned:
			signal.Stop(signals)
		}
	}()
	return ctx, func() {
		cancel(nil)
		close(returned)
	}
}

// commandWords turns "pnacl-clang -c a.c" into "cc -c a.c".
func commandWords(args []string) []string {
	if bazel.IsLauncher(args[0]) {
		return slices.Concat([]string{"bazel", "become"}, args)
	}
	words := args[1:]
	name, isTool := strings.CutPrefix(filepath.Base(args[0]), cli.ToolPrefix)
	if command, known := cli.ToolNames[name]; isTool && known {
		words = slices.Concat([]string{command}, words)
	}
	if len(words) > 0 && words[0] == "translate" {
		return respellTranslateFlags(words)
	}
	return words
}

func newRoot(s *session) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "pnacl",
		Short: "Compile C or C++ once, and run it sandboxed on every ISA",
		Example: `  pnacl cc -O2 hello.c -o hello.pexe
  pnacl run hello.pexe
  pnacl bundle -o dist hello.pexe`,
		Version:       cli.Version,
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: func(*cobra.Command, []string) error { return s.checkJobs() },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  see '%s --help'", err, cmd.CommandPath())
	})
	for _, group := range commands {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, newCommand := range group.list {
			cmd := newCommand(s)
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(newBazelCommand(s), newReleaseCommand(s), newLaunchCommand(s), newPrepareCommand(s), newScanDepsCommand(s))
	return root
}

// report prints each of the errors that errors.Join has gathered in err.
func report(w io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			report(w, each)
		}
		return
	}
	_, _ = fmt.Fprintf(w, "pnacl: error: %s\n", strings.TrimRight(err.Error(), "\n"))
}
