package tests

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A stalledBuild has an LLVM in which one tool never ends, so a command
// returns only if the driver cancels that tool.
type stalledBuild struct {
	work, temp, llvm string
	environment      []string
	seconds          string // that the tool sleeps; they tell its processes from all others
	messages         strings.Builder
}

const stallingTool = `#!/bin/sh
[ "$1" != --version ] || exec %q --version
exec sleep %s
`

func newStalledBuild(t *testing.T, tool string) *stalledBuild {
	b := &stalledBuild{work: t.TempDir(), temp: t.TempDir(), llvm: t.TempDir(), seconds: fmt.Sprint("300.", time.Now().UnixNano())}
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
	for _, name := range []string{"clang", "opt", "llc", "llvm-mc", "ld.lld"} {
		real, path := testenv.Tool(t, name), filepath.Join(b.llvm, name)
		if name != tool {
			must(t, os.Symlink(real, path))
			continue
		}
		must(t, os.WriteFile(path, fmt.Appendf(nil, stallingTool, real, b.seconds), 0o777))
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

// stalled lists the processes of the tool.
func (b *stalledBuild) stalled() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); string(line) == "sleep\x00"+b.seconds+"\x00" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// disturb starts the driver, calls act once two jobs have stalled, checks that
// nothing is left when the driver has ended, and returns its exit status.
func (b *stalledBuild) disturb(t *testing.T, args string, act func(driver, tool int) error) int {
	cmd := b.command(t, strings.Fields(args)...)
	cmd.Stderr = &b.messages
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(b.stalled()) < 2 {
		select {
		case err := <-ended:
			t.Fatalf("ended before two jobs began: %v\n%s", err, &b.messages)
		case <-time.After(100 * time.Millisecond):
		}
	}
	must(t, act(cmd.Process.Pid, b.stalled()[0]))
	select {
	case <-ended:
	case <-time.After(2 * time.Minute):
		t.Fatal("the driver waits for its other jobs")
	}
	b.checkNothingLeft(t)
	return cmd.ProcessState.ExitCode()
}

func (b *stalledBuild) checkNothingLeft(t *testing.T) {
	if pids := b.stalled(); len(pids) > 0 {
		t.Errorf("the processes %v are still there", pids)
	}
	for dir, want := range map[string]int{b.work: 3, b.temp: 0} {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != want {
			t.Errorf("%s holds %v (%v), not %d files", dir, entries, err, want)
		}
	}
}

var stalledCommands = map[string]string{"clang": "cc -j2 a.c b.c -o out", "llc": "bundle -j2 -o out a.pexe"}

func TestInterrupt(t *testing.T) {
	// A shell's background job ignores SIGINT, and so would the driver. A handler is not inherited.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGINT)
	defer signal.Stop(handled)
	for tool, args := range stalledCommands {
		t.Run(tool, func(t *testing.T) {
			b := newStalledBuild(t, tool)
			for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
				status := b.disturb(t, args, func(driver, _ int) error { return syscall.Kill(driver, sig) })
				if status != 128+int(sig) || b.messages.Len() > 0 {
					t.Errorf("after %v, ended with status %d, and printed:\n%s", sig, status, &b.messages)
				}
			}
		})
	}
}

func TestFirstFailureCancelsTheRest(t *testing.T) {
	for tool, args := range stalledCommands {
		t.Run(tool, func(t *testing.T) {
			b := newStalledBuild(t, tool)
			status := b.disturb(t, args, func(_, tool int) error { return syscall.Kill(tool, syscall.SIGKILL) })
			messages := b.messages.String()
			if status != 1 || strings.Count(messages, "error:") != 1 || !strings.Contains(messages, "signal: killed") {
				t.Errorf("ended with status %d, and printed:\n%s", status, messages)
			}
		})
	}
}

// The real clang, stalled on a header that is a pipe, has begun its output.
func TestInterruptedClangLeavesNothing(t *testing.T) {
	b := newStalledBuild(t, "no tool")
	header := filepath.Join(b.llvm, "pipe.h")
	must(t, syscall.Mkfifo(header, 0o666))
	cmd := b.command(t, "cc", "-c", "-include", header, "a.c")
	must(t, cmd.Start())
	pipe, err := os.OpenFile(header, os.O_WRONLY, 0) // returns once clang has opened it
	must(t, err)
	defer func() { must(t, pipe.Close()) }()
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if cmd.Wait() == nil {
		t.Error("the driver succeeded")
	}
	b.checkNothingLeft(t)
}
