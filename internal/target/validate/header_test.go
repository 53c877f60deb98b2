package validate

import (
	"encoding/binary"
	"errors"
	"testing"
)

// A simulated ISA has only its header checked, so ReadHeader alone must refuse each of these.
func TestBadHeaders(t *testing.T) {
	good := (&armImage{starts: []int{0, 2}, code: []uint32{armReturn, armReturn, armReturn}}).bytes(t)
	for name, edit := range map[string]func(h *Header){
		"newer version":                 func(h *Header) { h.Version++ },
		"wrong size":                    func(h *Header) { h.Size += 4 },
		"no code":                       func(h *Header) { h.Text = h.Size },
		"frames of a program":           func(h *Header) { h.FrameLimit = LargestProgramFrame + 1 },
		"frames of a library":           func(h *Header) { h.Call, h.FrameLimit = h.Start, LargestLibraryFrame+1 },
		"no functions":                  func(h *Header) { h.FunctionCount = 0 },
		"too many functions":            func(h *Header) { h.FunctionCount = 1 << 29 },
		"first function left out":       func(h *Header) { h.Functions, h.FunctionCount = h.Functions+functionEntrySize, 1 },
		"features in the code":          func(h *Header) { h.CPUNeeds = h.Text },
		"data that wraps":               func(h *Header) { h.Data, h.DataSize, h.DataEnd = 1<<32-4, 8, 2*PageSize },
		"data beyond the variables":     func(h *Header) { h.DataSize = 4 },
		"variables in the stack":        func(h *Header) { h.DataEnd = MemorySize },
		"start in the runtime":          func(h *Header) { h.Start = 1<<32 - 4<<20 },
		"start in the data":             func(h *Header) { h.Start = h.Text - 4 },
		"start inside a function":       func(h *Header) { h.Start += 4 },
		"thread's start past the end":   func(h *Header) { h.ThreadMain = h.Size },
		"library's call in the runtime": func(h *Header) { h.Call, h.FrameLimit = 1<<32-4<<20, 0 },
	} {
		header, err := ReadHeader(good)
		if err != nil {
			t.Fatal(err)
		}
		edit(header)
		image, err := binary.Append(nil, binary.LittleEndian, header)
		if err != nil {
			t.Fatal(err)
		}
		_, err = ReadHeader(append(image, good[len(image):]...))
		if refusal, _ := errors.AsType[*Error](err); refusal == nil || refusal.Rule != Layout {
			t.Errorf("%s: got %v, want the rule %q", name, err, Layout)
		}
	}
}
