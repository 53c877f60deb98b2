package elf

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// No frame is probed. An image states how large its frames may be, the validator holds it to that, and the runtime puts a
// guard of more than twice that size below each native stack.

// largestArguments bounds the bytes that a call puts on the native stack.
func largestArguments(m *ir.Module) (largest uint64) {
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			if v.Op != ir.OpCall {
				continue
			}
			var size uint64
			for _, argument := range v.CallArgs() {
				// Each lane may get a slot of its own, and padding may double the whole.
				size += 2 * max(argument.Type.Size(), 8*argument.Type.Len, 8)
			}
			largest = max(largest, size)
		}
	}
	return largest
}

// frameLimit takes the sizes of frames that llc recorded in the objects.
func (e *BackEnd) frameLimit(objects [][]byte) (uint64, error) {
	const forRepairs = 256
	var largest uint64
	for _, object := range objects {
		file, err := nexe.OpenELF(object)
		if err != nil {
			return 0, err
		}
		size, err := file.LargestFrame()
		if err != nil {
			return 0, fmt.Errorf("reading the sizes of frames: %w", err)
		}
		largest = max(largest, size)
	}
	limit, allowed, kind := largest+e.argumentsSize+forRepairs, uint64(validate.LargestProgramFrame), "program"
	if e.Target.IsModule {
		allowed, kind = validate.LargestLibraryFrame, "library"
	}
	if limit > allowed {
		return 0, diag.Errorf(diag.Pos{}, "a call may take %d KiB of the native stack at once on %s, and a %s's limit is %d KiB",
			limit>>10, e.Target.Name, kind, allowed>>10).Note("split the largest function, or pass it fewer arguments")
	}
	return limit, nil
}
