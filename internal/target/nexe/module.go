package nexe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/json"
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
	if err := checkSegments(f, uint64(len(data))); err != nil {
		return nil, damaged(err)
	}
	var version [4]byte
	if err := f.ReadLoaded(version[:], f.Entry); err != nil {
		return nil, damaged(fmt.Errorf("its descriptor: %w", err))
	}
	if v := binary.LittleEndian.Uint32(version[:]); v != ModuleVersion {
		return nil, fmt.Errorf("it has module version %d, and this pnacl knows %d: translate the pexe again with this release", v, ModuleVersion)
	}
	declared, err := readInterface(f.Section(InterfaceSection))
	if err != nil {
		return nil, err
	}
	return &Module{Target: f.Target, Interface: declared}, nil
}

func damaged(err error) error { return fmt.Errorf("it is damaged (%w): translate the pexe again", err) }

func checkSegments(f *File, size uint64) error {
	if f.Type != elf.ET_DYN {
		return errors.New("it is not a shared object")
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && (p.Off > size || p.Filesz > size-p.Off || p.Filesz > p.Memsz || p.Vaddr+p.Memsz < p.Vaddr) {
			return errors.New("a segment is out of bounds")
		}
	}
	return nil
}

func readInterface(section *elf.Section) (*cdecl.Interface, error) {
	if section.Flags&elf.SHF_COMPRESSED != 0 { // a small file could fill the memory
		return nil, damaged(errors.New("its interface is compressed"))
	}
	text, err := section.Data()
	if err != nil {
		return nil, damaged(fmt.Errorf("its interface: %w", err))
	}
	// Another version may have other fields, so the version is read alone first.
	var head struct{ Version int }
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, damaged(fmt.Errorf("its interface: %w", err))
	}
	if head.Version != cdecl.Version {
		return nil, fmt.Errorf("its interface has version %d, and this pnacl knows %d: use the release that linked the library", head.Version, cdecl.Version)
	}
	declared := new(cdecl.Interface)
	if err := json.Unmarshal(text, declared); err != nil {
		return nil, damaged(fmt.Errorf("its interface: %w", err))
	}
	return declared, nil
}
