package nexe

import (
	"debug/elf"
	"encoding/binary"
	"errors"
)

// A layout has the places of the fields that debug/elf does not give, or cannot write, for one class of ELF.
type layout struct {
	word                                          uint64
	segments, sections, segmentCount, sectionSize uint64 // in the file's header; the count of sections and the index of their names follow
	headerSize                                    uint64
	sectionOffset, sectionEntrySize               uint64 // in a section's header; its size follows its offset
}

const sectionFlags = 8

var layouts = map[elf.Class]layout{
	elf.ELFCLASS32: {4, 0x1c, 0x20, 0x2c, 0x2e, 0x34, 16, 40},
	elf.ELFCLASS64: {8, 0x20, 0x28, 0x38, 0x3a, 0x40, 24, 64},
}

func (f *File) layout() layout { return layouts[f.elf.Class] }

func (e layout) get(field []byte) uint64 {
	if e.word == 4 {
		return uint64(binary.LittleEndian.Uint32(field))
	}
	return binary.LittleEndian.Uint64(field)
}

func (e layout) put(field []byte, value uint64) {
	copy(field[:e.word], binary.LittleEndian.AppendUint64(nil, value))
}

// sectionEntry is where a section's header lies in the file.
func (e layout) sectionEntry(file []byte, index uint64) uint64 {
	return e.get(file[e.sections:]) + index*uint64(binary.LittleEndian.Uint16(file[e.sectionSize:]))
}

// checkSectionNames comes before debug/elf, which unpacks the names and copies one for each section. A small file could so
// fill the memory. What is merely cut short is left for debug/elf to report.
func checkSectionNames(file []byte) error {
	const mostSections, longestNames = 1000, 64 << 10
	if len(file) < int(layouts[elf.ELFCLASS64].headerSize) || !IsELF(file) {
		return nil
	}
	e, known := layouts[elf.Class(file[elf.EI_CLASS])]
	if !known || elf.Data(file[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return errors.New("it is a native file for a kind of machine that this pnacl does not know")
	}
	count, names := binary.LittleEndian.Uint16(file[e.sectionSize+2:]), binary.LittleEndian.Uint16(file[e.sectionSize+4:])
	entry, ok := (&File{data: file}).bytesAt(e.sectionEntry(file, uint64(names)), e.sectionEntrySize)
	if ok && e.get(file[e.sections:]) != 0 && (count == 0 || count > mostSections || // with 0, the count is elsewhere and larger
		e.get(entry[sectionFlags:])&uint64(elf.SHF_COMPRESSED) != 0 || e.get(entry[e.sectionOffset+e.word:]) > longestNames) {
		return errors.New("it is a native file with more than 1,000 sections, or 64 KiB of their names: build it with pnacl cc")
	}
	return nil
}
