package nexe

import (
	"debug/elf"
	"fmt"
	"slices"
)

// WithSection returns a copy of the file in which a section that is not loaded has other contents.
// They go to the file's end unless they have the old size, so nothing else moves.
func (f *File) WithSection(name string, contents []byte) ([]byte, error) {
	file := f.data
	index := slices.IndexFunc(f.elf.Sections, func(s *elf.Section) bool { return s.Name == name && s.Flags&elf.SHF_ALLOC == 0 })
	if index < 0 {
		return nil, fmt.Errorf("the file has no section %s that can be replaced", name)
	}
	edited, e := slices.Concat(file, contents), f.layout()
	offset := edited[e.sectionEntry(file, uint64(index))+e.sectionOffset:]
	e.put(offset, uint64(len(file)))
	e.put(offset[e.word:], uint64(len(contents)))
	return edited, nil
}
