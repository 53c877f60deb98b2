package nexe

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// WithSourceDir returns a copy of the file whose DWARF says that it was compiled in dir, where it said ".".
func (f *File) WithSourceDir(dir string) ([]byte, error) {
	const stringsSection, offsetsSection = ".debug_str", ".debug_str_offsets"
	texts, noTexts := f.ReadSection(stringsSection)
	offsets, noOffsets := f.ReadSection(offsetsSection)
	if err := errors.Join(noTexts, noOffsets); err != nil || texts == nil || offsets == nil {
		return f.data, err
	}
	eachUnit(offsets, func(start, end int) {
		for at := start + 4; at+4 <= end; at += 4 {
			if offset := binary.LittleEndian.Uint32(offsets[at:]); uint64(offset) < uint64(len(texts)) && bytes.HasPrefix(texts[offset:], []byte(".\x00")) {
				binary.LittleEndian.PutUint32(offsets[at:], uint32(len(texts)))
			}
		}
	})
	return f.WithSections(map[string][]byte{stringsSection: append(texts, dir+"\x00"...), offsetsSection: offsets})
}
