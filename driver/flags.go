package driver

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// addBuildFlags gives cmd the flags of every command that runs LLVM.
func (s *session) addBuildFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&s.Jobs, "jobs", "j", s.Jobs, "run at most `N` jobs at once")
	flags.Lookup("jobs").DefValue = "one for each CPU"
	flags.BoolVarP(&s.Verbose, "verbose", "v", false, "print each LLVM command as it is run")
	flags.BoolVar(&s.TimeReport, "time-report", false, "print the time that each phase took")
	flags.StringVar(&s.Sysroot, "sysroot", "", "use the prebuilt sysroot in `DIR` (default $PNACL_SYSROOT)")
}

func (s *session) checkJobs() error {
	if s.Jobs < 1 {
		return fmt.Errorf("-j needs a positive number, not %d", s.Jobs)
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

func needArguments(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name %s\n  see '%s --help'", what, cmd.CommandPath())
		}
		return nil
	}
}
