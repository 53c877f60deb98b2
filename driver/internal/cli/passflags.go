package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/linker"
	"github.com/rules-pnacl/pnacl/translator"
)

// passFlags print or check the IR between passes. They are spelled as LLVM's are.
var passFlags = []struct{ name, usage string }{
	{"print-before=", "print the IR before each of the `PASSES`"},
	{"print-after=", "print the IR after each of the `PASSES`"},
	{"print-after-all", "print the IR after every pass"},
	{"filter-print-funcs=", "print only the `FUNCTIONS` with these symbols"},
	{"verify-after=", "check the IR after each of the `PASSES`"},
	{"verify-each", "check the IR after every pass"},
}

// passDebugging is what those flags ask for.
type passDebugging struct {
	pass.Options
	functions []string

	mu      sync.Mutex
	printed bool
}

// PassFlag returns the entry of passFlags that a word such as -print-after=opt spells, or "".
func PassFlag(word string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
	for _, f := range passFlags {
		if strings.HasPrefix(word, "-") && strings.TrimSuffix(f.name, "=") == name {
			return f.name
		}
	}
	return ""
}

// TakePassFlag reads a word of cc or ld, and its value, if it is one of passFlags. Their link may end in a translation.
func (s *Session) TakePassFlag(word string, rest *WordList) (taken bool, err error) {
	flag := PassFlag(word)
	_, value, joined := strings.Cut(word, "=")
	switch takesValue := strings.HasSuffix(flag, "="); {
	case flag == "":
		return false, nil
	case joined && !takesValue:
		return true, fmt.Errorf("--%s takes no value", flag)
	case takesValue && !joined:
		if value, err = rest.Value(word); err != nil {
			return true, err
		}
	}
	return true, s.passes.set(flag, value, slices.Concat(linker.Passes(), translator.Passes()))
}

// AddPassFlags gives passFlags to a command that only translates.
func (s *Session) AddPassFlags(cmd *cobra.Command) {
	for _, f := range passFlags {
		set := func(value string) error { return s.passes.set(f.name, value, translator.Passes()) }
		if name, takesValue := strings.CutSuffix(f.name, "="); takesValue {
			cmd.Flags().Func(name, f.usage, set)
		} else {
			cmd.Flags().BoolFunc(name, f.usage, set)
		}
	}
}

func (d *passDebugging) set(flag, value string, known []string) error {
	names := strings.Split(value, ",")
	if !strings.HasSuffix(flag, "=") {
		names, known = []string{pass.All}, []string{pass.All}
	}
	switch flag {
	case "filter-print-funcs=":
		d.functions = append(d.functions, names...)
		return nil
	case "print-before=":
		d.PrintBefore = append(d.PrintBefore, names...)
	case "print-after=", "print-after-all":
		d.PrintAfter = append(d.PrintAfter, names...)
	default:
		d.VerifyAfter = append(d.VerifyAfter, names...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return unknownPass(name, known)
		}
	}
	return nil
}

func unknownPass(name string, known []string) error {
	err := diag.Errorf(diag.Pos{}, "there is no pass %q", name)
	if nearest := diag.Nearest(name, known); nearest != "" {
		err = err.Note("did you mean %s?", nearest)
	}
	err = err.Note("the passes are:")
	for row := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(known))), 6) {
		err = err.Note("  %s", strings.Join(row, " "))
	}
	return err
}

// printIR writes a module to standard error, as LLVM's text.
func (s *Session) printIR(ctx context.Context, title string, m *ir.Module) error {
	tc, err := s.Toolchain()
	if err != nil {
		return err
	}
	data, err := bitcode.Write(m)
	if err != nil {
		return err
	}
	text, err := llvm.At(tc.LLVM).Filter(ctx, llvm.Command{Tool: "llvm-dis", Args: []string{"-o", "-"}}, data)
	if err != nil {
		return err
	}
	if len(s.passes.functions) > 0 {
		var parts [][]byte
		for _, name := range s.passes.functions {
			definition := append(DefinitionOf(name, text), DefinitionOf(name+nexe.Suffix, text)...)
			if definition == nil {
				definition = fmt.Appendf(nil, "; %s is not defined here\n", name)
			}
			parts = append(parts, definition)
		}
		text = bytes.Join(parts, nil)
	}
	s.passes.mu.Lock()
	defer s.passes.mu.Unlock()
	s.passes.printed = true
	_, err = fmt.Fprintf(s.Stderr, "; *** IR %s ***\n%s", title, text)
	return err
}

// WarnIfNothingPrinted is for a pass that a command skips, as a link at -O0 skips opt.
func (s *Session) WarnIfNothingPrinted() {
	if len(s.passes.PrintBefore)+len(s.passes.PrintAfter) > 0 && !s.passes.printed {
		s.Logf("pnacl: warning: no IR was printed, since none of the named passes ran on any")
	}
}

// DefinitionOf cuts one function out of the text of a module.
func DefinitionOf(function string, text []byte) (definition []byte) {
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
