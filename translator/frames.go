package translator

// On a 32-bit ISA a thousand threads cannot each have a large guard below their native stack.
// The runtime makes it just larger than the program's longest step down the stack, which is measured here.

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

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
func largestFrame(dir string, objects []string, target *isa.Target) (largest uint64, err error) {
	if target.ProbesStack {
		return 0, nil
	}
	for _, name := range objects {
		size, err := largestFrameIn(filepath.Join(dir, name), target.Bits/8)
		if err != nil {
			return 0, fmt.Errorf("reading the sizes of frames: %w", err)
		}
		largest = max(largest, size)
	}
	return largest, nil
}

func largestFrameIn(path string, addressSize int) (largest uint64, err error) {
	object, err := elf.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, object.Close()) }()
	for _, section := range object.Sections {
		if section.Name != ".stack_sizes" {
			continue
		}
		entries, err := section.Data()
		if err != nil {
			return 0, err
		}
		for len(entries) > addressSize { // a function's address, then its frame's size
			size, length := binary.Uvarint(entries[addressSize:])
			if length <= 0 {
				return 0, errors.New("a size is cut short")
			}
			largest, entries = max(largest, size), entries[addressSize+length:]
		}
	}
	return largest, nil
}
