package cc

// Assembly that holds only data, such as a file that .incbin embeds, belongs to no CPU. LLVM's assembler for
// x86-32 turns it into an ELF object, and elfdata.go turns that into variables.

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// An assembly is the text of a .s file, or all that a source has in asm outside its functions.
type assembly struct {
	path, text string
	inline     bool // so that its lines are not those of the file
}

// addAssembly returns object with the data of a in it.
func (c *compiler) addAssembly(ctx context.Context, object []byte, a assembly) ([]byte, error) {
	if err := a.refuseInstructions(); err != nil {
		return nil, err
	}
	tc, err := c.Toolchain()
	if err != nil {
		return nil, err
	}
	args := []string{"--target=i386-unknown-elf", "-c", "-fno-caret-diagnostics", "-o", "-", "-x", "assembler", "-"}
	for _, dir := range slices.Concat(flagValues(c.line.compile, "-I"), flagValues(c.line.assembler, "-I")) {
		args = append(args, "-I", dir)
	}
	var messages strings.Builder
	native, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args, Stderr: &messages}, []byte(a.text+"\n"))
	if _, refused := errors.AsType[*exec.ExitError](err); refused && ctx.Err() == nil {
		return nil, a.assemblerError(messages.String())
	} else if err != nil {
		return nil, err
	}
	m, err := bitcode.Read(object)
	if err != nil {
		return nil, err
	}
	m.Asm = ""
	if err := addSections(m, native, embedsText.MatchString(a.text) && !strings.Contains(a.text, ".include")); err != nil {
		return nil, a.errorAt(0, "%v", err).Note("write it in C, or leave it out with #ifndef __pnacl__")
	}
	return bitcode.Write(m)
}

var (
	embedsText     = lazy.MustCompile(`\.(incbin|ascii|asciz|string)\b`)
	lineMarker     = lazy.MustCompile(`^# (\d+) (".*")`)
	stringOrRemark = lazy.MustCompile(`"(\\.|[^"\\\n])*"|'\\?.'|(?s:/\*.*?\*/)|(#|//).*`)
	labels         = lazy.MustCompile(`^\s*(([\w.$\\()@]+|"")\s*:\s*)*`)
	firstError     = lazy.MustCompile(`(?m)^(?:(.*?):(\d+):\d+: )?.*?error: (.*)`)
)

// refuseInstructions finds the first statement that is no directive, assignment or use of a macro.
func (a assembly) refuseInstructions() error {
	bare := stringOrRemark.ReplaceAllStringFunc(a.text, func(match string) string {
		if match[0] == '"' || match[0] == '\'' {
			return `""`
		}
		return strings.Repeat("\n", strings.Count(match, "\n"))
	})
	macros := map[string]bool{}
	for i, line := range strings.Split(bare, "\n") {
		for statement := range strings.SplitSeq(line, ";") {
			statement = strings.TrimSpace(labels.ReplaceAllString(statement, ""))
			words := strings.Fields(strings.NewReplacer(",", " ", "=", " = ").Replace(statement))
			switch {
			case len(words) > 1 && words[0] == ".macro":
				macros[words[1]] = true
			case len(words) == 0, words[0][0] == '.' && !strings.HasPrefix(words[0], ".ins"), macros[words[0]], len(words) > 1 && words[1] == "=":
			case strings.Contains(a.text, ".include"): // it may be a macro from there; code still shows in the object
			default:
				return a.errorAt(i+1, "CPU assembly cannot be part of a portable program: %q", statement).
					Note("build the library's C version instead; many have an option such as --disable-asm")
			}
		}
	}
	return nil
}

func (a assembly) assemblerError(messages string) error {
	match := firstError.FindStringSubmatch(messages)
	if match == nil {
		return a.errorAt(0, "the assembler failed: %s", strings.TrimSpace(messages))
	}
	line, _ := strconv.Atoi(match[2])
	failure := a.errorAt(line, "%s", match[3])
	if match[1] != "" && match[1] != "<stdin>" && !a.inline { // the assembler has followed the line markers
		failure.Pos = diag.Pos{File: match[1], Line: line}
	}
	return failure.Note("assembly may hold only data here, in the directives of x86-32")
}

// errorAt follows the preprocessor's markers to the place of a line of the text. Line 0 is the whole of it.
func (a assembly) errorAt(line int, format string, args ...any) *diag.Error {
	pos := diag.Pos{File: a.path}
	if a.inline {
		return diag.Errorf(pos, "in asm outside a function: "+format, args...)
	}
	for _, text := range strings.SplitN(a.text, "\n", line+1)[:min(line, strings.Count(a.text, "\n")+1)] {
		pos.Line++
		if marker := lineMarker.FindStringSubmatch(text); marker != nil {
			next, _ := strconv.Atoi(marker[1])
			pos.Line = next - 1
			if name, err := strconv.Unquote(marker[2]); err == nil {
				pos.File = name
			}
		}
	}
	return diag.Errorf(pos, format, args...)
}

var (
	moduleAsmLine = lazy.MustCompile(`(?m)^module asm "(.*)"\r?$`)
	irEscape      = lazy.MustCompile(`\\(\\|[0-9A-Fa-f]{2})`)
)

// cutModuleAsm parts LLVM IR as text from the assembly in it.
func cutModuleAsm(text []byte) (rest []byte, asm string) {
	var lines bytes.Buffer
	for _, match := range moduleAsmLine.FindAllSubmatch(text, -1) {
		lines.Write(irEscape.ReplaceAllFunc(match[1], func(escape []byte) []byte {
			if b, err := strconv.ParseUint(string(escape[1:]), 16, 8); err == nil {
				return []byte{byte(b)}
			}
			return escape[1:]
		}))
		lines.WriteByte('\n')
	}
	return moduleAsmLine.ReplaceAll(text, nil), lines.String()
}

// withoutModuleAsm is addAssembly for an object that clang has left some assembly in. It returns nil if there is none.
func (c *compiler) withoutModuleAsm(ctx context.Context, src source, object []byte) ([]byte, error) {
	if !bitcode.Is(object) || !bitcode.MayHoldAsm(object) {
		return nil, nil
	}
	m, err := bitcode.ReadLazy(object)
	if err != nil || strings.TrimSpace(m.Asm) == "" {
		return nil, nil // the link judges the object
	}
	return c.addAssembly(ctx, object, assembly{src.path, m.Asm, true})
}
