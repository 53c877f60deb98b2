package security

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// rawCalls has, for each ISA, code that makes the system call CALL(AT_FDCWD, a string of the one character PATH, FLAGS),
// and exits with the negated result.
var rawCalls = map[string]struct {
	openat, mprotect, getppid int
	code                      string
}{
	"x86-32": {295, 125, 64, `push $PATH; mov $CALL, %eax; mov $-100, %ebx; mov %esp, %ecx; mov $FLAGS, %edx; int $0x80
		neg %eax; mov %eax, %ebx; mov $252, %eax; int $0x80`},
	"x86-64": {257, 10, 110, `push $PATH; mov $CALL, %eax; mov $-100, %rdi; mov %rsp, %rsi; mov $FLAGS, %edx; syscall
		neg %eax; mov %eax, %edi; mov $231, %eax; syscall`},
	"arm": {322, 125, 64, `mov r1, #PATH; push {r1}; movw r7, #CALL; mvn r0, #99; mov r1, sp; mov r2, #FLAGS; svc 0
		rsb r0, r0, #0; mov r7, #248; svc 0`},
	"aarch64": {56, 226, 173, `mov x1, #PATH; str x1, [sp, #-16]!; mov x8, #CALL; mov x0, #-100; mov x1, sp; mov x2, #FLAGS; svc 0
		neg x0, x0; mov x8, #94; svc 0`},
	"riscv64": {56, 226, 173, `li a1, PATH; addi sp, sp, -16; sd a1, 0(sp); li a7, CALL; li a0, -100; mv a1, sp; li a2, FLAGS; ecall
		neg a0, a0; li a7, 94; ecall`},
}

// TestSeccompAndLandlock shows that seccomp and Landlock are in force. It overwrites a nexe's function with
// system calls of its own, which the validator would have refused. qemu-user has neither defence.
func TestSeccompAndLandlock(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	pexe := assemble(t, "define internal void @replaced() {\n"+strings.Repeat(" store volatile i32 1, ptr null\n", 64)+
		" ret void\n}\ndefine void @_start() {\n call void @replaced()\n ret void\n}\n")
	for _, arch := range testenv.Arches(t) {
		if target, _ := isa.Lookup(arch); !target.RunsHere() {
			continue
		}
		t.Run(arch, func(t *testing.T) {
			const protRead, protExec, killed = 1, 4, "signal 31"
			p := translate(t, pexe, arch, "-O0")
			raw := rawCalls[p.target.Name]
			try := func(call int, path rune, flags int) string {
				p.overwrite(t, "replaced", fmt.Sprintf(".set CALL, %d; .set PATH, %d; .set FLAGS, %d\n%s\n", call, path, flags, raw.code))
				return p.run(t, testCase{}).ending
			}
			if got := try(raw.openat, '.', 0); !descriptor.MatchString(got) {
				t.Errorf("opening the granted folder: %s", got)
			}
			for _, c := range [][3]string{
				{"opening the root", try(raw.openat, '/', 0), fmt.Sprintf("status %d", syscall.EACCES)},
				{"a call that is not listed", try(raw.getppid, 0, 0), killed},
				{"a listed call", try(raw.mprotect, 0, protRead), fmt.Sprintf("status %d", syscall.EINVAL)},
				{"making memory executable", try(raw.mprotect, 0, protExec), killed},
			} {
				if c[1] != c[2] {
					t.Errorf("%s: got %s, want %s", c[0], c[1], c[2])
				}
			}
		})
	}
}

// descriptor matches a small number, negated.
var descriptor = regexp.MustCompile(`^status 2\d\d$`)

func (p *program) overwrite(t *testing.T, function, assembly string) {
	path := filepath.Join(t.TempDir(), "code.o")
	clang := exec.Command(testenv.Tool(t, "clang"), append(p.target.ClangFlags(), "-w", "-c", "-x", "assembler", "-", "-o", path)...)
	clang.Stdin = strings.NewReader(assembly)
	if output, err := clang.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	object, err := elf.Open(path)
	must(t, err)
	code, err := object.Section(".text").Data()
	must(t, errors.Join(err, object.Close()))

	image, err := os.ReadFile(p.nexe)
	must(t, err)
	file, err := elf.NewFile(bytes.NewReader(image))
	must(t, err)
	symbols, err := file.Symbols()
	must(t, err)
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == function && s.Size >= uint64(len(code)) })
	if i < 0 {
		t.Fatalf("the nexe has no function %s of %d bytes", function, len(code))
	}
	section := file.Sections[symbols[i].Section]
	copy(image[section.Offset+symbols[i].Value-section.Addr:], code)
	must(t, os.WriteFile(p.nexe, image, 0o755))
}
