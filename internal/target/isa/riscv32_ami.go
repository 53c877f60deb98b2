package isa

import "debug/elf"

// riscv32AMi is RV32IM with Architectural Mimicry, whose qualifiers take the bits that mark compressed instructions.
// qemu runs only a nexe that has no qualified instruction.
var riscv32AMi = &Target{
	Name: "riscv32-ami", Qemu: "qemu-riscv32", Machine: elf.EM_RISCV, Bits: 32,
	Triple:     "riscv32-unknown-linux",
	DataLayout: "e-m:e-p:32:32-i64:64-n32-S128",
	Registers:  riscvRegisters,
	CPU:        "generic-rv32",
	Required:   []string{"+m", "+unaligned-scalar-mem", "+reserve-x7"}, // t2, for the index of a table
	CodeFlags:  []string{"-relocation-model=static", "-target-abi=ilp32", "-enable-machine-outliner=never"},
	LinkFlags:  anchorSandbox,
	clangFlags: []string{"-march=rv32im", "-mabi=ilp32", "-mno-relax", "-mno-strict-align", "-fno-pic", "-Wno-atomic-alignment"},

	Confinement: Mask, Reserve: 1<<30 + Guard, ImageBase: lowImageBase,
	Simulated: true, IntegerOnly: true, Mimicry: true,
	Features: map[string]string{"divide": "", "unaligned": ""},
}
