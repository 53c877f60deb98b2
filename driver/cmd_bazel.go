package driver

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/bazel"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// newBazelCommand makes the commands that only the Bazel rules run.
func newBazelCommand(s *session) *cobra.Command {
	cmd := &cobra.Command{Use: "bazel", Short: "Serve the Bazel rules", Hidden: true}
	cmd.AddCommand(
		newActionCommand(s), newMakeLauncherCommand(s), newBecomeCommand(s),
		newPlanCommand(s, "run", (*bazel.Plan).Run),
		newPlanCommand(s, "test", (*bazel.Plan).Test),
		newPlanCommand(s, "command", (*bazel.Plan).Command),
		newPlanCommand(s, "compile-commands", func(p *bazel.Plan, ctx context.Context, _ []string, streams bazel.Streams) (int, error) {
			return 0, p.WriteCompileCommands(ctx, s.Session, streams)
		}))
	return cmd
}

func newActionCommand(s *session) *cobra.Command {
	var headers bazel.HeaderCheck
	cmd := &cobra.Command{
		Use:   "exec [--declared FILE --unused FILE] -- COMMAND [ARG...]",
		Short: "Run a command as a build action",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := bazel.ExpandLines(args)
			if err != nil {
				return err
			}
			run := func(flags ...string) error {
				root := newRoot(s)
				root.SetArgs(slices.Concat(args, flags))
				return root.ExecuteContext(cmd.Context())
			}
			if headers.Declared == "" {
				return run()
			}
			for _, name := range []string{"PNACL_LLVM", "PNACL_SYSROOT", "PNACL_LIBCXX"} {
				if dir := os.Getenv(name); dir != "" {
					headers.Toolchain = append(headers.Toolchain, dir)
				}
			}
			return headers.Run(run)
		},
	}
	cmd.Flags().StringVar(&headers.Declared, "declared", "", "refuse headers that `FILE` does not list")
	cmd.Flags().StringVar(&headers.Unused, "unused", "", "list in `FILE` the headers that were not read")
	cmd.Flags().StringVar(&headers.Objects, "objects", "", "the source is a folder: compile its files into `DIR`")
	cmd.Flags().StringSliceVar(&headers.Extensions, "extensions", nil, "of a folder, compile the files that have these extensions")
	return cmd
}

func newPlanCommand(s *session, name string, run func(*bazel.Plan, context.Context, []string, bazel.Streams) (int, error)) *cobra.Command {
	return &cobra.Command{
		Use:                name + " PLAN [ARG...]",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := bazel.ReadPlan(args[0])
			if err != nil {
				return err
			}
			status, err := run(plan, cmd.Context(), args[1:], bazel.Streams{In: s.Stdin, Out: s.Stdout, Err: s.Stderr})
			if err == nil && status != 0 {
				return cli.ExitStatus(status)
			}
			return err
		},
	}
}
