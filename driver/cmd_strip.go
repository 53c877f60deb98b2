package driver

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/binutils"
	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/linker"
)

func newStripCommand(s *session) *cobra.Command {
	var output string
	var debugOnly, dropsAnnotations bool
	cmd := &cobra.Command{
		Use:   "strip [-g] [-o OUT] FILE...",
		Short: "Drop debug information and names",
		Long: `Drop debug information and names from pexes and nexes. Objects and archives lose
only their debug information, so that they still link. Annotations stay.`,
		Version: cli.Version,
		Args:    needArguments("the files to strip"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if output != "" && len(paths) > 1 {
				return fmt.Errorf("-o names one file, but there are %d inputs", len(paths))
			}
			level := linker.StripAll
			if debugOnly {
				level = linker.StripDebug
			}
			var g jobs.Graph
			for _, path := range paths {
				g.Add("strip "+path, func(ctx context.Context) error {
					return binutils.StripFile(ctx, s.Session, path, cmp.Or(output, path), level, dropsAnnotations)
				})
			}
			return s.RunGraph(cmd.Context(), g)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "write to `OUT`, and leave FILE as it is")
	flags.BoolVarP(&debugOnly, "strip-debug", "g", false, "drop only debug information")
	flags.BoolVarP(&debugOnly, "debug", "S", false, "the same as -g")
	flags.BoolVar(&dropsAnnotations, "strip-annotations", false, "drop the DWARF of a nexe's annotations too; its protections stay")
	flags.BoolP("strip-all", "s", true, "drop names too")
	flags.BoolP("discard-all", "x", false, "the same as -s")
	flags.Bool("strip-unneeded", false, "the same as -s")
	flags.BoolP("enable-deterministic-archives", "D", true, "write no dates or owners (always so)")
	return cmd
}
