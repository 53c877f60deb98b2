// Package irtest lets tests write IR as text. LLVM's own assembler and disassembler do the conversion.
package irtest

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

var update = flag.Bool("update", false, "rewrite golden files with the current results")

// Filter runs one of LLVM's tools on input, and returns its output. A warning fails the test, since that is how LLVM
// reports debug information that it had to drop.
func Filter(t testing.TB, input []byte, tool string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, tool), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v\n%s", tool, err, &stderr)
	}
	return out
}

// Assemble turns LLVM's text into bitcode.
func Assemble(t testing.TB, text string) []byte {
	t.Helper()
	return Filter(t, []byte(text), "llvm-as")
}

// Parse turns LLVM's text into a module.
func Parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := bitcode.Read(Assemble(t, text))
	if err != nil {
		t.Fatal(err)
	}
	if m.Source == "<stdin>" {
		m.Source = ""
	}
	return m
}

// Encode checks m and turns it into bitcode.
func Encode(t testing.TB, m *ir.Module) []byte {
	t.Helper()
	if err := ir.Check(m); err != nil {
		t.Fatal(err)
	}
	data, err := bitcode.Write(m)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Print turns m into LLVM's text, without comments.
func Print(t testing.TB, m *ir.Module) string {
	t.Helper()
	return Disassemble(t, Encode(t, m))
}

// Disassemble turns bitcode into LLVM's text, without comments.
func Disassemble(t testing.TB, data []byte) string {
	t.Helper()
	return Tidy(string(Filter(t, data, "llvm-dis")))
}

// Tidy removes the comments from what llvm-dis prints. They name the input, and list predecessors in no fixed order.
func Tidy(text string) string {
	var tidy strings.Builder
	for line := range strings.Lines(text) {
		if label, _, ok := strings.Cut(line, " ; preds = "); ok && line[0] != ' ' && strings.HasSuffix(strings.TrimSpace(label), ":") {
			line = strings.TrimSpace(label) + "\n"
		}
		if line[0] != ';' && line != "source_filename = \"<stdin>\"\n" {
			tidy.WriteString(line)
		}
	}
	return strings.TrimLeft(tidy.String(), "\n")
}

// Golden runs pass on each dir/*.txtar, as a subtest. The file's first section is the module before. Its second is
// the module after, which LLVM's verifier must accept, or under the name "error" the message of the pass:
//
//	What the case shows.
//	-- before.ll --
//	-- after.ll --
//
// With -update, Golden writes the second section.
func Golden(t *testing.T, dir string, pass func(*ir.Module) error) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no golden files in %s: %v", dir, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) { golden(t, path, pass) })
	}
}

func golden(t *testing.T, path string, pass func(*ir.Module) error) {
	archive, err := txtar.ParseFile(path)
	if err != nil || len(archive.Files) == 0 {
		t.Fatalf("%s has no sections: %v", path, err)
	}
	m := Parse(t, string(archive.Files[0].Data))
	got := txtar.File{Name: "after.ll"}
	if err := pass(m); err != nil {
		got = txtar.File{Name: "error", Data: []byte(err.Error() + "\n")}
	} else {
		got.Data = []byte(Tidy(string(Filter(t, Encode(t, m), "opt", "-S", "-passes=verify"))))
	}
	want := txtar.Format(archive)
	archive.Files = append(slices.Clip(archive.Files[:1]), got)
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(want), string(txtar.Format(archive))); diff != "" {
		t.Errorf("%s differs (-want +got); -update accepts the change:\n%s", path, diff)
	}
}
