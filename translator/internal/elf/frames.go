package elf

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// On a 32-bit ISA a thousand threads cannot each have a large guard below their native stack.
// The runtime makes it just larger than the program's longest step down the stack, which is measured here.
// A module's guard has a fixed size, and a longer step is refused.

// largestArguments bounds the bytes that a call puts on the native stack. No ISA probes those.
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

// largestFrame is the size of the largest native frame that is not probed, as llc recorded it in the objects.
func largestFrame(objects [][]byte, target *isa.Target) (largest uint64, err error) {
	if target.ProbesStack {
		return 0, nil
	}
	for _, object := range objects {
		file, err := nexe.OpenELF(object)
		if err != nil {
			return 0, err
		}
		size, err := file.LargestFrame()
		if err != nil {
			return 0, err
		}
		largest = max(largest, size)
	}
	return largest, nil
}
