package binutils

import (
	"fmt"

	"golang.org/x/arch/arm/armasm"
	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/riscv64/riscv64asm"
	"golang.org/x/arch/x86/x86asm"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Instruction spells the first instruction of code, as its bytes and then in the GNU assembler's syntax. A branch's target
// counts from the instruction.
func Instruction(target *isa.Target, code []byte) string {
	text, length := disassemble(target, code)
	if length == 0 || length > len(code) {
		return fmt.Sprintf("% x  (unknown)", code)
	}
	return fmt.Sprintf("% x  %s", code[:length], text)
}

func disassemble(target *isa.Target, code []byte) (text string, length int) {
	defer func() { _ = recover() }() // the decoders are not made for hostile bytes
	switch target.Name {
	case "x86-32", "x86-64":
		if in, err := x86asm.Decode(code, target.Bits); err == nil && in.Op != 0 {
			return x86asm.GNUSyntax(in, 0, nil), in.Len
		}
	case "arm":
		if in, err := armasm.Decode(code, armasm.ModeARM); err == nil {
			return armasm.GNUSyntax(in), in.Len
		}
		return "(unknown)", 4
	case "aarch64":
		if in, err := arm64asm.Decode(code); err == nil {
			return arm64asm.GNUSyntax(in), 4
		}
		return "(unknown)", 4
	case "riscv64":
		if in, err := riscv64asm.Decode(code); err == nil {
			return riscv64asm.GNUSyntax(in), in.Len
		}
	}
	return "", 0
}
