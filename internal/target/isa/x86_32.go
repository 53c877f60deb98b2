package isa

import (
	"debug/elf"
	"slices"
	"strings"
)

var x86_32 = &Target{
	Name: "x86-32", GOARCH: "386", Qemu: "qemu-i386", Machine: elf.EM_386, Bits: 32,
	Triple:     "i686-unknown-linux",
	DataLayout: "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128",
	Registers:  x86_32Registers,
	CPU:        "pentium4",
	// The x87 unit rounds twice, and changes a NaN that merely passes through it.
	Required:   []string{"+sse", "+sse2", "+cmov", "+cx8", "-x87", "-soft-float"},
	Extensions: x86Extensions[:slices.Index(x86Extensions, "avx512f")],
	// Without x87 a function takes a double in two integer registers, but the fast selector passes it in xmm0.
	// The fast register allocator runs out of registers at a 64-bit atomic operation.
	CodeFlags:   []string{"-relocation-model=static", "-fast-isel=false", "-optimize-regalloc"},
	LinkFlags:   anchorSandbox,
	SecretFlags: x86SecretFlags,
	clangFlags:  []string{"-march=pentium4", "-mno-x87", "-fno-pic"},

	Confinement: Mask, Reserve: 1<<30 + Guard, ImageBase: lowImageBase, ConvertsInRuntime: true,
	Features: x86Features,
}

var x86_32Registers = &Registers{Names: strings.Fields("eax ecx edx ebx esp ebp esi edi"), SP: 4, PC: 8}
