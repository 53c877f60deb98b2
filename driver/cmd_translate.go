package driver

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/driver/internal/jobs"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
	"github.com/rules-pnacl/pnacl/translator"
)

func newTranslateCommand(s *session) *cobra.Command {
	var arch, output string
	var options translator.Config
	cmd := &cobra.Command{
		Use:   "translate [--arch ARCH] [-O0...3] [-o OUT] FILE",
		Short: "Translate a pexe into a sandboxed native executable, or a library's module",
		Example: `  pnacl translate --arch aarch64 -o app.nexe app.pexe
  pnacl translate --arch x86-64 -mcpu=haswell -mattr=-bmi2 -o app.nexe app.pexe`,
		Args: cobra.MatchAll(needArguments("the pexe to translate"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			input := args[0]
			target, err := isa.Lookup(arch)
			if err != nil {
				return err
			}
			if _, err = target.With(options.CPU, options.Attributes); err != nil {
				return err
			}
			if options.OptLevel < 0 || options.OptLevel > 3 {
				return fmt.Errorf("-O%d: the levels are 0 to 3", options.OptLevel)
			}
			pexe, readErr := s.ReadInput(input) // a dry run needs no input
			suffix, perm := ".nexe", cli.ExecutableFile
			if target.IsWasm() {
				suffix, perm = wasm.Suffix, cli.DataFile
			} else if cli.IsLibraryPexe(pexe) {
				suffix, perm = ".module", cli.DataFile
			}
			if output == "" {
				output = cli.WithSuffix(filepath.Base(input), suffix)
			}
			if err := cli.RefuseOverwrite(output, input); err != nil {
				return err
			}
			options.Arch, options.Name = target.Label(), input
			var g jobs.Graph
			g.Add(cli.TranslationTitle(options)+" "+llvm.Quote([]string{input, "-o", output}), func(ctx context.Context) error {
				if readErr != nil {
					return readErr
				}
				result, err := s.Translate(ctx, pexe, options)
				if err != nil {
					return err
				}
				return s.WriteOutput(output, result, perm)
			})
			return s.RunGraph(cmd.Context(), g)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&arch, "arch", "host", "the `ISA`: "+strings.Join(isa.Names(), ", ")+", wasm32, riscv32-ami or host")
	flags.StringVarP(&output, "output", "o", "", "write to `OUT` (default NAME.nexe, NAME.module for a library, or NAME.wasm)")
	flags.IntVarP(&options.OptLevel, "optimize", "O", cli.DefaultOptLevel(), "optimize at `LEVEL` 0 to 3")
	flags.StringVar(&options.CPU, "mcpu", "", "use the instructions of `CPU`, as LLVM names it")
	flags.StringSliceVar(&options.Attributes, "mattr", nil, "add or remove CPU `FEATURES`, as in +avx2,-bmi")
	flags.BoolVar(&s.DryRun, "dry-run", false, "print the jobs and run none (also -###)")
	s.addBuildFlags(cmd)
	s.AddPassFlags(cmd)
	return cmd
}

// respellTranslateFlags turns LLVM's spellings, which have one dash, into cobra's.
func respellTranslateFlags(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		switch name, _, _ := strings.Cut(arg, "="); name {
		case "-mcpu", "-mattr", "-arch":
			args[i] = "-" + arg
		case "-###":
			args[i] = "--dry-run"
		default:
			if cli.PassFlag(arg) != "" {
				args[i] = "--" + strings.TrimLeft(arg, "-")
			}
		}
	}
	return args
}
