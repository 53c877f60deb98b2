package driver

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

func newSetupCommand(s *session) *cobra.Command {
	var output, libcxxOutput string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "setup [--output DIR] [--libcxx-output DIR]",
		Short: "Build libc and the runtimes now, and not on first use",
		Long: `Build libc and each ISA's runtime into the cache, and print the sysroot's folder.

With --output, also write them to DIR, with SIMDe and the libraries that flags such
as -fsanitize link. That folder may be moved, and serves as --sysroot or
PNACL_SYSROOT, with which the driver keeps no state of its own.
libc++ is built when C++ is first used; --libcxx-output writes it for PNACL_LIBCXX.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tc, err := s.Toolchain()
			if err != nil {
				return err
			}
			var g jobs.Graph
			dir := cmp.Or(output, libcxxOutput)
			if output != "" { // Export needs no cache, as in a Bazel action.
				g.Add("write "+output, func(ctx context.Context) error { return tc.Export(ctx, output) })
			}
			if libcxxOutput != "" {
				g.Add("write "+libcxxOutput, func(ctx context.Context) error { return tc.ExportLibCXX(ctx, libcxxOutput) })
			}
			if dir == "" {
				g.Add("build libc", func(ctx context.Context) (err error) {
					dir, err = tc.Sysroot(ctx)
					return err
				})
				for _, arch := range isa.Names() {
					g.Add("build the runtime for "+arch, func(ctx context.Context) error {
						_, err := tc.Runtime(ctx, arch)
						return err
					})
				}
			}
			if err := s.RunGraph(cmd.Context(), g); err != nil || quiet {
				return err
			}
			_, err = fmt.Fprintln(s.Stdout, dir)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write a prebuilt sysroot to `DIR`")
	cmd.Flags().StringVar(&libcxxOutput, "libcxx-output", "", "write a prebuilt libc++ to `DIR`")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "do not print the folder")
	s.addBuildFlags(cmd)
	return cmd
}
