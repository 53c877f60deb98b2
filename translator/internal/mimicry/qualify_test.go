package mimicry

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func TestQualify(t *testing.T) {
	const (
		skipTwo, skipThree = 0x00050661, 0x00050861 // a.beqz a0, over so many instructions
		add, load          = 0x00150513, 0x0005a603
		call, ret          = 0x010000ef, 0x00008067 // of the fourth instruction from here
		ecall, back        = 0x00000073, 0xffdff06f
	)
	for _, c := range []struct {
		name        string
		code, after []uint32
		refusal     string
	}{
		{"a side and its callee", []uint32{add, skipThree, call, add &^ 2, load, add, load, ret}, []uint32{add, skipThree, call, add, load &^ 1, add, load &^ 1, ret}, ""},
		{"a trap", []uint32{skipTwo, leaveMimicry, ecall, add}, []uint32{skipTwo, leaveMimicry, ecall, add}, ""},
		{"a return", []uint32{skipTwo, add, ret, add}, nil, "returns"},
		{"a system call", []uint32{skipTwo, add, ecall, add}, nil, "has the instruction"},
		{"a second start", []uint32{skipTwo, back, add, add}, nil, "can start again"},
		{"a call of nothing", []uint32{skipTwo, call, add, add}, nil, "leaves the code"},
	} {
		text, _ := binary.Append(nil, binary.LittleEndian, c.code)
		want, _ := binary.Append(nil, binary.LittleEndian, c.after)
		if err := qualify(0x1000, text); c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %v, want a refusal with %q", c.name, err, c.refusal)
		} else if c.refusal == "" && (err != nil || !slices.Equal(text, want)) {
			t.Errorf("%s: got %x (%v), want %x", c.name, text, err, want)
		}
	}
}
