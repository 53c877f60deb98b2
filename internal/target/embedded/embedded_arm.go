package embedded

import _ "embed"

// Executable is the runtime for this ISA.
//
//go:embed arm.elf
var Executable string
