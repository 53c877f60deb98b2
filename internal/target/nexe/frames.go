package nexe

import (
	"encoding/binary"
	"errors"
)

// LargestFrame is the size of the largest native frame in an object that llc wrote with -stack-size-section.
func (f *File) LargestFrame() (largest uint64, err error) {
	addressSize := f.AddressSize()
	for _, section := range f.elf.Sections {
		if section.Name != ".stack_sizes" {
			continue
		}
		entries, err := section.Data()
		if err != nil {
			return 0, err
		}
		for len(entries) > addressSize { // a function's address, then its frame's size
			size, length := binary.Uvarint(entries[addressSize:])
			if length <= 0 {
				return 0, errors.New("a size is cut short")
			}
			largest, entries = max(largest, size), entries[addressSize+length:]
		}
	}
	return largest, nil
}
