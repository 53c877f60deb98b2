package embedded

import "embed"

//go:embed programs/*.elf
var programRuntimes embed.FS

// ForPrograms returns a nexe's runtime for an ISA, as an executable that lacks only the image.
func ForPrograms(arch string) ([]byte, error) {
	return programRuntimes.ReadFile("programs/" + arch + ".elf")
}
