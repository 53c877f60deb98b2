package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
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
		Version: version,
		Args:    needArguments("the files to strip"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if output != "" && len(paths) > 1 {
				return fmt.Errorf("-o names one file, but there are %d inputs", len(paths))
			}
			level := linker.StripAll
			if debugOnly {
				level = linker.StripDebug
			}
			var g graph
			for _, path := range paths {
				g.add("strip "+path, func(ctx context.Context) error {
					return s.stripFile(ctx, path, cmp.Or(output, path), level, dropsAnnotations)
				})
			}
			return s.runGraph(cmd.Context(), g)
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

func (s *session) stripFile(ctx context.Context, path, output string, level linker.Strip, dropsAnnotations bool) error {
	data, err := s.readInput(path)
	if err != nil {
		return err
	}
	if data, err = s.strip(ctx, data, level, dropsAnnotations); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if output == path {
		return s.rewriteFile(path, data)
	}
	if refuseOverwrite(output, path) != nil {
		return fmt.Errorf("the output %s would replace the input %s; to strip that in place, leave out -o", output, path)
	}
	perm := dataFile
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	return s.writeOutput(output, data, perm)
}

func (s *session) strip(ctx context.Context, data []byte, level linker.Strip, dropsAnnotations bool) ([]byte, error) {
	switch {
	case dropsAnnotations && !nexe.IsELF(data):
		return nil, errors.New("only a nexe can lose its annotations, since in bitcode they are part of the code; translate it first")
	case bitcode.Is(data):
		return linker.StripBitcode(data, level)
	case archive.Is(data):
		return stripArchive(data)
	case !nexe.IsELF(data):
		return nil, errUnknownFormat
	}
	tc, err := s.toolchain()
	if err != nil {
		return nil, err
	}
	flag := "--strip-all"
	if level == linker.StripDebug {
		flag = "--strip-debug"
	}
	if dropsAnnotations {
		return llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-objcopy", Args: []string{flag, "-", "-"}}, data)
	}
	return dwarf.Strip(ctx, llvm.At(tc.LLVM), data, flag)
}

func stripArchive(data []byte) ([]byte, error) {
	a, err := archive.Parse(data)
	if err != nil {
		return nil, err
	}
	if a.Thin {
		return nil, errors.New("the archive is thin; strip the files that it names")
	}
	for i, m := range a.Members {
		if !bitcode.Is(m.Data) {
			continue
		}
		if a.Members[i].Data, err = linker.StripBitcode(m.Data, linker.StripDebug); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	return a.Bytes()
}
