package nexe

import (
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// ErrNoImage is the error for a nexe of version 1, whose code cannot be told from its runtime, and so cannot be validated.
var ErrNoImage = errors.New("it is a nexe of version 1, whose code cannot be validated")

// ImageAddress is where the image lies in a nexe.
func ImageAddress(target *isa.Target) uint64 {
	if target.Bits == 32 {
		return validate.FixedAddress
	}
	return target.ImageBase + 4<<20
}

// Image returns a private copy of what is loaded from the start of DataSection to the end of Section. It checks nothing in
// those bytes, and is only for a file from Open.
func (f *File) Image() ([]byte, error) {
	data, text := f.elf.Section(DataSection), f.elf.Section(Section)
	if data == nil {
		return nil, ErrNoImage
	}
	start, end := data.Addr, text.Addr+text.Size
	// Only the padding between two segments is not in the file.
	if end <= start || end-start > min(validate.LargestImage, uint64(len(f.data))+2*validate.PageSize) {
		return nil, fmt.Errorf("its sections %s and %s do not mark an image of at most %d MiB in the file", DataSection, Section, validate.LargestImage>>20)
	}
	segments, err := f.Segments()
	if err != nil {
		return nil, err
	}
	image := make([]byte, end-start)
	for _, s := range segments {
		if from := max(s.Address, start); from < min(s.Address+uint64(len(s.Data)), end) {
			copy(image[from-start:], s.Data[from-s.Address:])
		}
	}
	return image, nil
}

// ValidImage returns the file's image, if that is safe to run on the file's ISA, and as the kind of code that the file
// claims to be. A broken rule is a *validate.Error. A simulated ISA has only its header checked, since the simulator
// confines its code.
func (f *File) ValidImage() ([]byte, error) {
	image, err := f.Image()
	if err != nil {
		return nil, err
	}
	check := validate.Check
	if f.Target.Simulated {
		check = validate.ReadHeader
	}
	switch header, err := check(image); {
	case err != nil:
		return nil, fmt.Errorf("its code is not valid: %w", err)
	case header.ISAName() != f.Target.Name:
		return nil, fmt.Errorf("it is a file for %s, with code for %q", f.Target.Name, header.ISAName())
	case header.IsLibrary() != f.IsModule():
		return nil, errors.New("it holds a library's code in a nexe, or a program's in a module")
	}
	return image, nil
}
