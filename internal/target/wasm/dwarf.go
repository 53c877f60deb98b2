package wasm

import (
	"debug/dwarf"
	"errors"
)

// These methods are those of a nexe, so that one reader of annotations serves both.

// ReadSection returns the contents of a custom section, or nil.
func (f *File) ReadSection(name string) ([]byte, error) { return f.Custom(name), nil }

// HasSection reports whether there is such a custom section.
func (f *File) HasSection(name string) bool { return f.find(CustomSection, name) >= 0 }

// AddressSize is the size of an address in the DWARF, in bytes.
func (f *File) AddressSize() int { return 4 }

// DWARF returns the debug information.
func (f *File) DWARF() (*dwarf.Data, error) {
	part := func(name string) []byte { return f.Custom(".debug_" + name) }
	data, err := dwarf.New(part("abbrev"), nil, nil, part("info"), part("line"), nil, part("ranges"), part("str"))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		err = errors.Join(err, data.AddSection(".debug_"+name, part(name)))
	}
	return data, err
}
