package hostc

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

const nativeZlib = `#include <stdio.h>
#include <zlib.h>
int main(void) {
  static Bytef text[1 << 20], packed[1 << 20];
  uLongf size = fread(text, 1, sizeof text, fopen("zlib.h", "r")), room = sizeof packed;
  compress(packed, &room, text, size);
  printf("%lu bytes became %lu", size, room);
}`

func TestExample(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	zlib := testenv.Source(t, "zlib")
	writeFile(t, filepath.Join(zlib, "native.c"), nativeZlib)
	run(t, zlib, strings.Fields("gcc -I. -o native native.c adler32.c compress.c crc32.c deflate.c trees.c zutil.c")...)
	sizes := run(t, zlib, filepath.Join(zlib, "native"))

	example := exec.CommandContext(t.Context(), filepath.Join(testenv.Root(t), "examples/host-cxx/run"), zlib, t.TempDir())
	example.Env = append(os.Environ(), "PNACL="+testenv.Driver(t), "CXX=g++")
	output, err := example.CombinedOutput()
	want := regexp.MustCompile(`^zlib: ` + sizes + `\nbroken: trap: .*\n(.*\n)*compress\n(.*\n)*zlib again: ` + sizes + `\n$`)
	if err != nil || !want.Match(output) {
		t.Errorf("%v, and the output does not match %s:\n%s", err, want, output)
	}
}

func writeFile(t testing.TB, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// TestManual builds the programs of docs/hosting-c.md as that page says.
func TestManual(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs/hosting-c.md"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(/[/*] (\\w+\\.\\w+)[ \n].*?)```").FindAllStringSubmatch(string(page), -1) {
		writeFile(t, filepath.Join(dir, block[2]), block[1])
	}
	commands := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(page))[1]
	shell := command(t, dir, "sh", "-ec", commands)
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(testenv.Driver(t))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	if err != nil || len(output) == 0 || !strings.Contains(string(page), "```\n"+string(output)+"```") {
		t.Errorf("%v, and the page does not show:\n%s", err, output)
	}
}
