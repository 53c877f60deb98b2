package embedded

import _ "embed"

// Executable is the runtime for this ISA.
//
//go:embed x86-32.elf
var Executable string
