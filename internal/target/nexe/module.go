package nexe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A Module is what a module says of itself. docs/modules.md specifies the format.
type Module struct {
	Target    *isa.Target
	Interface *cdecl.Interface
}

// ReadModule checks that data is a whole module of a version that we know. It does not check the code.
func ReadModule(data []byte) (*Module, error) {
	m, err := readModule(data)
	if err != nil {
		return nil, fmt.Errorf("cannot read the module: %w", err)
	}
	return m, nil
}

func readModule(data []byte) (*Module, error) {
	switch {
	case bytes.HasPrefix(data, []byte("BC\xc0\xde")):
		return nil, errors.New("it is a pexe or an object, not machine code: make a module from a library pexe with pnacl translate")
	case !IsELF(data):
		return nil, errors.New("it is not an ELF file: make a module from a library pexe with pnacl translate")
	}
	f, err := open(data, "module")
	if err != nil {
		return nil, err
	}
	if !f.IsModule() {
		return nil, errors.New("it is a nexe, which is a program: link a library with pnacl cc --library, and translate that")
	}
	version, err := f.moduleVersion()
	if err != nil {
		return nil, damaged(err)
	}
	if version != ModuleVersion {
		return nil, fmt.Errorf("it has module version %d, and this pnacl knows %d: translate the pexe again with this release", version, ModuleVersion)
	}
	declared, err := readInterface(f.elf.Section(InterfaceSection))
	if err != nil {
		return nil, err
	}
	return &Module{Target: f.Target, Interface: declared}, nil
}

func damaged(err error) error { return fmt.Errorf("it is damaged (%w): translate the pexe again", err) }

func (f *File) moduleVersion() (uint32, error) {
	if f.elf.Type != elf.ET_DYN {
		return 0, errors.New("it is not a shared object")
	}
	segments, err := f.Segments()
	if err != nil {
		return 0, err
	}
	for _, s := range segments {
		if at := f.Entry() - s.Address; at < uint64(len(s.Data)) && len(s.Data[at:]) >= 4 {
			return binary.LittleEndian.Uint32(s.Data[at:]), nil
		}
	}
	return 0, errors.New("it has no descriptor")
}

func readInterface(section *elf.Section) (*cdecl.Interface, error) {
	if section.Flags&elf.SHF_COMPRESSED != 0 { // a small file could fill the memory
		return nil, damaged(errors.New("its interface is compressed"))
	}
	text, err := section.Data()
	if err != nil {
		return nil, damaged(fmt.Errorf("its interface: %w", err))
	}
	return cdecl.Parse(text)
}
