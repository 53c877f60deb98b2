package nexe

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// A Module is what a module says of itself. docs/modules.md specifies the format.
type Module struct {
	Target    *isa.Target
	Interface *cdecl.Interface
	Image     []byte // a private copy, which the validator has accepted

	lines []byte
}

// Loadable returns what the embedded runtime loads: the image, and from the next page on its table of lines, if there is room.
func (m *Module) Loadable() []byte {
	padding := make([]byte, -len(m.Image)&(validate.PageSize-1))
	if len(m.lines) == 0 || len(m.Image)+len(padding)+len(m.lines) > validate.LargestImage {
		return m.Image
	}
	return slices.Concat(m.Image, padding, m.lines)
}

// ReadModule checks that data is a whole module of a version that we know, and validates its code.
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
	declared, err := readInterface(f.elf.Section(InterfaceSection))
	if err != nil {
		return nil, err
	}
	image, err := f.ValidImage()
	if errors.Is(err, ErrNoImage) {
		err = damaged(errors.New("it has no image"))
	}
	if err != nil {
		return nil, err
	}
	// The runtime makes nothing of a table of lines that is damaged or compressed.
	return &Module{f.Target, declared, image, slices.Clone(f.SectionInPlace(LinesSection))}, nil
}

func damaged(err error) error { return fmt.Errorf("it is damaged (%w): translate the pexe again", err) }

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
