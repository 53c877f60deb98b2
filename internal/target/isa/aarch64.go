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
	// x18, and in a module x14, are left to the repair of llc's code.
	Required:   []string{"+fp-armv8", "+neon", "-outline-atomics", "+reserve-x18"},
	Extensions: []string{"lse"},
	CodeFlags: []string{
		"-relocation-model=pic", "-enable-machine-outliner=never",
		// The validator knows only tables of 4-byte entries, and the tidying would make tables of its own.
		"-aarch64-enable-compress-jump-tables=false", "-aarch64-enable-atomic-cfg-tidy=false",
		// Branches must still reach if repairs make the code four times as long.
		"-aarch64-tbz-offset-bits=12", "-aarch64-cbz-offset-bits=17", "-aarch64-bcc-offset-bits=17",
	},
	clangFlags: []string{"-march=armv8-a", "-mno-outline-atomics", "-fPIE"},

	Confinement: ZeroExtend, Reserve: 1<<32 + Guard, ImageBase: 2 << 32, CallReach: 128<<20 - 4, SelectsFloats: true,
	Module:   ModuleForm{BaseInDWARF: 27, ReserveBelow: 1<<31 + Guard, reserved: []string{"x14", "x27", "x28"}},
	Features: map[string]string{"simd128": "", "popcount": "", "clz": "", "divide": "", "unaligned": ""},
}

var aarch64Registers = &Registers{
	Names: numbered("x", 31),
	whole: func(name string) string { return strings.Replace(name, "w", "x", 1) },
	SP:    31, PC: 32,
}
