package tests

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/testenv"
)

// A stalledBuild has an LLVM in which one tool notes its process and then never
// ends, so a command returns only if the driver cancels that tool.
type stalledBuild struct {
	work, temp, llvm string
	environment      []string
}

// In the place of a tool. Where its arguments say FAIL_ON, it fails once another has stalled.
const stallingTool = `#!/bin/sh
case "$*" in
*--version*) exec "$REAL" "$@" ;;
*FAIL_ON*)
	until [ -s "$PIDS" ]; do sleep 0.05; done
	echo 'the first failure' >&2
	exit 1 ;;
esac
echo $$ >>"$PIDS"
exec sleep 600
`

func newStalledBuild(t *testing.T, tool, failOn string) *stalledBuild {
	b := &stalledBuild{work: t.TempDir(), temp: t.TempDir(), llvm: t.TempDir()}
	b.environment = append(append(os.Environ(), driverEnvironment(t)...), "TMPDIR="+b.temp, "PNACL_QUICK=1")
	// A program of its own, or the cache would hold its translation.
	text := "const char *volatile place = " + strconv.Quote(b.work) + "; int main(void) { return !*place; }"
	for _, name := range []string{"a.c", "b.c"} {
		must(t, os.WriteFile(filepath.Join(b.work, name), []byte(text), 0o666))
	}
	for _, args := range [][]string{{"setup"}, {"cc", "a.c", "-o", "a.pexe"}} {
		if output, err := b.command(t, args...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	for _, name := range []string{"clang", "opt", "llc", "ld.lld"} {
		real, path := testenv.Tool(t, name), filepath.Join(b.llvm, name)
		if name != tool {
			must(t, os.Symlink(real, path))
			continue
		}
		script := strings.NewReplacer("$REAL", real, "$PIDS", filepath.Join(b.llvm, "pids"), "FAIL_ON", failOn).Replace(stallingTool)
		must(t, os.WriteFile(path, []byte(script), 0o777))
	}
	b.environment = append(b.environment, "PNACL_LLVM="+b.llvm)
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *stalledBuild) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Driver(t), args...)
	cmd.Dir, cmd.Env = b.work, b.environment
	return cmd
}

func (b *stalledBuild) stalled() []string {
	pids, _ := os.ReadFile(filepath.Join(b.llvm, "pids"))
	return strings.Fields(string(pids))
}

// checkNothingLeft looks for processes, outputs and temporary files.
func (b *stalledBuild) checkNothingLeft(t *testing.T) {
	for _, pid := range b.stalled() {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s is still there", pid)
		}
	}
	for dir, want := range map[string]int{b.work: 3, b.temp: 0} {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != want {
			t.Errorf("%s holds %v (%v), not %d files", dir, entries, err, want)
		}
	}
}

func TestInterrupt(t *testing.T) {
	for _, c := range []struct {
		tool   string
		signal syscall.Signal
		args   string
	}{
		{"clang", syscall.SIGINT, "cc -c a.c b.c"},
		{"llc", syscall.SIGTERM, "cc --arch=host a.c -o out"},
		{"llc", syscall.SIGINT, "bundle -o out a.pexe"},
	} {
		t.Run(c.args, func(t *testing.T) {
			b := newStalledBuild(t, c.tool, "nothing-fails")
			cmd := b.command(t, strings.Fields(c.args)...)
			cmd.Stderr = t.Output()
			must(t, cmd.Start())
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for len(b.stalled()) == 0 {
				select {
				case err := <-ended:
					t.Fatalf("ended before %s began: %v", c.tool, err)
				case <-time.After(20 * time.Millisecond):
				}
			}
			must(t, cmd.Process.Signal(c.signal))
			if exit, ok := errors.AsType[*exec.ExitError](<-ended); !ok || exit.ExitCode() != 128+int(c.signal) {
				t.Errorf("ended with %v", exit)
			}
			b.checkNothingLeft(t)
		})
	}
}

func TestFirstFailureCancelsTheRest(t *testing.T) {
	for _, c := range []struct{ tool, failOn, args string }{
		{"clang", "b.c", "cc -j2 a.c b.c -o out"},
		{"llc", "riscv64", "bundle -j8 -o out a.pexe"},
	} {
		t.Run(c.args, func(t *testing.T) {
			b := newStalledBuild(t, c.tool, c.failOn)
			output, err := b.command(t, strings.Fields(c.args)...).CombinedOutput()
			if err == nil || strings.Count(string(output), "the first failure") != 1 || strings.Contains(string(output), "cancel") {
				t.Errorf("ended with %v, and printed:\n%s", err, output)
			}
			b.checkNothingLeft(t)
		})
	}
}
