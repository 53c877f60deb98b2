package isa

import (
	"debug/elf"
	"strings"
)

var aarch64 = &Target{
	Name: "aarch64", GOARCH: "arm64", Qemu: "qemu-aarch64", Machine: elf.EM_AARCH64, Bits: 64,
	Triple:     "aarch64-unknown-linux",
	DataLayout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
	Registers:  aarch64Registers,
	CPU:        "generic",
	Required:   []string{"+fp-armv8", "+neon", "-outline-atomics"},
	Extensions: []string{"lse"},
	CodeFlags:  []string{"-relocation-model=pic"},
	clangFlags: []string{"-march=armv8-a", "-mno-outline-atomics", "-fPIE"},

	Confinement: ZeroExtend, Reserve: 1<<32 + Guard, ImageBase: 2 << 32, SelectsFloats: true,
	Module:   ModuleForm{BaseInDWARF: 27, ReserveBelow: 1<<31 + Guard, reserved: []string{"x27", "x28"}},
	Features: map[string]string{"simd128": "", "popcount": "", "clz": "", "divide": "", "unaligned": ""},
}

var aarch64Registers = &Registers{
	Names: numbered("x", 31),
	whole: func(name string) string { return strings.Replace(name, "w", "x", 1) },
	SP:    31, PC: 32,
}
