package embedded

import _ "embed"

// Executable is the runtime for this ISA.
//
//go:embed x86-64.elf
var Executable string
