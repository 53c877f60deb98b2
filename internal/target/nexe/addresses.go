package nexe

import (
	"debug/elf"
	"encoding/binary"
)

// AddressFields lists where a 64-bit file holds an address in its own code or data: in its headers, its symbols and its DWARF.
// A host that adds the place at which it has loaded the file to each gets what gdb's JIT interface takes. Each field has eight
// bytes, and lies within the file.
func (f *File) AddressFields() (fields []uint64) {
	e := f.layout()
	add := func(offset uint64) {
		if _, ok := f.bytesAt(offset, 8); ok {
			fields = append(fields, offset)
		}
	}
	const segmentSize, segmentAddress, symbolSize, symbolSection, symbolValue = 56, 16, 24, 6, 8
	for i := range f.elf.Progs {
		add(e.get(f.data[e.segments:]) + uint64(i)*segmentSize + segmentAddress)
	}
	isLoaded := func(i int) bool { return i < len(f.elf.Sections) && f.elf.Sections[i].Flags&elf.SHF_ALLOC != 0 }
	for i := range f.elf.Sections {
		if isLoaded(i) {
			add(e.sectionEntry(f.data, uint64(i)) + sectionFlags + e.word)
		}
	}
	within := func(name string, find func(data []byte, found func(at int))) {
		if s := f.elf.Section(name); s != nil && s.Flags&elf.SHF_COMPRESSED == 0 {
			data, _ := f.bytesAt(s.Offset, s.FileSize)
			find(data, func(at int) { add(s.Offset + uint64(at)) })
		}
	}
	within(".symtab", func(data []byte, found func(int)) {
		for at := 0; at+symbolSize <= len(data); at += symbolSize {
			if isLoaded(int(binary.LittleEndian.Uint16(data[at+symbolSection:]))) {
				found(at + symbolValue)
			}
		}
	})
	// The rest of llc's DWARF 5 has its addresses in this table.
	within(".debug_addr", func(data []byte, found func(int)) {
		eachUnit(data, func(start, end int) {
			for at := start + 4; at+8 <= end; at += 8 {
				found(at)
			}
		})
	})
	within(".debug_line", func(data []byte, found func(int)) {
		eachUnit(data, func(start, end int) { findSetAddresses(data[:end], start, found) })
	})
	return fields
}

// eachUnit visits the parts of a section of DWARF, each without the length that starts it.
func eachUnit(data []byte, visit func(start, end int)) {
	for at := 0; at+4 <= len(data); {
		end := at + 4 + int(min(uint64(binary.LittleEndian.Uint32(data[at:])), uint64(len(data)-at-4)))
		visit(at+4, end)
		at = end
	}
}

// findSetAddresses walks a line table of DWARF 5.
func findSetAddresses(data []byte, start int, found func(int)) {
	const headerLength, opcodeBase, fixedAdvance, setAddress = 4, 13, 9, 2
	header := make([]byte, opcodeBase+256) // a short one reads as zeros
	copy(header, data[start:])
	operands := header[opcodeBase:][:header[opcodeBase]] // by opcode, from 1
	at := start + headerLength + 4 + int(min(uint64(binary.LittleEndian.Uint32(header[headerLength:])), uint64(len(data))))
	leb := func() (n uint64) {
		for shift, more := 0, true; more && at < len(data); shift, at = shift+7, at+1 {
			n, more = n|uint64(data[at]&0x7f)<<shift, data[at] >= 0x80
		}
		return n
	}
	for at < len(data) {
		op := int(data[at])
		switch at++; {
		case op == 0:
			length := int(min(leb(), uint64(len(data))))
			if length == 9 && at < len(data) && data[at] == setAddress {
				found(at + 1)
			}
			at += length
		case op == fixedAdvance:
			at += 2
		case op < len(operands):
			for range operands[op] {
				leb()
			}
		}
	}
}
