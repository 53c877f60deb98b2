package annotation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Location says where a value is when the instruction at Address is about to run: in Registers, the lowest part
// first, or else it is Constant. If InMemory, that is not the value but its address.
type Location struct {
	Address   uint64
	InMemory  bool
	Registers []int // by their numbers in DWARF
	InLocals  bool  // whether the registers are a WebAssembly function's locals
	Constant  uint64
}

// Describe spells the location, as in "rdi" or "[0x11000]".
func (l Location) Describe(target *isa.Target) string {
	var parts []string
	for _, r := range slices.Backward(l.Registers) {
		if l.InLocals {
			parts = append(parts, fmt.Sprint("local ", r))
		} else if names := target.Registers.Names; r < len(names) {
			parts = append(parts, names[r])
		}
	}
	if len(l.Registers) == 0 {
		parts = []string{fmt.Sprintf("%#x", l.Constant)}
	}
	if l.InMemory {
		return "[" + strings.Join(parts, ":") + "]"
	}
	return strings.Join(parts, ":")
}
