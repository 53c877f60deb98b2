package binutils

import (
	"context"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// Disassemble prints data, or only the given function, which is nothing if data lacks it.
func Disassemble(ctx context.Context, s *cli.Session, data []byte, function string) ([]byte, error) {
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
	tc, err := s.Toolchain()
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
	_, data = bitcode.CutLauncher(data)
	text, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-dis", Args: []string{"-o", "-"}}, data)
	if err != nil || function == "" {
		return text, err
	}
	return cli.DefinitionOf(function, text), nil
}
