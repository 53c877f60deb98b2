package nexe

import (
	"debug/elf"
	"errors"
	"fmt"
)

// A Segment is a part of the file that is loaded. Data lies inside the bytes that the file was opened from.
type Segment struct {
	Address, Size        uint64
	Data                 []byte // zeros follow, up to Size
	Writable, Executable bool
}

// IsExecutable reports whether the file runs at fixed addresses, as a nexe does.
func (f *File) IsExecutable() bool { return f.elf.Type == elf.ET_EXEC }

// Entry is the address at which a nexe starts.
func (f *File) Entry() uint64 { return f.elf.Entry }

// Segments lists what is loaded, by rising address. They do not overlap, and together hold no more data than the file.
func (f *File) Segments() ([]Segment, error) {
	var segments []Segment
	end, unread := uint64(0), uint64(len(f.data))
	for _, p := range f.elf.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		data, ok := f.bytesAt(p.Off, p.Filesz)
		if !ok || p.Vaddr < end || p.Vaddr+p.Memsz < p.Vaddr || p.Filesz > min(p.Memsz, unread) {
			return nil, fmt.Errorf("its segment at %#x is damaged", p.Vaddr)
		}
		segments = append(segments, Segment{p.Vaddr, p.Memsz, data, p.Flags&elf.PF_W != 0, p.Flags&elf.PF_X != 0})
		end, unread = p.Vaddr+p.Memsz, unread-p.Filesz
	}
	return segments, nil
}

// CodeSections lists the sections that hold instructions, the runtime's too.
func (f *File) CodeSections() ([]Segment, error) {
	var sections []Segment
	for _, s := range f.elf.Sections {
		if s.Flags&elf.SHF_EXECINSTR == 0 || s.Type != elf.SHT_PROGBITS {
			continue
		}
		data, ok := f.bytesAt(s.Offset, s.FileSize)
		if !ok {
			return nil, errors.New("its code lies past its end")
		}
		sections = append(sections, Segment{Address: s.Addr, Size: s.FileSize, Data: data, Executable: true})
	}
	return sections, nil
}

// SectionInPlace returns a section as it lies in the bytes that the file was opened from, or nil if it is not there whole.
func (f *File) SectionInPlace(name string) (data []byte) {
	if s := f.elf.Section(name); s != nil && s.Type != elf.SHT_NOBITS {
		data, _ = f.bytesAt(s.Offset, s.FileSize)
	}
	return data
}

// IsCompressed reports whether the file has a section of that name which is compressed.
func (f *File) IsCompressed(name string) bool {
	s := f.elf.Section(name)
	return s != nil && s.Flags&elf.SHF_COMPRESSED != 0
}

func (f *File) bytesAt(offset, size uint64) (data []byte, ok bool) {
	if total := uint64(len(f.data)); offset > total || size > total-offset {
		return nil, false
	}
	return f.data[offset:][:size], true
}
