package embedded

import _ "embed"

// Executable is the runtime for this ISA.
//
//go:embed riscv64.elf
var Executable string
