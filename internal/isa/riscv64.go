package isa

import "debug/elf"

var riscv64 = &Target{
	Name: "riscv64", GOARCH: "riscv64", Qemu: "qemu-riscv64", Machine: elf.EM_RISCV, Bits: 64,
	Triple:     "riscv64-unknown-linux",
	DataLayout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
	CPU:        "generic-rv64",
	Attributes: []string{"+c"},
	// Linux serves misaligned accesses on every CPU, and no alignment in a pexe is trusted.
	Required:   []string{"+m", "+a", "+f", "+d", "+unaligned-scalar-mem"},
	CodeFlags:  []string{"-relocation-model=pic", "-target-abi=lp64d"},
	clangFlags: []string{"-march=rv64gc", "-mabi=lp64d", "-mno-relax", "-fPIE"},

	// Its 32-bit arithmetic extends the sign for free.
	Confinement: SignExtend, Reserve: 1<<31 + Guard, ImageBase: 2 << 32, ProbesStack: true,
	Features: map[string]string{"simd128": "v", "popcount": "zbb", "clz": "zbb", "divide": ""},
}
