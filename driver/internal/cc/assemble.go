package cc

import (
	"bytes"
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/linker"
)

// assemble makes an object of LLVM IR, which is the assembly language here, or of assembly that holds only data.
func (c *compiler) assemble(ctx context.Context, src source) ([]byte, error) {
	text, err := c.readSource(src)
	if err != nil {
		return nil, err
	}
	tc, err := c.Toolchain()
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte(cli.ByteOrderMark))
	if src.language == "assembler-with-cpp" {
		var preprocessed bytes.Buffer
		if err := c.clang(ctx, src, &preprocessed, append(c.dependencyFlags(src), "-E")...); err != nil {
			return nil, err
		}
		text = preprocessed.Bytes()
	}

	switch {
	case bytes.HasPrefix(text, []byte("; ModuleID = ")):
		// What -S writes is in LLVM's current dialect, which only LLVM reads.
		text, err = c.assembleIR(ctx, src, text)
	case src.language == "ir":
		input := linker.Input{Name: cli.WithSuffix(src.path, ".ll"), Data: text}
		text, err = linker.Link(ctx, linker.Config{Toolchain: tc, Inputs: []linker.Input{input}, Relocatable: true, NoLibc: true})
	default:
		var empty []byte
		if empty, err = c.convert(ctx, "c", "-c", nil); err == nil {
			text, err = c.addAssembly(ctx, empty, assembly{path: src.path, text: string(text)})
		}
	}
	switch {
	case err != nil:
		return nil, err
	case c.line.stage == stageText:
		return c.convert(ctx, "ir", "-S", text)
	}
	return text, linker.CheckObject(src.path, text)
}

// assembleIR makes an object of clang's own text.
func (c *compiler) assembleIR(ctx context.Context, src source, text []byte) ([]byte, error) {
	text, asm := cutModuleAsm(text)
	object, err := c.convert(ctx, "ir", "-c", text)
	if err != nil || asm == "" {
		return object, err
	}
	return c.addAssembly(ctx, object, assembly{src.path, asm, true})
}

// convert has clang write input as bitcode (-c) or as text (-S), and change nothing.
func (c *compiler) convert(ctx context.Context, language, mode string, input []byte) ([]byte, error) {
	tc, err := c.Toolchain()
	if err != nil {
		return nil, err
	}
	args := slices.Concat(tc.CompileFlags(), []string{mode, "-w", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", "-x", language, "-"})
	return llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args}, input)
}
