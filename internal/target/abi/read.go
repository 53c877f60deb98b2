package abi

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// ReadPexe decodes untrusted bytes, and returns them only if they are a valid pexe.
func ReadPexe(data []byte) (*ir.Module, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("not a valid pexe: it is larger than %d MiB", MaxFileSize>>20)
	}
	m, err := bitcode.Read(data)
	if err != nil {
		return nil, err
	}
	if err := ir.Check(m); err != nil {
		return nil, fmt.Errorf("not a valid pexe: %w", err)
	}
	if err := Verify(m); err != nil {
		return nil, err
	}
	return m, nil
}
