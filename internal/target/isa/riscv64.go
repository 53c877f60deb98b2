package isa

import (
	"debug/elf"
	"slices"
	"strings"
)

// UnalignedScalars is LLVM's feature for a RISC-V CPU on which a misaligned load or store is fast.
const UnalignedScalars = "unaligned-scalar-mem"

var riscv64 = &Target{
	Name: "riscv64", GOARCH: "riscv64", Qemu: "qemu-riscv64", Machine: elf.EM_RISCV, Bits: 64,
	Triple:         "riscv64-unknown-linux",
	DataLayout:     "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
	Registers:      riscvRegisters,
	CPU:            "generic-rv64",
	Attributes:     []string{"+c"},
	Required:       []string{"+m", "+a", "+f", "+d", "+reserve-x6", "+reserve-x7"}, // t1 for repairs, and t2 for the index of a table
	Extensions:     []string{"zba", "zbb", "zbs", UnalignedScalars},
	CodeFlags:      []string{"-relocation-model=pic", "-target-abi=lp64d", "-enable-machine-outliner=never"},
	AssemblerFlags: []string{"-target-abi=lp64d"},
	clangFlags:     []string{"-march=rv64gc", "-mabi=lp64d", "-mno-relax", "-fPIE"},

	// Its 32-bit arithmetic extends the sign for free.
	Confinement: SignExtend, Reserve: 1<<31 + Guard, ImageBase: 2 << 32, StrictAlign: true,
	Module:   ModuleForm{BaseInDWARF: 26, ReserveBelow: 1<<31 + Guard, reserved: []string{"x5", "x26", "x27"}}, // t0 for repairs; s10 and s11
	Features: map[string]string{"popcount": "zbb", "clz": "zbb", "divide": "", "unaligned": UnalignedScalars},
}

var riscvRegisters = &Registers{
	Names: slices.Concat(strings.Fields("zero ra sp gp tp t0 t1 t2 s0 s1"), numbered("a", 8), numbered("s", 12)[2:], numbered("t", 7)[3:]),
	SP:    2, PC: 32,
}
