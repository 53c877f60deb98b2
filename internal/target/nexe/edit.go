package nexe

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
)

// WithSection returns a copy of the file in which a section that is not loaded has other contents.
// They go to the file's end, so nothing else moves.
func (f *File) WithSection(name string, contents []byte) ([]byte, error) {
	file := f.data
	index := slices.IndexFunc(f.elf.Sections, func(s *elf.Section) bool { return s.Name == name && s.Flags&elf.SHF_ALLOC == 0 })
	if index < 0 {
		return nil, fmt.Errorf("the file has no section %s that can be replaced", name)
	}
	edited, le := slices.Concat(file, contents), binary.LittleEndian
	if f.elf.Class == elf.ELFCLASS64 {
		header := edited[le.Uint64(file[0x28:])+uint64(index)*uint64(le.Uint16(file[0x3a:])):]
		le.PutUint64(header[24:], uint64(len(file)))
		le.PutUint64(header[32:], uint64(len(contents)))
	} else {
		header := edited[le.Uint32(file[0x20:])+uint32(index)*uint32(le.Uint16(file[0x2e:])):]
		le.PutUint32(header[16:], uint32(len(file)))
		le.PutUint32(header[20:], uint32(len(contents)))
	}
	return edited, nil
}
