package repair

import (
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir/irtest"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// In a large frame llc makes the address of each slot in a register, which then takes any other value.
func TestARegisterForgetsItsNativeAddress(t *testing.T) {
	assembly := irtest.Filter(t, []byte(`
	.type	f,@function
f:	addi a0, sp, 0
	sraiw a0, a2, 3
	slli a0, a0, 4
	lhu a0, 0(a0)
	ret
	.size	f, 4
`), "llvm-mc", "-triple=riscv64", "-show-encoding")
	target, err := isa.Lookup("riscv64")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Assembly(assembly, target, nil); err != nil {
		t.Error(err)
	}
}
