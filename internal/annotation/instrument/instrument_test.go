package instrument

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

var update = flag.Bool("update", false, "rewrite golden files with the current results")

var shorthand = regexp.MustCompile(`ANNOT\((".*?")\)`)

// preprocessed is what clang -E would make of a source whose only macro is ANNOT.
func preprocessed(file txtar.File) string {
	return fmt.Sprintf("# 1 %q\n%s", file.Name, shorthand.ReplaceAll(file.Data, []byte("__attribute__((annotate($1)))")))
}

func clang(t *testing.T, text string, flags ...string) (output []byte, messages string) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "clang"), append(flags, "--target=wasm32", "-mtail-call", "-pthread", "-O2", "-o", "-", "-")...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, stderr.String()
	}
	return output, ""
}

// compile returns the text that clang last got, and the annotations and calls that came of it.
func compile(t *testing.T, name, text string) (rewritten, result string, err error) {
	f, err := Find(text)
	if err != nil {
		return "", "", err
	} else if f == nil {
		t.Fatalf("no annotation was found in %s", name)
	}
	isCXX := filepath.Ext(name) == ".cc"
	object, err := f.Compile(Options{
		CXX: isCXX, MapPath: func(path string) string { return path },
		Clang: func(text string, flags ...string) ([]byte, string, error) {
			rewritten = text
			language := map[bool]string{false: "cpp-output", true: "c++-cpp-output"}[isCXX]
			output, messages := clang(t, text, append(flags, "-x", language, "-c", "-emit-llvm")...)
			return output, messages, nil
		},
	})
	if err != nil {
		return "", "", err
	}
	return rewritten, summary(t, object), nil
}

func summary(t *testing.T, object []byte) string {
	m, err := bitcode.Read(object)
	if err == nil {
		err = m.Load()
	}
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, node := range m.NamedNodes(abi.AnnotationMetadata) {
		fmt.Fprintln(&text, node.Ref(0).Text())
	}
	for _, g := range m.Globals {
		if strings.Contains(g.Name, "__pnacl_") {
			t.Errorf("the rewriting left %s behind", g.Name)
		}
		for v := range g.Instructions() {
			if strings.HasPrefix(v.CalleeName(), "pnacl.") {
				fmt.Fprintln(&text, g.Name, "calls", v.CalleeName())
			}
		}
	}
	return text.String()
}

func isSource(file txtar.File) bool { return strings.HasPrefix(filepath.Ext(file.Name), ".c") }

func sources(t testing.TB, path string) (comment []byte, files []txtar.File) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		if isSource(file) {
			files = append(files, file)
		}
	}
	return archive.Comment, files
}

// golden compares a txtar file with its sources, each followed by what run makes of it.
func golden(t *testing.T, path string, run func(txtar.File) []txtar.File) {
	comment, files := sources(t, path)
	got := &txtar.Archive{Comment: comment}
	for _, file := range files {
		got.Files = append(append(got.Files, file), run(file)...)
	}
	want, err := os.ReadFile(path)
	if *update {
		err = os.WriteFile(path, txtar.Format(got), 0o644)
	} else if diff := cmp.Diff(string(want), string(txtar.Format(got))); diff != "" {
		t.Errorf("%s differs (-want +got); -update accepts the change:\n%s", path, diff)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRewriting(t *testing.T) {
	t.Parallel()
	golden(t, "testdata/rewriting.txtar", func(file txtar.File) []txtar.File {
		rewritten, result, err := compile(t, file.Name, preprocessed(file))
		if err != nil {
			t.Fatal(err)
		}
		return []txtar.File{{Name: "rewritten", Data: []byte(rewritten)}, {Name: "result", Data: []byte(result)}}
	})
}

func TestErrors(t *testing.T) {
	t.Parallel()
	golden(t, "testdata/errors.txtar", func(file txtar.File) []txtar.File {
		_, _, err := compile(t, file.Name, preprocessed(file))
		if err == nil {
			t.Errorf("%s compiles", file.Name)
			return nil
		}
		return []txtar.File{{Name: "error", Data: []byte(err.Error())}}
	})
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	const mark, marker = "\ufeff", "# 1 \"saved.c\"\n"
	for _, name := range []string{"n", "misspelt"} {
		source := "int twice(int n) {\n  step: __attribute__((annotate(\"\\\\ensures " + name + " > 0;\")))\n  n *= 2;\n  return n;\n}\n"
		outcome := func(text string) string {
			_, result, err := compile(t, "saved.c", text)
			return fmt.Sprint(result, err)
		}
		want, saved := outcome(marker+source), mark+strings.ReplaceAll(marker+source, "\n", "\r\n")
		throughClang, _ := clang(t, saved, "-x", "c", "-E", "-dD")
		for route, text := range map[string]string{"a source": string(throughClang), "a preprocessed file": saved} {
			if got := outcome(text); got != want {
				t.Errorf("as %s, it gives\n%s\nand not\n%s", route, got, want)
			}
		}
	}
}

func TestOtherToolsAnnotationsAreLeftAlone(t *testing.T) {
	if f, err := Find(`int x __attribute__((annotate("another tool's")));`); f != nil || err != nil {
		t.Errorf("got %v, %v", f, err)
	}
}

// FuzzFind asks that any text is refused, or rewritten without a panic. It leaves out the steps that need clang.
func FuzzFind(f *testing.F) {
	for _, path := range []string{"testdata/rewriting.txtar", "testdata/errors.txtar"} {
		_, files := sources(f, path)
		for _, file := range files {
			f.Add(preprocessed(file))
		}
	}
	f.Add(`:__attribute(annotate("\\ensures 0"))0`)
	f.Add(`__attribute__((annotate("\\ensures 0"`)
	f.Fuzz(func(_ *testing.T, text string) {
		if file, err := Find(text); err == nil && file != nil {
			file.edited(file.commonEdits())
		}
	})
}
