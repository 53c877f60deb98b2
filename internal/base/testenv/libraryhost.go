package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// AsLibrary are the flags that link a program as a library for LibraryHost.
var AsLibrary = []string{"--library", "-DAS_LIBRARY", "-Dmain=library_main", "-Wl,--export=library_main"}

// LibraryHost builds tests/testdata/libraryhost for an ISA, and returns the words that start it.
func LibraryHost(t testing.TB, target *isa.Target) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	cmd := exec.Command("go", "build", "-o", path, "./tests/testdata/libraryhost")
	cmd.Dir, cmd.Env = Root(t), append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+target.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building the host: %v\n%s", err, out)
	}
	if target.RunsHere() {
		return []string{path}
	}
	return []string{Tool(t, target.Qemu), path}
}
