package dwarf

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
)

// The Go type of an attribute's value chooses its form.
type (
	address      uint64
	reference    uint32
	locationList uint32
)

type attribute struct {
	name  dwarf.Attr
	value any
}

// unitWriter makes one compile unit, and appends its abbreviations and locations to those of a nexe.
type unitWriter struct {
	info, abbrev, loc []byte
	addressSize       int
	codes             map[string]uint64
}

var little = binary.LittleEndian

// appendUnit adds a unit for the annotations to the contents of Sections.
func appendUnit(sections map[string][]byte, list []*annotation.Annotation, addressSize int) {
	const dwarfVersion, c99 = 4, 0x0c
	w := &unitWriter{abbrev: sections[abbrevSection], loc: sections[locSection], addressSize: addressSize, codes: map[string]uint64{}}
	w.info = append(little.AppendUint32(little.AppendUint16(make([]byte, 4), dwarfVersion), uint32(len(w.abbrev))), byte(addressSize))
	w.entry(dwarf.TagCompileUnit, func() {
		for _, a := range list {
			w.annotation(a)
		}
	}, attribute{attrVersion, uint64(FormatVersion)}, attribute{dwarf.AttrName, "<annotations>"},
		attribute{dwarf.AttrLanguage, uint64(c99)}, attribute{dwarf.AttrLowpc, address(0)})
	little.PutUint32(w.info, uint32(len(w.info)-4))
	sections[infoSection], sections[abbrevSection], sections[locSection] = append(sections[infoSection], w.info...), append(w.abbrev, 0), w.loc
}

func (w *unitWriter) address(to []byte, a uint64) []byte {
	return little.AppendUint64(to, a)[:len(to)+w.addressSize]
}

// entry writes an entry, and then what children writes, which may be nil. It leaves out empty strings and false flags.
func (w *unitWriter) entry(tag dwarf.Tag, children func(), attributes ...attribute) reference {
	const formAddr, formString, formUData, formRef4, formSecOffset, formExprLoc, formFlagPresent = 0x01, 0x08, 0x0f, 0x13, 0x17, 0x18, 0x19
	shape := append(binary.AppendUvarint(nil, uint64(tag)), 0)
	if children != nil {
		shape[len(shape)-1] = 1
	}
	var values []byte
	for _, a := range attributes {
		var form byte
		switch v := a.value.(type) {
		case string:
			if v != "" {
				form, values = formString, append(append(values, v...), 0)
			}
		case bool:
			if v {
				form = formFlagPresent
			}
		case uint64:
			form, values = formUData, binary.AppendUvarint(values, v)
		case address:
			form, values = formAddr, w.address(values, uint64(v))
		case reference:
			form, values = formRef4, little.AppendUint32(values, uint32(v))
		case locationList:
			form, values = formSecOffset, little.AppendUint32(values, uint32(v))
		case []byte:
			form, values = formExprLoc, append(append(values, byte(len(v))), v...)
		}
		if form != 0 {
			shape = append(binary.AppendUvarint(shape, uint64(a.name)), form)
		}
	}
	if w.codes[string(shape)] == 0 {
		w.codes[string(shape)] = uint64(len(w.codes) + 1)
		w.abbrev = append(append(binary.AppendUvarint(w.abbrev, w.codes[string(shape)]), shape...), 0, 0)
	}
	at := reference(len(w.info))
	w.info = append(binary.AppendUvarint(w.info, w.codes[string(shape)]), values...)
	if children != nil {
		children()
		w.info = append(w.info, 0)
	}
	return at
}

func (w *unitWriter) annotation(a *annotation.Annotation) {
	var children func()
	if len(a.Ranges)+len(a.Points)+len(a.Variables)+len(a.Types) > 0 {
		children = func() { w.parts(a) }
	}
	w.entry(tagAnnotation, children, attribute{attrKind, a.Kind}, attribute{dwarf.AttrName, a.Name}, attribute{attrFunction, a.Function},
		attribute{attrFile, a.File}, attribute{dwarf.AttrDeclLine, uint64(a.Line)},
		attribute{attrPredicate, a.Predicate}, attribute{attrExpression, a.Expression}, attribute{attrStripped, a.Stripped})
}

func (w *unitWriter) parts(a *annotation.Annotation) {
	for _, r := range a.Ranges {
		w.entry(tagRange, nil, attribute{dwarf.AttrLowpc, address(r.Low)}, attribute{dwarf.AttrHighpc, address(r.High)})
	}
	for _, p := range a.Points {
		w.entry(tagPoint, nil, attribute{attrPoint, uint64(p.Kind)}, attribute{attrAddress, address(p.Address)}, attribute{dwarf.AttrLocation, expressionOf(p.Location)})
	}
	for _, t := range a.Types {
		w.entry(dwarf.TagTypedef, nil, attribute{dwarf.AttrName, t.Name}, attribute{dwarf.AttrType, w.typ(t.Type)})
	}
	for _, v := range a.Variables {
		where := attribute{}
		if v.Constant != nil {
			where = attribute{dwarf.AttrConstValue, *v.Constant}
		} else if len(v.Locations) > 0 {
			where = attribute{dwarf.AttrLocation, w.locations(v.Locations)}
		}
		w.entry(dwarf.TagVariable, nil, attribute{dwarf.AttrName, v.Name}, attribute{dwarf.AttrType, w.typ(v.Type)}, where)
	}
}

func (w *unitWriter) locations(list []annotation.Location) locationList {
	at := locationList(len(w.loc))
	for _, l := range list {
		e := expressionOf(l)
		w.loc = append(little.AppendUint16(w.address(w.address(w.loc, l.Address), l.Address+1), uint16(len(e))), e...)
	}
	w.loc = w.address(w.address(w.loc, 0), 0)
	return at
}

// typ writes a type after all that it is made of. Types stay inside their annotation, where debuggers do not take
// a record with only some of its members for the real one.
func (w *unitWriter) typ(t *acsl.Type) reference {
	attributes := []attribute{{dwarf.AttrName, t.Name}, {dwarf.AttrByteSize, uint64(t.Size)}, {dwarf.AttrDeclaration, t.Kind == acsl.Opaque}}
	if t.Elem != nil {
		attributes = append(attributes, attribute{dwarf.AttrType, w.typ(t.Elem)})
	}
	if encodings[t.Kind] != 0 {
		attributes = append(attributes, attribute{dwarf.AttrEncoding, encodings[t.Kind]})
	}
	var members [][]attribute
	for _, m := range t.Members {
		members = append(members, []attribute{{dwarf.AttrName, m.Name}, {dwarf.AttrType, w.typ(m.Type)}, {dwarf.AttrDataBitOffset, m.Offset}})
		if last := &members[len(members)-1]; m.Bits > 0 {
			*last = append(slices.Clip(*last), attribute{dwarf.AttrBitSize, uint64(m.Bits)})
		}
	}
	var children func()
	if len(members) > 0 {
		children = func() {
			for _, m := range members {
				w.entry(dwarf.TagMember, nil, m...)
			}
		}
	}
	return w.entry(cmp.Or(typeTags[t.Kind], dwarf.TagBaseType), children, attributes...)
}
