package driver

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

func newDisCommand(s *session) *cobra.Command {
	var output, function string
	cmd := &cobra.Command{
		Use:   "dis [-o OUT] [--function NAME] FILE",
		Short: "Print bitcode as LLVM IR, or a nexe as assembly",
		Args:  cobra.MatchAll(needArguments("the file to print"), cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if err := refuseOverwrite(output, path); err != nil {
				return err
			}
			members, inArchive, err := s.readMembers(path)
			if err != nil {
				return err
			}
			var all []byte
			for _, m := range members {
				text, err := s.disassemble(cmd.Context(), m.Data, function)
				if err != nil {
					return fmt.Errorf("%s: %w", m.Name, err)
				}
				if inArchive && len(text) > 0 {
					all = fmt.Appendf(all, "; %s(%s)\n", path, m.Name)
				}
				all = append(all, text...)
			}
			if function != "" && len(all) == 0 {
				return fmt.Errorf("%s defines no function %s; 'pnacl nm' lists those that it has", path, function)
			}
			return s.writeOutput(output, all, dataFile)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", standardStream, "write to `OUT`")
	cmd.Flags().StringVar(&function, "function", "", "print only the function `NAME`")
	return cmd
}

// disassemble prints data, or only the given function, which is nothing if data lacks it.
func (s *session) disassemble(ctx context.Context, data []byte, function string) ([]byte, error) {
	symbols, err := symbolsOf(data) // refuses damaged files more clearly than LLVM
	if err != nil {
		return nil, err
	}
	found := function == ""
	for _, sym := range symbols {
		found = found || !sym.undefined() && sym.name == function
		if nexe.IsELF(data) && sym.name == function+nexe.Suffix {
			found, function = true, sym.name // the program's, though the runtime may have one too
		}
	}
	if !found {
		return nil, nil
	}
	tc, err := s.toolchain()
	if err != nil {
		return nil, err
	}
	if !bitcode.Is(data) {
		args := []string{"--disassemble", "--demangle", "--no-show-raw-insn", "-"}
		if function != "" {
			args = []string{"--disassemble-symbols=" + function, "--no-show-raw-insn", "-"}
		}
		list := func(code []byte) ([]byte, error) {
			return llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-objdump", Args: args}, code)
		}
		if target, err := nexe.TargetOf(data); err == nil && target.Mimicry {
			return rv32.Disassemble(data, list)
		}
		return list(data)
	}
	text, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-dis", Args: []string{"-o", "-"}}, data)
	if err != nil || function == "" {
		return text, err
	}
	return definitionOf(function, text), nil
}

// definitionOf cuts one function out of the text of a module.
func definitionOf(function string, text []byte) (definition []byte) {
	for line := range bytes.Lines(text) {
		named := bytes.Contains(line, []byte("@"+function+"(")) || bytes.Contains(line, []byte(`@"`+function+`"(`))
		if definition != nil || named && bytes.HasPrefix(line, []byte("define ")) {
			if definition = append(definition, line...); string(line) == "}\n" {
				break
			}
		}
	}
	return definition
}
