package driver

import (
	"errors"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/bazel"
)

// gdb follows an exec best from the first thread, and only init is sure to run there.
func init() {
	if len(os.Args) > 0 && bazel.IsLauncher(os.Args[0]) {
		runtime.LockOSThread()
	}
}

func newMakeLauncherCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "launcher NEXE SCRIPT OUTPUT",
		Short: "Write an executable that a debugger can start, or else a copy of the script",
		Args:  cobra.ExactArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := s.ReadInput(args[0])
			if err != nil {
				return err
			}
			launcher, err := bazel.Launcher(program)
			if err == nil && launcher == nil {
				launcher, err = s.ReadInput(args[1])
			}
			if err != nil {
				return err
			}
			return os.WriteFile(args[2], launcher, 0o755) // Bazel discards the output of an action that fails
		},
	}
}

// newBecomeCommand is what a launcher runs.
func newBecomeCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:                "become LAUNCHER [ARG...]",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := bazel.ReadLauncherPlan(args[0], func(launch bazel.Launch) error {
				var o runOptions
				o.addFlags(cmd)
				if err := errors.Join(cmd.Flags().Parse(launch.Args), os.Chdir(launch.Dir), os.Setenv("PWD", launch.Dir)); err != nil {
					return err
				}
				program, err := s.prepare(cmd.Context(), &o, cmd.Flags().Arg(0))
				if err != nil {
					return err
				}
				return program.ExecForDebugger(cmd.Flags().Args()[1:], o.grants, launch.Scratch, launch.SourceDir)
			})
			if err == nil {
				_, err = plan.Run(cmd.Context(), args[1:], bazel.Streams{})
			}
			return err
		},
	}
}
