package nexe

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A File is a nexe or a module, or from OpenELF any native file.
type File struct {
	// Target is the ISA's baseline. After OpenELF it is nil for a machine that we do not know.
	Target *isa.Target

	data []byte
	elf  *elf.File
}

// IsELF reports whether data starts like a nexe, or any other native file.
func IsELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// OpenELF reads the headers of any ELF file, such as one of llc's objects.
func OpenELF(data []byte) (*File, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole ELF file: %w", err)
	}
	f := &File{data: data, elf: file}
	for _, t := range isa.Named() {
		if !t.IsWasm() && t.Machine == file.Machine && t.Bits/8 == f.AddressSize() && file.Data == elf.ELFDATA2LSB {
			f.Target = t
			break
		}
	}
	return f, nil
}

// Open refuses whatever is not a nexe or a module for a known ISA.
func Open(data []byte) (*File, error) { return open(data, "nexe") }

// open calls the file by the kind that the caller hopes for.
func open(data []byte, kind string) (*File, error) {
	if err := checkSectionNames(data); err != nil {
		return nil, err
	}
	f, err := OpenELF(data)
	switch {
	case err != nil:
		return nil, err
	case !f.HasSection(Section):
		return nil, fmt.Errorf("it is a native file, but no %s: build it with pnacl cc", kind)
	case f.Target == nil:
		return nil, fmt.Errorf("it is a %s for %v, which this pnacl does not know", kind, f.elf.Machine)
	}
	return f, nil
}

// TargetOf returns the ISA of a nexe or a module.
func TargetOf(data []byte) (*isa.Target, error) {
	f, err := Open(data)
	if err != nil {
		return nil, err
	}
	return f.Target, nil
}

// IsModule tells a module from a nexe.
func (f *File) IsModule() bool { return f.HasSection(InterfaceSection) }

// AddressSize is the size of a native pointer, in bytes.
func (f *File) AddressSize() int {
	if f.elf.Class == elf.ELFCLASS64 {
		return 8
	}
	return 4
}

// Code returns the addresses of Section. It is only for a file from Open.
func (f *File) Code() (start, size uint64) {
	s := f.elf.Section(Section)
	return s.Addr, s.Size
}

// HasSection reports whether the file has a section of that name.
func (f *File) HasSection(name string) bool { return f.elf.Section(name) != nil }

// ReadSection returns a section's contents, or nil if the file has no such section.
func (f *File) ReadSection(name string) ([]byte, error) {
	s := f.elf.Section(name)
	if s == nil {
		return nil, nil
	}
	data, err := s.Data()
	if err != nil {
		return nil, fmt.Errorf("cannot read its section %s: %w", name, err)
	}
	return data, nil
}

// DWARF returns the debug information.
func (f *File) DWARF() (*dwarf.Data, error) { return f.elf.DWARF() }

// DebugSize counts the bytes that debug information takes in the file.
func (f *File) DebugSize() (size uint64) {
	for _, s := range f.elf.Sections {
		if strings.HasPrefix(s.Name, ".debug_") {
			size += s.FileSize
		}
	}
	return size
}

// BuildID returns the id that ties a stripped nexe to its debug information, in hexadecimal.
func (f *File) BuildID() (string, error) {
	const header, shortest, longest = 16, 8, 64 // the header is three words and "GNU\0"
	section := f.elf.Section(".note.gnu.build-id")
	if section == nil || section.Size < header+shortest || section.Size > header+longest {
		return "", errors.New("it has no build id")
	}
	note, err := section.Data()
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(note[header:]), nil
}
