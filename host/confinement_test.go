package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/host"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// TestServerIsConfined asks the kernel about each thread of a library's own process.
func TestServerIsConfined(t *testing.T) {
	testenv.Long(t) // which also leaves it out under qemu-user
	newProbe(t, host.WithSeparateProcess()).want(3, "add", 1, 2)
	threads := 0
	for _, path := range must(filepath.Glob("/proc/[0-9]*/task/*/status")) {
		status, _ := os.ReadFile(path) // another process may have ended
		if !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			continue
		}
		if threads++; !strings.Contains(string(status), "\nNoNewPrivs:\t1\nSeccomp:\t2\n") {
			t.Errorf("a thread has no seccomp filter:\n%s", status)
		}
	}
	if threads < 2 {
		t.Errorf("found %d threads of the server", threads)
	}
}
