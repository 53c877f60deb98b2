package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/trace"
)

// Many RISC-V boards leave a misaligned access to the kernel. qemu watches for one, and native clang gives the result.
func TestRISCVBaselineMakesNoMisalignedAccess(t *testing.T) {
	testenv.Long(t)
	const source = "testdata/alignment/accesses.c"
	dir, clang, qemu, driver := t.TempDir(), testenv.Tool(t, "clang"), testenv.Tool(t, "qemu-riscv64"), testenv.Driver(t)
	plugin, native, pexe, nexe := filepath.Join(dir, "plugin.so"), filepath.Join(dir, "native"), filepath.Join(dir, "pexe"), filepath.Join(dir, "nexe")
	run := func(stdin []byte, name string, args ...string) (stdout, stderr string) {
		t.Helper()
		var out, messages bytes.Buffer
		cmd := exec.Command(name, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &out, &messages
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, &messages)
		}
		return out.String(), messages.String()
	}
	_, flags, err := trace.PluginBuild(t.Context(), qemu)
	if err != nil {
		t.Fatal(err)
	}
	watcher, err := os.ReadFile("testdata/alignment/plugin.c")
	if err != nil {
		t.Fatal(err)
	}
	run(watcher, clang, append(flags, "-o", plugin)...)
	run(nil, clang, source, "-o", native)
	want, _ := run(nil, native)

	run(nil, driver, "cc", "-O2", source, "-o", pexe)
	for _, c := range []struct {
		flag       string
		misaligned bool
	}{{"-O2", false}, {"-O0", false}, {"-mattr=+unaligned-scalar-mem", true}} {
		run(nil, driver, "translate", "--arch", "riscv64", c.flag, pexe, "-o", nexe)
		if got, reports := run(nil, qemu, "-plugin", plugin, nexe); got != want || (reports != "") != c.misaligned {
			t.Errorf("with %s: got %q, want %q; misaligned accesses are expected: %v\n%s", c.flag, got, want, c.misaligned, reports)
		}
	}
}
