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

	"github.com/rules-pnacl/pnacl/internal/testenv"
)

// TestRunningProcess looks at a program from outside, through the kernel.
func TestRunningProcess(t *testing.T) {
	testenv.Long(t)
	p := translate(t, compile(t, "testdata/waits.c"), "host")
	cmd := p.command(t.Context(), t, testCase{})
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(output)
	if lines.Scan(); lines.Text() != "waiting" {
		t.Fatalf("the program said %q", lines.Text())
	}

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	must(t, err)
	for _, want := range []string{"NoNewPrivs:\t1", "Seccomp:\t2"} {
		if !strings.Contains(string(status), want) {
			t.Errorf("its status lacks %q", want)
		}
	}
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", cmd.Process.Pid))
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

	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if lines.Scan(); lines.Text() != "recorded 4000" {
		t.Errorf("after a signal, the program said %q", lines.Text())
	}
	must(t, cmd.Wait())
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
