package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// TestExec starts itself again, since Exec replaces its process. One of the two ISAs at least needs qemu.
func TestExec(t *testing.T) {
	if path := os.Getenv("NEXE_TO_EXEC"); path != "" {
		t.Fatal(must(new(Client).Prepare(t.Context(), path)).Exec([]string{"-L", "ok"}, Grants{}))
	}
	for _, arch := range []string{"x86-64", "aarch64"} {
		path, qemu := saved(t, nexeOf(t, arch, exiting[arch])), testenv.Tool(t, must(isa.Lookup(arch)).Qemu)
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestExec$")
		cmd.Env = []string{"NEXE_TO_EXEC=" + path, "PATH=" + filepath.Dir(qemu), "HOME=" + t.TempDir()}
		if output, err := cmd.CombinedOutput(); len(output) > 0 || cmd.ProcessState.ExitCode() != 3 {
			t.Errorf("%s writes %q and ends with %v", arch, output, err)
		}
	}
}

func TestExecRefuses(t *testing.T) {
	riscv := nexeOf(t, "riscv64", "ret")
	t.Setenv("PATH", "")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	must(0, os.WriteFile("file", nil, 0o644))
	p := Program{Name: "app", Target: must(isa.Lookup("riscv64")), Nexe: riscv}
	traced := p
	traced.TracePath = "trace"
	for want, err := range map[string]error{
		"this needs qemu-riscv64, to emulate riscv64\n  install the package qemu-user":                                      p.Exec(nil, Grants{}),
		"--trace needs the simulator, which runs riscv32-ami and not riscv64\n  'pnacl leaks' compares traces on every ISA": traced.Exec(nil, Grants{}),
		"cannot grant gone: no such file or directory":                                                                      p.Exec(nil, Grants{Dirs: []string{"gone"}}),
		"cannot grant file: it is not a folder; grant the folder that holds it":                                             p.Exec(nil, Grants{ReadOnlyDirs: []string{"file"}}),
		`--env PNACL_DIRS=/: a program cannot be given a variable named "PNACL_DIRS"`:                                       p.Exec(nil, Grants{Env: []string{"PNACL_DIRS=/"}}),
	} {
		if fmt.Sprint(err) != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func TestEnvironmentHoldsOnlyTheGrants(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(dir)
	must(0, os.Mkdir("a:b=c", 0o755))
	t.Setenv("PNACL_DIRS", "/")
	t.Setenv("ASKED", "yes")
	t.Setenv("PRIVATE", "no")
	p := Program{Name: "app", DataDir: "/cache"}
	got := must(p.Environment(Grants{
		Dirs: []string{"a:b=c", "a:b=c=/work"}, ReadOnlyDirs: []string{"."}, Env: []string{"GIVEN=a=b", "ASKED", "NOT_SET_ANYWHERE"},
		MaxMemory: 1 << 20, Timeout: 1500 * time.Millisecond,
	}))
	want := []string{
		"ASKED=yes", "GIVEN=a=b", "PNACL_ARGV0=app", `PNACL_DIRS=a\:b\=c:` + dir + `/a\:b\=c=/work`, "PNACL_READONLY_DIRS=.:/cache=/data",
		"PNACL_ENV=*", "PNACL_MEMORY_LIMIT=1048576", "PNACL_TIME_LIMIT=1.5",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	all := must(p.Environment(Grants{Env: []string{"ASKED=instead", "*"}}))
	for entry, wanted := range map[string]bool{"PRIVATE=no": true, "ASKED=instead": true, "ASKED=yes": false, "PNACL_DIRS=/": false} {
		if slices.Contains(all, entry) != wanted {
			t.Errorf("with *, whether the program gets %s should be %v", entry, wanted)
		}
	}
}
