// Package elfedit changes the sections of a linked ELF file that are not loaded into memory.
package elfedit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
)

// Replace returns a copy of file in which a section has other contents. They go to the file's end,
// so nothing else moves.
func Replace(file []byte, name string, contents []byte) ([]byte, error) {
	f, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(f.Sections, func(s *elf.Section) bool { return s.Name == name && s.Flags&elf.SHF_ALLOC == 0 })
	if index < 0 {
		return nil, fmt.Errorf("the file has no section %s that can be replaced", name)
	}
	edited, le := slices.Concat(file, contents), binary.LittleEndian
	if f.Class == elf.ELFCLASS64 {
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
