package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// TestLibcSuitesInLibrary runs the suites of Script/libc and Script/libc-signals on the embedded runtime.
// It leaves out those that need the process's timers, its signals or its terminal.
func TestLibcSuitesInLibrary(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	suites := strings.Fields(`strings rounding sorting malloc mmap advice walks requests stdio descriptors directories pipes clocks entropy
		stress threads cancellation reuse`)
	run := func(t *testing.T, dir string, words ...string) string {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PNACL_DIRS=.")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", words, err, out)
		}
		return string(out)
	}
	sources, _ := filepath.Glob("testdata/libc/*.c")
	pexe := filepath.Join(t.TempDir(), "libc.pexe")
	run(t, ".", slices.Concat([]string{testenv.Driver(t), "cc", "-O1", "-fno-builtin", "-w", "-o", pexe}, testenv.AsLibrary, sources)...)
	for _, arch := range testenv.HostArches(t) {
		t.Run(arch, func(t *testing.T) {
			target, err := isa.Lookup(arch)
			if err != nil {
				t.Fatal(err)
			}
			module := filepath.Join(t.TempDir(), "libc.module")
			run(t, ".", testenv.Driver(t), "translate", "--arch", target.Name, "-o", module, pexe)
			out := run(t, t.TempDir(), slices.Concat(testenv.LibraryHost(t, target), []string{"inside", module}, suites)...)
			if strings.Count(out, " ok\n") != len(suites) {
				t.Errorf("not every suite ran:\n%s", out)
			}
		})
	}
}
