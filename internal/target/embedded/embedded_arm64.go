package embedded

import _ "embed"

// Executable is the runtime for this ISA.
//
//go:embed aarch64.elf
var Executable string
