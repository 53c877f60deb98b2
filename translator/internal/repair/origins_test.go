package repair

import (
	"errors"
	"strings"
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

// A mask would turn the index -8 into 8.
func TestAnIndexThatMayBeNegativeIsNotMasked(t *testing.T) {
	const text = `
.LCPI0_0:
	.quad	1
	.quad	2
	.type	f,@function
f:
.Lhigh:
	auipc a1, %pcrel_hi(.LCPI0_0)
	addi a1, a1, %pcrel_lo(.Lhigh)
	andi a0, a0, -8
	add a0, a0, a1
	ld a0, OFFSET(a0)
	ret
	.size	f, 4
`
	target, err := isa.Lookup("riscv64")
	if err != nil {
		t.Fatal(err)
	}
	for offset, want := range map[string]error{"0": nil, "8": ErrLost} {
		assembly := irtest.Filter(t, []byte(strings.Replace(text, "OFFSET", offset, 1)), "llvm-mc", "-triple=riscv64", "-show-encoding")
		if _, err := Assembly(assembly, target, nil); !errors.Is(err, want) {
			t.Errorf("with the offset %s: got %v, want %v", offset, err, want)
		}
	}
}
