package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// run returns all that a command prints. The driver is on its PATH.
func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(testenv.Driver(t))+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words, err, output)
	}
	return string(output)
}

// TestOpeningExamples saves each block of a page that starts with a file's name in a comment, and types the commands
// of the page's first console block. In the output that the page shows, "..." stands for anything.
func TestOpeningExamples(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for _, name := range strings.Fields("abi ami backtraces bitcode cli coverage cxx flags fuzzing hosting-js libc linearization linking modules network profiling runtime sanitizers secrets security unwinding validator wasm") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page, dir := savePage(t, name)
			session := matches("(?s)```console\n\\$ (.*?)\n```", page)
			if session == nil {
				t.Fatal("the page has no console block")
			}
			if err := os.Symlink(testenv.NodeModules(t), filepath.Join(dir, "node_modules")); err != nil { // in place of npm install
				t.Fatal(err)
			}
			typeCommands(t, dir, session[0][1])
		})
	}
}

// TestDebuggingPage types all of its console blocks.
func TestDebuggingPage(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	page, dir := savePage(t, "debugging")
	sessions := matches("(?s)```console\n\\$ (.*?)\n```", page)
	if len(sessions) < 2 {
		t.Fatal("the page has lost its console blocks")
	}
	for _, session := range sessions {
		typeCommands(t, dir, session[1])
	}
}

// savePage writes the page's files to a new folder.
func savePage(t *testing.T, name string) (page, dir string) {
	page, dir = read(t, filepath.Join(testenv.Root(t), "docs", name+".md")), t.TempDir()
	for _, block := range matches("(?s)```\\w+\n(/[/*] (\\w+\\.\\w+)[ \n].*?)```", page) {
		if err := os.WriteFile(filepath.Join(dir, block[2]), []byte(block[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return page, dir
}

// typeCommands also types what follows gdb's prompts, which a pipe does not echo.
func typeCommands(t *testing.T, dir, session string) {
	prompt := regexp.MustCompile(`(?m)^\(gdb\) (.*\n)`)
	for step := range strings.SplitSeq(session, "\n$ ") {
		command, shown, _ := strings.Cut(step, "\n")
		var typed string
		for _, line := range prompt.FindAllStringSubmatch(shown, -1) {
			typed += line[1]
		}
		if typed != "" {
			command, shown = `printf %s "$0" | `+command, prompt.ReplaceAllString(shown, "(gdb) ")+"..."
		}
		if strings.Contains(command, "gdb") { // how many lines it adds differs between machines
			shown = strings.NewReplacer("\n...\n", "...", "...\n", "...", "\n...", "...").Replace(shown)
		}
		got := strings.TrimSpace(run(t, dir, "sh", "-c", command+"\ntrue", typed)) // some show an error
		if matches("(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*")+"$", got) == nil {
			t.Fatalf("$ %s\n%s\nbut the page shows:\n%s", command, got, shown)
		}
	}
}

func TestGoHostExample(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	example, out := filepath.Join(testenv.Root(t), "examples/host-go"), t.TempDir()
	output := run(t, ".", "env", "PNACL=pnacl", "PNACL_DISTDIR="+testenv.DistDir(t), filepath.Join(example, "run"), out)

	const native = `#include <stdio.h>
#include <zlib.h>
int main(void) {
  static Bytef text[1 << 20], packed[1 << 20];
  uLongf size = fread(text, 1, sizeof text, stdin), room = sizeof packed;
  compress(packed, &room, text, size);
  printf("%lu bytes became %lu\n", size, room);
}`
	sizes := run(t, filepath.Join(out, "zlib-src"), "sh", "-c",
		`printf %s "$0" | gcc -I. -xc - adler32.c compress.c crc32.c deflate.c trees.c zutil.c && ./a.out <zlib.h`, native)
	want := "\nzlib: " + sizes + "broken: pnacl: trap: invalid memory access\n\tin copy_block\n\tin compress\n(\tin .*\n)*zlib again: " + sizes + "$"
	if matches(want, output) == nil {
		t.Errorf("the output does not match %q:\n%s", want, output)
	}
	if said := run(t, out, "go", "vet", "main.go") + run(t, out, "gofmt", "-d", "main.go"); said != "" {
		t.Error(said)
	}
}
