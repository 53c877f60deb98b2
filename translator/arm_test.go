package translator_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// runOnArm returns the path of a program, which must exit with 100.
func runOnArm(t *testing.T, text string, level int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nexe")
	if err := os.WriteFile(path, translateText(t, text, "arm", level), 0o755); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(testenv.Tool(t, "qemu-arm"), path)
	if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 100 {
		t.Errorf("at -O%d it exits with %d: %s", level, run.ProcessState.ExitCode(), out)
	}
	return path
}

// A program of 32 MiB takes minutes to translate, so the reach is made small instead.
func TestCodeBeyondTheReachOfACall(t *testing.T) {
	arm, _ := isa.Lookup("arm")
	defer func(reach uint64) { arm.CallReach = reach }(arm.CallReach)
	arm.CallReach = 1
	path := runOnArm(t, readText(t, "testdata/awkward.ll"), 2)
	code, err := exec.Command(testenv.Tool(t, "llvm-objdump"), "-d", "--section="+nexe.Section, path).Output()
	if err != nil || !bytes.Contains(code, []byte("\tblx\t")) {
		t.Fatalf("llvm-objdump shows no far call: %v", err)
	}
	for line := range strings.Lines(string(code)) {
		if strings.Contains(line, "\tbl\t") || strings.Contains(line, "\tb\t") && !strings.Contains(line, "+0x") {
			t.Errorf("a near call is left: %s", line)
		}
	}
}

// Past 4 KiB an access cannot reach a slot from sp, and past 1 KiB that of a float cannot.
func TestLargeFrameOnArm(t *testing.T) {
	const count = 1200
	var text strings.Builder
	text.WriteString(`@cell = internal global [8 x i8] c"\01\00\00\00\00\00\00\00", align 8
declare i32 @__pnacl_exit(i32)
define internal void @nothing() noinline {
  store volatile i32 1, ptr @cell
  ret void
}
define void @_start() {
`)
	for i := range count {
		fmt.Fprintf(&text, "%%n%d = load volatile i32, ptr @cell\n%%d%[1]d = sitofp i32 %%n%[1]d to double\n", i)
	}
	text.WriteString("%sum0 = fadd double 0.0, 0.0\nbr label %block0\n")
	for i := range count {
		fmt.Fprintf(&text, `block%d:
%%x%[1]d = uitofp i32 %%n%[1]d to double
%%y%[1]d = fmul double %%x%[1]d, %%d%[1]d
%%sum%[2]d = fadd double %%sum%[1]d, %%y%[1]d
`, i, i+1)
		if i%50 == 0 {
			fmt.Fprintf(&text, "%%is%d = icmp eq i32 %%n%[1]d, 1\nbr i1 %%is%[1]d, label %%call%[1]d, label %%block%[2]d\ncall%[1]d:\ncall void @nothing()\n", i, i+1)
		}
		fmt.Fprintf(&text, "br label %%block%d\n", i+1)
	}
	fmt.Fprintf(&text, `block%d:
%%total = fptosi double %%sum%[1]d to i32
%%status = sub i32 %%total, %[2]d
%%never = call i32 @__pnacl_exit(i32 %%status)
unreachable
}
!pnacl.abi = !{!0}
!0 = !{i32 2}
`, count, count-100)
	for _, level := range []int{0, 2} {
		runOnArm(t, text.String(), level)
	}
}
