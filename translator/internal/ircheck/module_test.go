package ircheck

import (
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// soundModule is for aarch64. It reaches the sandbox, a thread word, the table of pages, a service and the trap.
const soundModule = `
declare i64 @llvm.read_register.i64(metadata)

define void @f.pnacl(i32 %p) null_pointer_is_valid section "pnacl_text" {
  %base = call i64 @llvm.read_register.i64(metadata !{!"x27"})
  %start = inttoptr i64 %base to ptr
  %offset = zext i32 %p to i64
  %at = getelementptr i8, ptr %start, i64 %offset
  %before = getelementptr i8, ptr %at, i64 -8
  %value = load i32, ptr %before, align 1

  %sp = call i64 @llvm.read_register.i64(metadata !{!"sp"})
  %last = or i64 %sp, 8388607
  %end = inttoptr i64 %last to ptr
  %word = getelementptr i8, ptr %end, i64 -51
  store i32 %value, ptr %word, align 4

  %pages.at = getelementptr i8, ptr %end, i64 -39
  %pages = load ptr, ptr %pages.at, align 8
  %page = lshr i32 %p, 16
  %index = zext i32 %page to i64
  %rights.at = getelementptr i8, ptr %pages, i64 %index
  %rights = load i8, ptr %rights.at, align 1

  %services.at = getelementptr i8, ptr %end, i64 -47
  %services = load ptr, ptr %services.at, align 8
  %slot = getelementptr ptr, ptr %services, i32 0
  %exit = load ptr, ptr %slot, align 8
  %status = call i32 %exit(i32 1)

  %trap.at = getelementptr i8, ptr %end, i64 -31
  %trap = load ptr, ptr %trap.at, align 8
  call void %trap(i32 1, ptr null)
  unreachable
}`

// soundSegment is for x86-64. Its index reaches exactly the lowest byte of the guard.
const soundSegment = `
define i32 @f.pnacl(i32 %p, i32 %i) null_pointer_is_valid section "pnacl_text" {
  %offset = zext i32 %p to i64
  %index = sext i32 %i to i64
  %at = inttoptr i64 %offset to ptr addrspace(256)
  %element = getelementptr [8 x i8], ptr addrspace(256) %at, i64 %index
  %field = getelementptr i8, ptr addrspace(256) %element, i64 -65536
  %value = load i32, ptr addrspace(256) %field, align 1
  ret i32 %value
}`

func checkForm(t *testing.T, arch string, asModule bool, text string) error {
	t.Helper()
	target, err := isa.Lookup(arch)
	if err == nil && asModule {
		target, err = target.ForModule()
	}
	if err != nil {
		t.Fatal(err)
	}
	m := irtest.Parse(t, text)
	if read := m.Find("llvm.read_register.i64"); read != nil {
		read.Attrs = nil // llvm-as adds them
	}
	return Check(m, target)
}

func TestModuleCodeIsOnlyForModules(t *testing.T) {
	for arch, text := range map[string]string{"aarch64": soundModule, "x86-64": soundSegment} {
		if err := checkForm(t, arch, true, text); err != nil {
			t.Errorf("%s: %v", arch, err)
		}
		if checkForm(t, arch, false, text) == nil {
			t.Errorf("a nexe for %s may hold a module's code", arch)
		}
	}
}

func TestFaultyModulesAreRefused(t *testing.T) {
	const outside, notATable, leak = "outside the sandbox", "not a table", "used as data"
	const storeAndExtract = "store <4 x i8> %v, ptr addrspace(256) %at, align 1\n%lane = extractelement <4 x i8> %v, i32 3\nret i32"
	sound := map[string]string{"aarch64": soundModule, "x86-64": soundSegment}
	for _, fault := range []struct{ name, arch, right, wrong, refusal string }{
		{"no segment", "x86-64", " addrspace(256)", "", outside},
		{"the host's segment", "x86-64", "(256)", "(257)", outside},
		{"one byte into the neighbour", "x86-64", "-65536", "-65537", outside},
		{"a tested atomic", "x86-64", "ret i32", "%old = atomicrmw sub ptr addrspace(256) %at, i8 1 seq_cst, align 1\n%last = icmp eq i8 %old, 1\nret i32", "merge an atomicrmw"},
		{"a stored vector's lane", "x86-64", "ret i32", "%v = bitcast i32 %i to <4 x i8>\n" + storeAndExtract, "follows no fence"},
		{"a branch after the fence", "x86-64", "ret i32", "%w = bitcast i32 %i to <4 x i8>\nfence acquire\n%v = select i1 true, <4 x i8> %w, <4 x i8> %w\n" + storeAndExtract, "follows no fence"},
		{"no base", "aarch64", "inttoptr i64 %base", "inttoptr i64 0", outside},
		{"below the guard", "aarch64", "i64 -8\n", "i64 -2147549185\n", outside},
		{"above the guard", "aarch64", "i64 -8\n", "i64 65534\n", outside},
		{"the goroutine's register", "aarch64", `"x27"`, `"x28"`, "may not be read"},
		{"the stack as the base", "aarch64", `"x27"`, `"sp"`, leak},
		{"the base as the stack", "aarch64", `"sp"`, `"x27"`, leak},
		{"the base as a number", "aarch64", "%value = load i32, ptr %before, align 1", "%value = trunc i64 %base to i32", leak},
		{"the stack's end as a number", "aarch64", "%page = lshr i32 %p, 16", "%page = trunc i64 %last to i32", leak},
		{"a smaller stack", "aarch64", "8388607", "4194303", leak},
		{"a store to the pointer to the services", "aarch64", "i64 -51", "i64 -47", "alignment"},
		{"a store below the block", "aarch64", "i64 -51", "i64 -67", "alignment"},
		{"a store across two words", "aarch64", "i64 -51", "i64 -49", "alignment"},
		{"a wide store", "aarch64", "store i32 %value", "store i64 0", "alignment"},
		{"a store of a native pointer", "aarch64", "store i32 %value, ptr %word", "store ptr null, ptr %word", leak},
		{"thread words as a pointer", "aarch64", "i64 -39", "i64 -55", notATable},
		{"a pointer past the trap", "aarch64", "i64 -31", "i64 -23", notATable},
		{"services as pages", "aarch64", "i64 -39", "i64 -47", outside},
		{"pages as services", "aarch64", "i64 -47", "i64 -39", notATable},
		{"services as the trap", "aarch64", "i64 -31", "i64 -47", notATable},
		{"a page past the table", "aarch64", "%p, 16", "%p, 15", outside},
		{"a store to the table of pages", "aarch64", "%rights = load i8,", "store i8 3,", outside},
		{"no such service", "aarch64", "%services, i32 0", "%services, i32 9999", "no such service"},
		{"a trap of another type", "aarch64", "(i32 1, ptr null)", "(i32 1)", "another type"},
		{"a nexe's trap", "aarch64", "\ndefine", "declare void @pnacl_trap(i32)\ndefine", "may not use"},
		{"a nexe's thread", "aarch64", "\ndefine", "@pnacl_thread = external thread_local(localexec) global [4 x i32]\ndefine", "may not use"},
	} {
		if !strings.Contains(sound[fault.arch], fault.right) {
			t.Fatalf("%s: the code does not hold %q", fault.name, fault.right)
		}
		err := checkForm(t, fault.arch, true, strings.ReplaceAll(sound[fault.arch], fault.right, fault.wrong))
		if err == nil || !strings.Contains(err.Error(), fault.refusal) {
			t.Errorf("%s: got %v, want a refusal with %q", fault.name, err, fault.refusal)
		}
	}
}
