package elf

import (
	"debug/dwarf"

	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// sizePointers tells debuggers that the program's pointers have 4 bytes. LLVM never says how large a pointer
// is, so on a 64-bit ISA they would read 8. The size goes into the abbreviations, where it moves no entry.
func (e *BackEnd) sizePointers(linked []byte) ([]byte, error) {
	const section = ".debug_abbrev"
	f, err := nexe.OpenELF(linked)
	if err != nil || !f.HasSection(section) || e.Target.Bits == 32 {
		return linked, err
	}
	in, err := f.ReadSection(section)
	if err != nil {
		return nil, err
	}
	var out []byte
	c := &cursor{rest: in}
	next := func() uint64 { // copies one number
		start := c.rest
		n := c.leb()
		out = append(out, c.since(start)...)
		return n
	}
	for next() != 0 { // the code; a program with debug information is one shard, and so has one table
		tag := dwarf.Tag(next())
		next() // whether it has children
		if tag == dwarf.TagPointerType || tag == dwarf.TagReferenceType || tag == dwarf.TagRvalueReferenceType {
			out = append(out, byte(dwarf.AttrByteSize), formImplicitConst, 4)
		}
		for attribute, form := next(), next(); attribute != 0; attribute, form = next(), next() {
			if form == formImplicitConst {
				next()
			}
		}
	}
	if c.failed {
		return nil, errDWARF
	}
	return f.WithSection(section, out)
}
