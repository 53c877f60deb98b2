package cc

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/linker"
)

// assemble makes an object of LLVM IR, which is the assembly language here.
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

	language := "ir"
	switch {
	case bytes.HasPrefix(text, []byte("; ModuleID = ")):
		// What -S writes is in LLVM's current dialect, which only LLVM reads.
	case src.language == "ir":
		input := linker.Input{Name: cli.WithSuffix(src.path, ".ll"), Data: text}
		text, err = linker.Link(ctx, linker.Config{Toolchain: tc, Inputs: []linker.Input{input}, Relocatable: true, NoLibc: true})
		if err != nil || c.line.stage != stageText {
			return text, err
		}
	default:
		// Libraries list assembly files whose whole text is under an #ifdef for one CPU.
		if pos, found := firstStatement(src.path, text); found {
			return nil, diag.Errorf(pos, "CPU assembly cannot be part of a portable program").
				Note("build the library's C version instead; many have an option such as --disable-asm")
		}
		text, language = nil, "c"
	}
	mode := "-c"
	if c.line.stage == stageText {
		mode = "-S"
	}
	args := slices.Concat(tc.CompileFlags(), []string{mode, "-w", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", "-x", language, "-"})
	object, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args}, text)
	if err != nil || c.line.stage == stageText {
		return object, err
	}
	return object, linker.CheckObject(src.path, object)
}

// firstStatement finds the first line of assembly that is more than a comment or a note for the ELF linker.
func firstStatement(path string, text []byte) (diag.Pos, bool) {
	lineMarker := regexp.MustCompile(`^# (\d+) (".*")`)
	inert := regexp.MustCompile(`^(#.*|//.*|/\*.*\*/|\.text|\.section\s+\.note\.GNU-stack\b.*|)$`)
	pos := diag.Pos{File: path}
	for line := range strings.Lines(string(text)) {
		pos.Line++
		line = strings.TrimSpace(line)
		if marker := lineMarker.FindStringSubmatch(line); marker != nil {
			next, _ := strconv.Atoi(marker[1])
			pos.Line = next - 1
			if name, err := strconv.Unquote(marker[2]); err == nil {
				pos.File = name
			}
		} else if !inert.MatchString(line) {
			return pos, true
		}
	}
	return pos, false
}
