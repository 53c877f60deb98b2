//go:build large

package kernels

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var only = flag.String("only", "", "run only the tests that match, in each suite")

// A kernel is one of Debian's, and the machine that boots it.
type kernel struct {
	name, arch, debianArch, triple string
	pageKiB                        int
	qemu, console                  string
}

// The CPUs lack pointer authentication, which is very slow to emulate.
var kernels = []kernel{
	{"arm", "arm", "armhf", "arm-linux-gnueabihf", 4, "qemu-system-arm -M virt,highmem=off -cpu cortex-a15", "ttyAMA0"},
	{"arm64", "aarch64", "arm64", "aarch64-linux-gnu", 4, "qemu-system-aarch64 -M virt -cpu cortex-a53", "ttyAMA0"},
	{"arm64-16k", "aarch64", "arm64", "aarch64-linux-gnu", 16, "qemu-system-aarch64 -M virt -cpu neoverse-n1", "ttyAMA0"},
	{"riscv64", "riscv64", "riscv64", "riscv64-linux-gnu", 4, "qemu-system-riscv64 -M virt", "ttyS0"},
}

// A suite is some of a package's tests. Those in needs must be seen to pass, so that a new name cannot drop them.
type suite struct{ name, dir, run, flags, needs string }

var suites = []suite{
	{
		name: "libc", dir: "tests", run: "^TestLibcSuitesInLibrary$|^TestScript$/^(libc|libc-signals|large-files|sockets|stack)$",
		needs: "TestLibcSuitesInLibrary TestScript/libc TestScript/libc-signals TestScript/large-files TestScript/sockets TestScript/stack",
	},
	{
		name: "security", dir: "tests/security", flags: "-test.skip=Refused", // which runs nothing
		needs: "TestSeccompAndLandlock TestRunningProcess TestC TestCAsLibrary TestHandmade TestNetwork",
	},
	{
		// With one CPU, each call to a server first spins in vain, which is slow to emulate.
		name: "host", dir: "host", flags: "-cycles=50 -test.skip='OtherISAs|MatchesHeader|Thousand|EndlessNesting/separate'",
		needs: "TestServerIsConfined TestLibraryFails TestCancel",
	},
	{name: "hostc", dir: "tests/hostc", run: "^TestHosts$/^(arm|aarch64|riscv64)$", flags: "-emulate-all", needs: "TestHosts/$ARCH"},
}

func TestKernels(t *testing.T) {
	for _, k := range kernels {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			g := boot(t, k)
			said := g.run(t, "uname -srm && grep -m1 KernelPageSize /proc/self/smaps")
			if !strings.Contains(said, fmt.Sprintf(" %d kB", k.pageKiB)) {
				t.Fatalf("the pages do not have %d KiB: %s", k.pageKiB, said)
			}
			t.Log(strings.Join(strings.Fields(said), " "))
			for _, s := range suites {
				t.Run(s.name, func(t *testing.T) { s.runIn(t, g) })
			}
		})
	}
}

func (s suite) runIn(t *testing.T, g *guest) {
	said := g.run(t, fmt.Sprintf(`su tester -c "cd '%s' && PATH=/usr/bin TMPDIR=$(readlink /work) PNACL_TEST_ARCH=%s `+
		`/tests/%s -test.v -test.parallel=1 -test.run='%s' %s" || { dmesg -c | grep 'audit.*syscall='; false; }`,
		filepath.Join(testenv.Root(t), s.dir), g.arch, s.name, cmp.Or(*only, s.run), s.flags))
	for name := range strings.FieldsSeq(strings.ReplaceAll(s.needs, "$ARCH", g.arch)) {
		if *only == "" && !strings.Contains(said, "--- PASS: "+name+" ") {
			t.Errorf("%s did not pass", name)
		}
	}
	t.Logf("%d passed, %d failed, %d skipped", strings.Count(said, "--- PASS"), strings.Count(said, "--- FAIL"), strings.Count(said, "--- SKIP"))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
