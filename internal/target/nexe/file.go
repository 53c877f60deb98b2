package nexe

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A File is a nexe or a module.
type File struct {
	*elf.File
	Target *isa.Target
}

// IsELF reports whether data starts like a nexe, or any other native file.
func IsELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// parse reads the headers of any ELF file.
func parse(data []byte) (*elf.File, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole ELF file: %w", err)
	}
	return file, nil
}

// open refuses whatever is not a nexe or a module for a known ISA.
func open(data []byte, kind string) (*File, error) {
	file, err := parse(data)
	if err != nil {
		return nil, err
	}
	if file.Section(Section) == nil {
		return nil, fmt.Errorf("it is a native file, but no %s: build it with pnacl cc", kind)
	}
	for _, t := range isa.Named() {
		if t.Machine == file.Machine && (t.Bits == 64) == (file.Class == elf.ELFCLASS64) && file.Data == elf.ELFDATA2LSB {
			return &File{file, t}, nil
		}
	}
	return nil, fmt.Errorf("it is a %s for %v, which this pnacl does not know", kind, file.Machine)
}

// IsModule tells a module from a nexe.
func (f *File) IsModule() bool { return f.Section(InterfaceSection) != nil }

var errNotLoaded = errors.New("no segment holds that address")

// ReadLoaded fills into with the bytes that the file loads at an address.
func (f *File) ReadLoaded(into []byte, address uint64) error {
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && address >= p.Vaddr && address-p.Vaddr < p.Filesz {
			_, err := p.ReadAt(into, int64(address-p.Vaddr))
			return err
		}
	}
	return errNotLoaded
}
