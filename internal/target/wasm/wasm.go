// Package wasm reads the outline of a WebAssembly module, and names what translated code and its hosts agree on.
// It checks no code, since the engine that runs a module does that.
package wasm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Suffix ends the name of a module's file.
const Suffix = ".wasm"

// InterfaceSection is the custom section with a library's interface, as JSON.
const InterfaceSection = ".pnacl.interface"

// The IDs of the sections that we look into.
const (
	CustomSection    = 0
	typeSection      = 1
	importSection    = 2
	exportSection    = 7
	startSection     = 8
	elementSection   = 9
	CodeSection      = 10
	dataSection      = 11
	dataCountSection = 12
)

const magic, header = "\x00asm", magic + "\x01\x00\x00\x00"

// maxSections is far above the twenty or so that a module with debug information has.
const maxSections = 1000

// A Section is one part of a module. Only a custom section has a name, and Data leaves that out.
type Section struct {
	ID   byte
	Name string
	Data []byte
}

// A File is a module, cut into its sections.
type File struct {
	Sections []Section
}

// Is reports whether data starts like a module.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Open cuts a module into sections, which share data's bytes.
func Open(data []byte) (*File, error) {
	rest, ok := bytes.CutPrefix(data, []byte(header))
	if !ok {
		return nil, errors.New("it is not a WebAssembly module of version 1")
	}
	f := new(File)
	for len(rest) > 0 {
		s, at := Section{ID: rest[0]}, len(data)-len(rest)
		if s.Data, rest, ok = CutVector(rest[1:]); ok && s.ID == CustomSection {
			var name []byte
			name, s.Data, ok = CutVector(s.Data)
			s.Name = string(name)
		}
		if !ok {
			return nil, fmt.Errorf("it is not a whole WebAssembly module: the section at byte %d is cut short", at)
		}
		if f.Sections = append(f.Sections, s); len(f.Sections) > maxSections {
			return nil, fmt.Errorf("it has more than %d sections", maxSections)
		}
	}
	return f, nil
}

// CutVector takes a length, and then so many bytes, from the start of data.
func CutVector(data []byte) (vector, rest []byte, ok bool) {
	length, size := binary.Uvarint(data)
	if size <= 0 || length > uint64(len(data)-size) {
		return nil, nil, false
	}
	end := size + int(length)
	return data[size:end:end], data[end:], true
}

// AppendVector is the inverse of CutVector.
func AppendVector(to, vector []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(vector))), vector...)
}

func (f *File) find(id byte, name string) int {
	return slices.IndexFunc(f.Sections, func(s Section) bool { return s.ID == id && s.Name == name })
}

func (f *File) contents(id byte, name string) []byte {
	if at := f.find(id, name); at >= 0 {
		return f.Sections[at].Data
	}
	return nil
}

// Custom returns the contents of a custom section, or nil.
func (f *File) Custom(name string) []byte { return f.contents(CustomSection, name) }

// Code returns the contents of the code section. An address in DWARF is an offset into them.
func (f *File) Code() []byte { return f.contents(CodeSection, "") }

// SetCustom replaces a custom section, or adds it at the end.
func (f *File) SetCustom(name string, data []byte) {
	if at := f.find(CustomSection, name); at >= 0 {
		f.Sections[at].Data = data
	} else {
		f.Sections = append(f.Sections, Section{CustomSection, name, data})
	}
}

// IsLibrary tells a library from a program.
func (f *File) IsLibrary() bool { return f.find(CustomSection, InterfaceSection) >= 0 }

// StripDebug removes all DWARF. The names of functions stay.
func (f *File) StripDebug() {
	f.Sections = slices.DeleteFunc(f.Sections, func(s Section) bool { return strings.HasPrefix(s.Name, ".debug_") })
}

// Bytes joins the sections again.
func (f *File) Bytes() []byte {
	data := []byte(header)
	for _, s := range f.Sections {
		var name []byte
		if s.ID == CustomSection {
			name = AppendVector(nil, []byte(s.Name))
		}
		data = binary.AppendUvarint(append(data, s.ID), uint64(len(name)+len(s.Data)))
		data = append(append(data, name...), s.Data...)
	}
	return data
}
