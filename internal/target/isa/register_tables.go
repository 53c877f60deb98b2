package isa

import (
	"debug/elf"
	"slices"
	"strings"
)

// Registers describes the target's general registers.
func (t *Target) Registers() *Registers {
	return map[elf.Machine]*Registers{
		elf.EM_386: x86_32Registers, elf.EM_X86_64: x86_64Registers, elf.EM_ARM: armRegisters, elf.EM_AARCH64: aarch64Registers, elf.EM_RISCV: riscvRegisters,
	}[t.Machine]
}

var x86_32Registers = &Registers{Names: strings.Fields("eax ecx edx ebx esp ebp esi edi"), SP: 4, PC: 8}

var x86_64Registers = &Registers{
	Names: append(strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp"), numbered("r", 16)[8:]...),
	whole: func(name string) string { return "r" + strings.TrimSuffix(strings.TrimLeft(name, "er"), "d") },
	SP:    7, PC: 16, packetOrder: []int{0, 3, 2, 1},
}

var armRegisters = &Registers{Names: append(numbered("r", 13), "sp", "lr"), SP: 13, PC: 15}

var aarch64Registers = &Registers{
	Names: numbered("x", 31),
	whole: func(name string) string { return strings.Replace(name, "w", "x", 1) },
	SP:    31, PC: 32,
}

var riscvRegisters = &Registers{
	Names: slices.Concat(strings.Fields("zero ra sp gp tp t0 t1 t2 s0 s1"), numbered("a", 8), numbered("s", 12)[2:], numbered("t", 7)[3:]),
	SP:    2, PC: 32,
}

// IsRISCV reports whether the target is RISC-V, of either width.
func (t *Target) IsRISCV() bool { return t.Machine == elf.EM_RISCV }
