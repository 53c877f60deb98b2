package differential

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// output runs a command that must succeed, in dir.
func output(t *testing.T, dir string, words ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%.1000s\nlast output: %q", filepath.Base(words[0]), words[1:], err, &stderr, out[max(len(out)-80, 0):])
	}
	return out
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// everywhere translates a pexe for each ISA at one level, runs it, and hands its output to check, in a subtest.
func everywhere(t *testing.T, pexe, level string, check func(*testing.T, []byte)) {
	for _, arch := range testenv.Arches(t) {
		t.Run(arch+level, func(t *testing.T) {
			dir, driver := t.TempDir(), testenv.Driver(t)
			output(t, dir, driver, "translate", "--arch", arch, level, "-o", "nexe", pexe)
			check(t, output(t, dir, driver, "run", "--arch", arch, "nexe"))
		})
	}
}
