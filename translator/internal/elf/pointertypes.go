package elf

import (
	"debug/dwarf"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The program's pointers have 4 bytes, and on a 64-bit ISA a debugger takes them to have 8. The pointer types in the DWARF can
// state their size. But a cast names a type that the program may not have, and gdb then reads 8 bytes of a variable that has 4.
// It keeps one pointer type for each type, though, and an entry that it has read sets that one's size. So each unit gets entries
// for the pointers to its types.

// pointersTo says of each kind of type whether casts name it. Those get "const T *" and "T **" besides "T *", which & makes.
var pointersTo = map[dwarf.Tag]bool{
	dwarf.TagBaseType: true, dwarf.TagTypedef: true, dwarf.TagStructType: true, dwarf.TagClassType: true, dwarf.TagUnionType: true,
	dwarf.TagEnumerationType: true, dwarf.TagArrayType: false, dwarf.TagPointerType: false, dwarf.TagConstType: false, dwarf.TagVolatileType: false,
}

// baseTypes are in every unit, so that a cast can always name them. For the keywords, such as int, gdb 13 takes types of its own.
var baseTypes = []struct {
	name           string
	encoding, size byte
}{
	{"char", ir.DWEncodingSignedChar, 1}, {"int8_t", ir.DWEncodingSignedChar, 1}, {"uint8_t", ir.DWEncodingUnsignedChar, 1},
	{"int16_t", ir.DWEncodingSigned, 2}, {"uint16_t", ir.DWEncodingUnsigned, 2}, {"int32_t", ir.DWEncodingSigned, 4},
	{"uint32_t", ir.DWEncodingUnsigned, 4}, {"int64_t", ir.DWEncodingSigned, 8}, {"uint64_t", ir.DWEncodingUnsigned, 8},
}

// typeCodes are the abbreviations of the entries that are added.
type typeCodes struct{ base, void, constant, pointer, use uint64 }

// addCodes also gives each pointer its size.
func (s *debugShard) addCodes() typeCodes {
	add := func(tag dwarf.Tag, fields ...field) uint64 {
		s.abbreviations = append(s.abbreviations, abbreviation{tag: tag, fields: fields})
		return uint64(len(s.abbreviations))
	}
	name, target := field{attribute: dwarf.AttrName, form: formString}, field{attribute: dwarf.AttrType, form: formReference}
	codes := typeCodes{
		base:     add(dwarf.TagBaseType, name, field{attribute: dwarf.AttrEncoding, form: formByte}, field{attribute: dwarf.AttrByteSize, form: formByte}),
		void:     add(dwarf.TagTypedef, name),
		constant: add(dwarf.TagConstType, target),
		pointer:  add(dwarf.TagPointerType, target),
		use:      add(dwarf.TagTypedef, target), // without a name; gdb reads a pointer type only if something uses it
	}
	for i := range s.abbreviations {
		if a := &s.abbreviations[i]; a.tag == dwarf.TagPointerType || a.tag == dwarf.TagReferenceType || a.tag == dwarf.TagRvalueReferenceType {
			a.fields = append(a.fields, field{dwarf.AttrByteSize, formImplicitConst, []byte{4}})
		}
	}
	return codes
}

// addTypes comes last, since it moves the units. It returns the new abbreviations.
func (d *debugInfo) addTypes() (abbreviations []byte) {
	var added [][]byte // by unit
	moved := []int{0}
	for _, s := range d.shards {
		codes := s.addCodes()
		abbreviations = s.appendAbbreviations(abbreviations)
		for _, u := range s.units {
			var entries []byte
			if u.isTyped {
				entries = u.addedEntries(codes)
			}
			moved = append(moved, moved[len(added)]+len(entries))
			added = append(added, entries)
		}
	}
	out := make([]byte, 0, len(d.data)+moved[len(d.units)])
	for i, u := range d.units {
		for _, reference := range u.references {
			offset := int(littleEndian(reference))
			holder := sort.Search(len(d.units), func(i int) bool { return d.units[i].end > offset })
			binary.LittleEndian.PutUint32(reference, uint32(offset+moved[holder]))
		}
		binary.LittleEndian.PutUint32(d.data[u.start:], uint32(u.end-u.start-4+len(added[i])))
		out = append(out, d.data[u.start:u.end]...)
		out = slices.Insert(out, len(out)-1, added[i]...) // before the zero that ends the unit's children
	}
	d.data, d.shards, d.units = out, nil, nil
	return abbreviations
}

func (u *compileUnit) addedEntries(codes typeCodes) (out []byte) {
	entry := func(code uint64, values ...byte) (offset uint32) {
		offset = uint32(u.end - u.start - 1 + len(out))
		out = append(binary.AppendUvarint(out, code), values...)
		return offset
	}
	derive := func(code uint64, from uint32) uint32 {
		return entry(code, binary.LittleEndian.AppendUint32(nil, from)...)
	}
	types := append(slices.Clip(u.types), typeEntry{dwarf.TagTypedef, entry(codes.void, []byte("void\x00")...)})
	for _, t := range baseTypes {
		types = append(types, typeEntry{dwarf.TagBaseType, entry(codes.base, append([]byte(t.name), 0, t.encoding, t.size)...)})
	}
	if u.addressSize == 4 {
		return out
	}
	for _, t := range types {
		pointer := derive(codes.pointer, t.offset)
		if pointersTo[t.tag] {
			derive(codes.use, derive(codes.pointer, derive(codes.constant, t.offset)))
			pointer = derive(codes.pointer, pointer)
		}
		derive(codes.use, pointer)
	}
	return out
}
