package isa

import (
	"debug/elf"
	"strings"
)

var x86_64 = &Target{
	Name: "x86-64", GOARCH: "amd64", Qemu: "qemu-x86_64", Machine: elf.EM_X86_64, Bits: 64,
	Triple:      "x86_64-unknown-linux",
	DataLayout:  "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
	Registers:   x86_64Registers,
	CPU:         "x86-64",
	Required:    []string{"+sse", "+sse2", "+cmov", "-soft-float"},
	Extensions:  x86Extensions,
	CodeFlags:   []string{"-relocation-model=pic"},
	SecretFlags: x86SecretFlags,
	clangFlags:  []string{"-march=x86-64", "-fPIE"},

	Confinement: ZeroExtend, CutsAddresses: true, Reserve: 1<<32 + Guard, ImageBase: 16 << 32,
	Module:   ModuleForm{BaseInDWARF: 59},
	Features: x86Features,
}

var x86Features = map[string]string{
	"simd128": "", "simd256": "avx2", "simd512": "avx512f", "popcount": "popcnt", "clz": "lzcnt", "divide": "", "unaligned": "",
}

var x86Extensions = strings.Fields(`cx16 popcnt sse3 ssse3 sse4.1 sse4.2 avx avx2 bmi bmi2 lzcnt movbe
	avx512f avx512bw avx512cd avx512dq avx512vl`)

var x86SecretFlags = []string{"-x86-cmov-converter=false", "-disable-cgp-select2branch"}

var x86_64Registers = &Registers{
	Names: append(strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp"), numbered("r", 16)[8:]...),
	whole: func(name string) string { return "r" + strings.TrimSuffix(strings.TrimLeft(name, "er"), "d") },
	SP:    7, PC: 16, packetOrder: []int{0, 3, 2, 1},
}
