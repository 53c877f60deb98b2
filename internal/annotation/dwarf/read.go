package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// File is a nexe or a WebAssembly module.
type File interface {
	HasSection(name string) bool
	ReadSection(name string) ([]byte, error)
	DWARF() (*dwarf.Data, error)
	AddressSize() int
}

// Read returns the annotations of a file, from its DWARF alone.
func Read(file File) ([]*annotation.Annotation, error) {
	sections, err := readSections(file)
	if err != nil || sections[infoSection] == nil {
		return nil, err
	}
	data, err := file.DWARF()
	if err != nil {
		return nil, fmt.Errorf("its DWARF is damaged: %w", err)
	}
	return readUnits(data, sections[locSection], file.AddressSize())
}

func readSections(file File) (contents map[string][]byte, err error) {
	contents = map[string][]byte{}
	for _, name := range Sections {
		if contents[name], err = file.ReadSection(name); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

func readUnits(data *dwarf.Data, loc []byte, addressSize int) ([]*annotation.Annotation, error) {
	for entries := data.Reader(); ; entries.SkipChildren() {
		unit, err := entries.Next()
		if unit == nil {
			return nil, err
		}
		switch version := number(unit, attrVersion); version {
		case 0:
		case FormatVersion:
			r := &unitReader{entries: entries, loc: loc, addressSize: addressSize, types: map[dwarf.Offset]*acsl.Type{}, lists: map[uint64]bool{}}
			list := r.unit(unit)
			if r.err != nil {
				return nil, fmt.Errorf("the DWARF of its annotations is damaged: %w", r.err)
			}
			return list, nil
		default:
			return nil, fmt.Errorf("its annotations have the format %d, and this pnacl reads %d: use a newer one", version, FormatVersion)
		}
	}
}

// A unitReader keeps its first error, and then stops.
type unitReader struct {
	entries     *dwarf.Reader
	loc         []byte
	addressSize int
	types       map[dwarf.Offset]*acsl.Type
	lists       map[uint64]bool
	err         error
}

func (r *unitReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func text(e *dwarf.Entry, a dwarf.Attr) string {
	s, _ := e.Val(a).(string)
	return s
}

func number(e *dwarf.Entry, a dwarf.Attr) uint64 {
	if n, isSigned := e.Val(a).(int64); isSigned {
		return uint64(n)
	}
	n, _ := e.Val(a).(uint64)
	return n
}

func (r *unitReader) eachChild(parent *dwarf.Entry, visit func(*dwarf.Entry)) {
	for parent.Children && r.err == nil {
		e, err := r.entries.Next()
		if r.fail(err); e == nil || e.Tag == 0 {
			return
		}
		visit(e)
	}
}

func (r *unitReader) unit(unit *dwarf.Entry) (list []*annotation.Annotation) {
	r.eachChild(unit, func(e *dwarf.Entry) {
		a := &annotation.Annotation{
			Kind: text(e, attrKind), Name: text(e, dwarf.AttrName), Function: text(e, attrFunction), File: text(e, attrFile),
			Line: int(number(e, dwarf.AttrDeclLine)), Predicate: text(e, attrPredicate), Expression: text(e, attrExpression),
			Stripped: e.Val(attrStripped) != nil,
		}
		if r.eachChild(e, func(part *dwarf.Entry) { r.part(a, part) }); r.err == nil {
			r.fail(a.Validate())
		}
		list = append(list, a)
	})
	return list
}

func (r *unitReader) part(a *annotation.Annotation, e *dwarf.Entry) {
	switch e.Tag {
	case tagRange:
		a.Ranges = append(a.Ranges, annotation.Range{Low: number(e, dwarf.AttrLowpc), High: number(e, dwarf.AttrHighpc)})
	case tagPoint:
		expression, _ := e.Val(dwarf.AttrLocation).([]byte)
		l, err := parseLocation(number(e, attrAddress), expression)
		r.fail(err)
		a.Points = append(a.Points, annotation.Point{Kind: abi.Point(number(e, attrPoint)), Location: l})
	case dwarf.TagTypedef:
		a.Types = append(a.Types, &annotation.Name{Name: text(e, dwarf.AttrName), Type: r.typeOf(e)})
	case dwarf.TagVariable:
		v := &annotation.Name{Name: text(e, dwarf.AttrName), Type: r.typeOf(e)}
		if e.Val(dwarf.AttrConstValue) != nil {
			v.Constant = new(number(e, dwarf.AttrConstValue))
		} else if e.Val(dwarf.AttrLocation) != nil {
			v.Locations = r.locations(number(e, dwarf.AttrLocation))
		}
		a.Variables = append(a.Variables, v)
	default:
		r.types[e.Offset] = r.readType(e)
	}
}

// typeOf hands out each type once, which keeps them trees and the work linear.
func (r *unitReader) typeOf(e *dwarf.Entry) *acsl.Type {
	at, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	defer delete(r.types, at)
	return r.types[at]
}

func (r *unitReader) readType(e *dwarf.Entry) *acsl.Type {
	t := &acsl.Type{Name: text(e, dwarf.AttrName), Size: uint32(number(e, dwarf.AttrByteSize)), Elem: r.typeOf(e)}
	for kind, tag := range typeTags {
		if tag == e.Tag && (kind == acsl.Opaque) == (e.Val(dwarf.AttrDeclaration) != nil) {
			t.Kind = kind
		}
	}
	for kind, encoding := range encodings {
		if e.Tag == dwarf.TagBaseType && encoding == number(e, dwarf.AttrEncoding) {
			t.Kind = kind
		}
	}
	r.eachChild(e, func(m *dwarf.Entry) {
		t.Members = append(t.Members, &acsl.Member{
			Name: text(m, dwarf.AttrName), Type: r.typeOf(m), Offset: number(m, dwarf.AttrDataBitOffset), Bits: uint32(number(m, dwarf.AttrBitSize)),
		})
	})
	return t
}

func (r *unitReader) locations(at uint64) (list []annotation.Location) {
	for r.err == nil && at <= uint64(len(r.loc)) && !r.lists[at] {
		r.lists[at] = true // no entry is shared
		data := r.loc[at:]
		if len(data) < 2*r.addressSize {
			break
		}
		low, data := cutAddress(data, r.addressSize)
		if data = data[r.addressSize:]; low == 0 {
			return list
		} else if len(data) < 2 || len(data)-2 < int(little.Uint16(data)) {
			break
		}
		expression := data[2:][:little.Uint16(data)]
		l, err := parseLocation(low, expression)
		r.fail(err)
		list, at = append(list, l), at+uint64(2*r.addressSize+2+len(expression))
	}
	r.fail(errors.New("a list of locations has no end"))
	return nil
}

// cutAddress reads an address from the start of data, which must be long enough.
func cutAddress(data []byte, size int) (uint64, []byte) {
	var word [8]byte
	copy(word[:size], data)
	return little.Uint64(word[:]), data[size:]
}
