package embedded

import "embed"

//go:embed *.elf
var images embed.FS

// For returns the runtime for any of the five ISAs. A program that does not call it holds only its own ISA's.
func For(arch string) ([]byte, error) { return images.ReadFile(arch + ".elf") }
