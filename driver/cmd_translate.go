package driver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator"
)

func newTranslateCommand(s *session) *cobra.Command {
	var arch, cpu, output string
	var attributes []string
	var options translator.Options
	cmd := &cobra.Command{
		Use:   "translate [--arch ARCH] [-O0...3] [-o OUT] FILE",
		Short: "Translate a pexe into a sandboxed native executable",
		Example: `  pnacl translate --arch aarch64 -o app.nexe app.pexe
  pnacl translate --arch x86-64 -mcpu=haswell -mattr=-bmi2 -o app.nexe app.pexe`,
		Args: cobra.MatchAll(needArguments("the pexe to translate"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			input := args[0]
			target, err := isa.Lookup(arch)
			if err != nil {
				return err
			}
			if options.Target, err = target.With(cpu, attributes); err != nil {
				return err
			}
			if options.OptLevel < 0 || options.OptLevel > 3 {
				return fmt.Errorf("-O%d: the levels are 0 to 3", options.OptLevel)
			}
			if output == "" {
				output = withSuffix(filepath.Base(input), ".nexe")
			}
			if err := refuseOverwrite(output, input); err != nil {
				return err
			}
			options.Name = input
			var g graph
			g.add(translationTitle(options)+" "+llvm.Quote([]string{input, "-o", output}), func(ctx context.Context) error {
				pexe, err := s.readInput(input)
				if err != nil {
					return err
				}
				nexe, err := s.translate(ctx, pexe, options)
				if err != nil {
					return err
				}
				return s.writeOutput(output, nexe, executableFile)
			})
			return s.runGraph(cmd.Context(), g)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&arch, "arch", "host", "the `ISA`: "+strings.Join(isa.Names(), ", ")+", riscv32-ami or host")
	flags.StringVarP(&output, "output", "o", "", "write the nexe to `OUT` (default NAME.nexe)")
	flags.IntVarP(&options.OptLevel, "optimize", "O", defaultOptLevel(), "optimize at `LEVEL` 0 to 3")
	flags.StringVar(&cpu, "mcpu", "", "use the instructions of `CPU`, as LLVM names it")
	flags.StringSliceVar(&attributes, "mattr", nil, "add or remove CPU `FEATURES`, as in +avx2,-bmi")
	flags.BoolVar(&s.dryRun, "dry-run", false, "print the jobs and run none (also -###)")
	s.addBuildFlags(cmd)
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
		}
	}
	return args
}

func (s *session) translate(ctx context.Context, pexe []byte, options translator.Options) ([]byte, error) {
	translator, err := s.translator()
	if err != nil {
		return nil, err
	}
	collectLessOften()
	return translator.Translate(ctx, pexe, options)
}

// Most of what a translation allocates stays live, so frequent collections cost time and free little.
var collectLessOften = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
})

func translationTitle(options translator.Options) string {
	return fmt.Sprintf("translate --arch %s -O%d", options.Target.Name, options.OptLevel)
}
