package wasm

// wazero allocates a list before it reads the items, and Go cannot recover from running out of memory. So a few damaged bytes
// would crash the process. This file walks the lists first, to see that each has the items that it announces.

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// spareLocals bounds the locals of all functions beyond one for each byte of code. They alone take no room in the file.
const spareLocals = 1 << 24

// lowestValueType is that of WebAssembly 2.0. Some later types have more than one byte.
const lowestValueType = 0x6f

// CheckCounts refuses a module that announces more of something than it holds. It follows WebAssembly 2.0.
func (f *File) CheckCounts() error {
	for _, s := range f.Sections {
		r, what := reader{rest: s.Data}, "items"
		switch s.ID {
		case CustomSection:
			if what = "names"; s.Name == "name" {
				r.names()
			}
		case typeSection:
			what = "types"
			r.each(r.functionType)
		case importSection:
			if _, err := (&File{Sections: []Section{s}}).Imports(); err != nil {
				return err
			}
		case exportSection:
			what = "exports"
			r.each(func() { _, _, _ = r.vector(), r.number(), r.number() })
		case elementSection:
			what = "table entries"
			r.each(r.elementSegment)
		case CodeSection:
			what = "functions"
			r.bodies()
		case dataSection:
			what = "data"
			r.each(r.dataSegment)
		case startSection, dataCountSection: // a number alone
		default: // its items hold no lists
			count, _ := binary.Uvarint(s.Data)
			r.require(count <= uint64(len(s.Data)))
		}
		if r.failed {
			return fmt.Errorf("its list of %s, in section %d, is damaged or needs more than WebAssembly 2.0", what, s.ID)
		}
	}
	return nil
}

// CountData adds the section that announces the data segments. Without it, a module that is cut off after its code is
// valid, and runs with zeros for its data.
func (f *File) CountData() {
	count, _ := binary.Uvarint(f.contents(dataSection, ""))
	if code := f.find(CodeSection, ""); code >= 0 && f.find(dataCountSection, "") < 0 {
		f.Sections = slices.Insert(f.Sections, code, Section{ID: dataCountSection, Data: binary.AppendUvarint(nil, count)})
	}
}

func (r *reader) require(holds bool) { r.failed = r.failed || !holds }

func (r *reader) skipNumber() { r.number() }

func (r *reader) byte() (b byte) {
	if r.require(len(r.rest) > 0); !r.failed {
		b, r.rest = r.rest[0], r.rest[1:]
	}
	return b
}

func (r *reader) functionType() {
	const function = 0x60
	r.require(r.byte() == function)
	for range 2 {
		r.require(!slices.ContainsFunc(r.vector(), func(t byte) bool { return t < lowestValueType }))
	}
}

// constant skips an expression that gives an offset or a reference: an instruction with one operand.
func (r *reader) constant() {
	const globalGet, i32Const, refNull, refFunc, end = 0x23, 0x41, 0xd0, 0xd2, 0x0b
	r.require(slices.Contains([]byte{globalGet, i32Const, refNull, refFunc}, r.byte()))
	r.number()
	r.require(r.byte() == end)
}

// segmentStart skips the place of an element or data segment, and returns its flags.
func (r *reader) segmentStart() uint64 {
	const isPassive, hasIndex = 1, 2
	flags := r.number()
	if flags&isPassive == 0 {
		if flags&hasIndex != 0 {
			r.number()
		}
		r.constant()
	}
	return flags
}

func (r *reader) elementSegment() {
	const hasType, hasExpressions, function, external = 3, 4, 0x70, 0x6f
	flags := r.segmentStart()
	if flags&hasType != 0 {
		r.require(slices.Contains([]byte{0, function, external}, r.byte()))
	}
	if r.require(len(r.rest) > 0); flags&hasExpressions != 0 {
		r.each(r.constant)
	} else {
		r.each(r.skipNumber)
	}
}

func (r *reader) dataSegment() {
	r.segmentStart()
	r.vector()
}

func (r *reader) bodies() {
	left := uint64(len(r.rest)) + spareLocals
	r.each(func() {
		body := reader{rest: r.vector()}
		body.require(len(body.rest) > 0)
		body.each(func() {
			count := body.number()
			body.require(count <= left && body.byte() >= lowestValueType)
			left -= min(count, left)
		})
		r.require(!body.failed)
	})
}

func (r *reader) names() {
	const modulePart, functionPart, localPart = 0, 1, 2
	for len(r.rest) > 0 && !r.failed {
		id, part := r.byte(), reader{rest: r.vector()}
		list := func(item func()) {
			part.require(len(part.rest) > 0)
			part.each(func() { part.number(); item() })
		}
		name := func() { part.vector() }
		switch id {
		case modulePart:
			name()
		case functionPart:
			list(name)
		case localPart:
			list(func() { list(name) })
		default:
			continue
		}
		r.require(!part.failed && len(part.rest) == 0)
	}
}
