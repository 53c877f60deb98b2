package ircheck

import (
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

const soundRegion = `
define i32 @f.pnacl(i32 %secret, i32 %p, i32 %v) null_pointer_is_valid section "pnacl_text" {
  %confined = and i32 %p, 1073741823
  %r = call { i32, i32 } asm sideeffect ".insn b 0x61, 0, $3, zero, 24
.insn r 0x32, 7, 0, $1, $4, $5
addi $0, $0, 1
.insn i 0x0, 2, $0, 4($1)
.insn s 0x22, 2, $0, 4($1)
.insn s 0x22, 0, $0, 8($6)", "=&r,=&r,0,r,r,r,r,~{memory}"(i32 %v, i32 %secret, i32 %p, i32 1073741823, i32 %confined)
  ret i32 0
}`

func checkOn(t *testing.T, arch, text string) error {
	t.Helper()
	target, err := isa.Lookup(arch)
	if err != nil {
		t.Fatal(err)
	}
	return Check(irtest.Parse(t, text), target)
}

func TestRegionsNeedMimicry(t *testing.T) {
	if err := checkOn(t, "riscv32-ami", soundRegion); err != nil {
		t.Error(err)
	}
	if checkOn(t, "arm", soundRegion) == nil {
		t.Error("arm takes a region")
	}
}

func TestFaultyRegionsAreRefused(t *testing.T) {
	for _, fault := range []struct{ name, right, wrong, refusal string }{
		{"mask that may be mimicked", ".insn r 0x32, 7, 0, $1, $4, $5", "and $1, $4, $5", "outside the sandbox"},
		{"wide mask", "i32 1073741823,", "i32 2147483647,", "outside the sandbox"},
		{"unknown mask", "$1, $4, $5", "$1, $5, $4", "outside the sandbox"},
		{"address overwritten", "addi $0, $0, 1", "addi $1, $0, 1", "outside the sandbox"},
		{"address loaded over", "0x0, 2, $0", "0x0, 2, $1", "outside the sandbox"},
		{"raw pointer", "8($6)", "8($4)", "outside the sandbox"},
		{"no such operand", "8($6)", "8($7)", "outside the sandbox"},
		{"hidden access", ",~{memory}", "", "outside the sandbox"},
		{"negative offset", "8($6)", "-8($6)", "not allowed in a region"},
		{"real branch", "0x61", "0x63", "not allowed in a region"},
		{"second statement", "addi $0, $0, 1", "addi $0, $0, 1; ecall", "not allowed in a region"},
		{"named register", "addi $0, $0, 1", "addi sp, $0, 1", "not allowed in a region"},
		{"input overwritten", "addi $0, $0, 1", "addi $6, $0, 1", "not its output"},
		{"mimicry that goes on", "zero, 24", "zero, 28", "does not end"},
		{"output that may share a register", "=&r,=&r", "=&r,=r", "operands are not allowed"},
		{"select left behind", "ret i32 0", "%s = select i1 true, i32 1, i32 2, !pnacl.secret !{}\nret i32 %s", "metadata"},
	} {
		if strings.Count(soundRegion, fault.right) != 1 {
			t.Fatalf("%s: the region does not hold %q once", fault.name, fault.right)
		}
		err := checkOn(t, "riscv32-ami", strings.Replace(soundRegion, fault.right, fault.wrong, 1))
		if err == nil || !strings.Contains(err.Error(), fault.refusal) {
			t.Errorf("%s: got %v, want a refusal with %q", fault.name, err, fault.refusal)
		}
	}
}
