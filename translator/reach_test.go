package translator_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// runOn returns the path of a program, which must exit with 100.
func runOn(t *testing.T, arch, text string, level int) string {
	t.Helper()
	target, _ := isa.Lookup(arch)
	path := filepath.Join(t.TempDir(), "nexe")
	if err := os.WriteFile(path, translateText(t, text, arch, level), 0o755); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(testenv.Tool(t, target.Qemu), path)
	if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 100 {
		t.Errorf("on %s at -O%d it exits with %d: %s", arch, level, run.ProcessState.ExitCode(), out)
	}
	return path
}

// A program of 128 MiB takes too long to translate, so the reach is made small instead.
func TestFarCallsOnAArch64(t *testing.T) {
	target, _ := isa.Lookup("aarch64")
	defer func(reach uint64) { target.CallReach = reach }(target.CallReach)
	target.CallReach = 1
	path := runOn(t, "aarch64", readText(t, "testdata/awkward.ll"), 2)
	code, err := exec.Command(testenv.Tool(t, "llvm-objdump"), "-d", "--section="+nexe.Section, path).Output()
	if err != nil {
		t.Fatal(err)
	}
	if near := regexp.MustCompile(`\tbl?\t.*<[^+]*>`).Find(code); near != nil {
		t.Errorf("a near call is left: %s", near)
	}
}

var pointers = flag.Int("pointers", 600, "how many pointers the function with the large frame keeps")

// largeFunction keeps pointers across calls, so that each is spilled and each access needs a repair. Its loop and its test
// of a bit span all those accesses. It returns 100.
func largeFunction(count int) string {
	var s strings.Builder
	s.WriteString(`@words = internal global [16 x i8] zeroinitializer, align 8
@pointer = internal global <{ ptr }> <{ ptr @words }>, align 4
define internal void @nothing() noinline {
  store volatile i32 0, ptr @words
  ret void
}
define internal i32 @large() noinline {
entry:
`)
	for i := range count {
		fmt.Fprintf(&s, "%%p%d = load volatile ptr, ptr @pointer\n", i)
	}
	s.WriteString(`br label %loop
loop:
%round = phi i32 [0, %entry], [%next, %end]
%bit = and i32 %round, 4
%skips = icmp ne i32 %bit, 0
br i1 %skips, label %end, label %block0
`)
	for i := range count {
		fmt.Fprintf(&s, `block%d:
%%q%[1]d = getelementptr inbounds i8, ptr %%p%[1]d, i32 8
%%old%[1]d = load volatile i32, ptr %%q%[1]d, align 4
%%new%[1]d = add i32 %%old%[1]d, 1
store volatile i32 %%new%[1]d, ptr %%q%[1]d, align 4
`, i)
		if i%20 == 0 {
			fmt.Fprintf(&s, "%%is%d = icmp eq i32 %%round, 1\nbr i1 %%is%[1]d, label %%call%[1]d, label %%block%[2]d\ncall%[1]d:\ncall void @nothing()\n", i, i+1)
		}
		fmt.Fprintf(&s, "br label %%block%d\n", i+1)
	}
	fmt.Fprintf(&s, `block%d:
br label %%end
end:
%%next = add i32 %%round, 1
%%again = icmp ult i32 %%next, 6
br i1 %%again, label %%loop, label %%done
done:
%%total = load volatile i32, ptr %%q
%%status = sub i32 %%total, %d
ret i32 %%status
}
`, count, 4*count-100)
	return strings.Replace(s.String(), "entry:\n", "entry:\n%q = getelementptr i8, ptr @words, i32 8\n", 1)
}

func TestLargeFrameAndFarBranches(t *testing.T) {
	large := largeFunction(*pointers)
	program := large + `declare i32 @__pnacl_exit(i32)
define void @_start() {
  %status = call i32 @large()
  %never = call i32 @__pnacl_exit(i32 %status)
  unreachable
}
!pnacl.abi = !{!0}
!0 = !{i32 2}
`
	library := strings.Replace(readText(t, "testdata/library.ll"), "%sum = add i32 %a, %b", "%sum = call i32 @large()", 1) + large
	for _, arch := range []string{"aarch64", "riscv64"} {
		for _, level := range []int{0, 2} {
			runOn(t, arch, program, level)
			translateText(t, library, arch, level)
		}
	}
}
