package elf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Coverage makes the object with the sections that llvm-cov reads. They are not loaded.
func (e *BackEnd) Coverage(ctx context.Context, mapping []string) ([]byte, error) {
	var assembly []byte
	for i, section := range abi.CoverageSections {
		// The bytes are the pexe's, and the assembler only copies them.
		assembly = fmt.Appendf(assembly, ".section %s,\"\",%%progbits\n.p2align 3\n.incbin \"%[1]s\"\n", section)
		if err := os.WriteFile(filepath.Join(e.scratch, section), []byte(mapping[i]), 0o600); err != nil {
			return nil, err
		}
	}
	return e.assemble(ctx, assembly)
}
