package security

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// TestRunningProcess looks at a program from outside, and sends it a signal.
func TestRunningProcess(t *testing.T) {
	testenv.Long(t)
	pexe := compile(t, "testdata/waits.c")
	for _, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			p := translate(t, pexe, arch, "-O0")
			watch(t, p, p.command(t.Context(), t, testCase{}))
			if p.target.RunsHere() { // the largest stack limit makes the kernel lay out the process anew
				watch(t, p, exec.CommandContext(t.Context(), "sh", "-c", `ulimit -s "$(ulimit -H -s)" && exec "$0"`, p.nexe))
			}
		})
	}
}

func watch(t *testing.T, p *program, cmd *exec.Cmd) {
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(output)
	if lines.Scan(); lines.Text() != "waiting" {
		t.Fatalf("the program said %q", lines.Text())
	}
	if p.target.RunsHere() {
		inspect(t, p, cmd.Process.Pid)
	}
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if lines.Scan(); lines.Text() != "recorded 4000" {
		t.Errorf("after a signal, the program said %q", lines.Text())
	}
	must(t, cmd.Wait())
}

// inspect asks the kernel how a process is confined.
func inspect(t *testing.T, p *program, pid int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	for _, want := range []string{"NoNewPrivs:\t1", "Seccomp:\t2"} {
		if !strings.Contains(string(status), want) {
			t.Errorf("its status lacks %q", want)
		}
	}
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	must(t, err)
	reserved := uint64(0x10000)
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var rights string
		_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &rights)
		must(t, err)
		inside := start < p.target.Reserve
		if inside && start == reserved {
			reserved = end
		}
		if strings.Contains(rights, "x") && (inside || strings.Contains(rights, "w")) || inside && end > 1<<30 && rights != "---p" {
			t.Errorf("it has the mapping %s", line)
		}
	}
	if reserved < p.target.Reserve {
		t.Errorf("the sandbox has a hole at %#x:\n%s", reserved, maps)
	}
}

// BenchmarkStartUp runs an empty program, as a nexe and as a static native one.
func BenchmarkStartUp(b *testing.B) {
	source, native := filepath.Join(b.TempDir(), "empty.c"), filepath.Join(b.TempDir(), "native")
	must(b, os.WriteFile(source, []byte("int main(void) { return 0; }\n"), 0o644))
	must(b, exec.Command(testenv.Tool(b, "clang"), "-O2", "-static", source, "-o", native).Run())
	for _, peer := range [][2]string{{"native", native}, {"nexe", translate(b, compile(b, source), "host").nexe}} {
		b.Run(peer[0], func(b *testing.B) {
			for b.Loop() {
				cmd := exec.Command(peer[1])
				cmd.Env = []string{"PNACL_DIRS=."}
				must(b, cmd.Run())
			}
		})
	}
}
