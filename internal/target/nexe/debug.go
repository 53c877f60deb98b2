package nexe

import (
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// What a debugger finds in a nexe.
const (
	// PointersSection spans the numbers that function pointers hold. Nothing is loaded there.
	PointersSection = "pnacl_pointers"
	// RuntimePrefix starts the runtime's symbols, so that a breakpoint on a function of the program is on that alone.
	RuntimePrefix = "pnacl_runtime_"
)

// PrologueEnd starts the name of a label in llc's assembly, which marks where a function's parameters are in their places.
const PrologueEnd = ".Lpnacl.prologue_end"

// A program's native stack ends at a multiple of StackTopAlign, with a record of StackTopSize bytes. Its second word points at
// the thread block, and its third is the complement of the record's own address. So a debugger finds thread-locals.
const StackTopAlign, StackTopSize = 4096, 32

// RuntimeLinkFlags place a program's runtime. Its code lies at one address in every link, so a nexe's symbols and call frame
// information also fit the copy that Join puts in its place.
func RuntimeLinkFlags(target *isa.Target) []string {
	flags := []string{fmt.Sprintf("--image-base=%#x", target.ImageBase)}
	if target.Bits == 64 {
		flags = append(flags, fmt.Sprintf("-Ttext=%#x", target.ImageBase+0x11000))
	}
	return slices.Concat(flags, target.LinkFlags)
}
