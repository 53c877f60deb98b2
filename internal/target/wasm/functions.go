package wasm

import (
	"encoding/binary"
	"errors"
)

// An Import is a function, a memory or another thing that a module asks of its host.
type Import struct {
	Module, Name string
	Kind         byte
	Shared       bool // of a memory
}

// The kinds of imports.
const (
	FunctionImport = iota
	tableImport
	MemoryImport
	globalImport
)

// A Function is one that a module defines.
type Function struct {
	Name string // empty if the module has no names
	Size int
}

// A reader takes numbers and vectors from a section. Past the end it fails, and gives zeros.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	r.rest, r.failed = r.rest[max(size, 0):], r.failed || size <= 0
	return n
}

func (r *reader) vector() []byte {
	vector, rest, ok := CutVector(r.rest)
	r.rest, r.failed = rest, r.failed || !ok
	return vector
}

// each calls read for every item of a list. An absent section has none.
func (r *reader) each(read func()) {
	if len(r.rest) == 0 {
		return
	}
	for count := r.number(); count > 0 && !r.failed; count-- {
		read()
	}
}

func (r *reader) limits() (shared bool) {
	const hasMaximum, isShared = 1, 2
	flags := r.number()
	if r.number(); flags&hasMaximum != 0 {
		r.number()
	}
	return flags&isShared != 0
}

// Imports lists what the module asks of its host.
func (f *File) Imports() (imports []Import, err error) {
	r := reader{rest: f.contents(importSection, "")}
	r.each(func() {
		i := Import{Module: string(r.vector()), Name: string(r.vector()), Kind: byte(r.number())}
		switch i.Kind {
		case FunctionImport:
			r.number()
		case tableImport:
			r.number()
			r.limits()
		case MemoryImport:
			i.Shared = r.limits()
		case globalImport:
			r.number()
			r.number()
		default:
			r.failed = true
		}
		imports = append(imports, i)
	})
	if r.failed {
		return nil, errors.New("its list of imports is damaged")
	}
	return imports, nil
}

// Functions lists the functions that the module defines.
func (f *File) Functions() (functions []Function, err error) {
	imports, err := f.Imports()
	if err != nil {
		return nil, err
	}
	var index uint64
	for _, i := range imports {
		if i.Kind == FunctionImport {
			index++
		}
	}
	names, r := f.functionNames(), reader{rest: f.Code()}
	r.each(func() {
		functions = append(functions, Function{names[index], len(r.vector())})
		index++
	})
	if r.failed {
		return nil, errors.New("its code is cut short")
	}
	return functions, nil
}

// functionNames passes over damage, as an engine does.
func (f *File) functionNames() map[uint64]string {
	const functionPart = 1
	names := map[uint64]string{}
	for parts := (reader{rest: f.Custom("name")}); len(parts.rest) > 0 && !parts.failed; {
		if id, r := parts.number(), (reader{rest: parts.vector()}); id == functionPart {
			r.each(func() {
				index := r.number()
				names[index] = string(r.vector())
			})
		}
	}
	return names
}
