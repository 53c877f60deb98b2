package driver

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cc"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
)

// The commands here are for build systems, which "pnacl env" points at them.

func newLaunchCommand(s *session) *cobra.Command {
	var dirs []string
	var name string
	cmd := &cobra.Command{
		Use:   "launch [--dir DIR]... PROGRAM [ARG...]",
		Short: "Run a program that a build has made, with the grants of PNACL_DIRS and its kin, on the ISA of PNACL_ARCH",
		Args:  needArguments("the program to run"), Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A test may have changed HOME, and with it the cache that holds the translation.
			if root := cli.CacheOfTools(); root != "" && os.Getenv("PNACL_CACHE") == "" {
				if err := os.Setenv("PNACL_CACHE", root); err != nil {
					return err
				}
			}
			o := runOptions{arch: cmp.Or(os.Getenv("PNACL_ARCH"), "host"), optLevel: cli.DefaultOptLevel(), networkTimeout: defaultNetworkTimeout}
			program, err := s.prepare(cmd.Context(), &o, args[0])
			if err = errors.Join(err, context.Cause(cmd.Context())); err != nil {
				return err
			}
			program.Name = cmp.Or(name, args[0])
			return program.ExecAsNexe(args[1:], dirs)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringArrayVar(&dirs, "dir", nil, "also grant `DIR`, and by default the environment")
	cmd.Flags().StringVar(&name, "name", "", "give the program `NAME` as its argv[0]")
	return cmd
}

func newScanDepsCommand(s *session) *cobra.Command {
	cmd := rawCommand("scan-deps [FLAG...] -- COMPILER ARG...", "Run clang-scan-deps on a command of this compiler's", "",
		func(ctx context.Context, args []string) error { return cc.ScanDependencies(ctx, s.Session, args) })
	cmd.Hidden = true
	return cmd
}
