package elf

import (
	"debug/dwarf"
	"encoding/binary"
)

// This file walks .debug_info and its abbreviations, and notes where the parts lie that are edited after the link.

// An abbreviation is the shape of an entry.
type abbreviation struct {
	tag      dwarf.Tag
	children bool
	fields   []field
}

type field struct {
	attribute dwarf.Attr
	form      uint64
	implicit  []byte // the value, for formImplicitConst
}

// debugInfo is the two sections.
type debugInfo struct {
	data   []byte
	shards []*debugShard
	units  []*compileUnit
}

// A debugShard is the units from one object. They share a table of abbreviations and a table of lines.
type debugShard struct {
	abbreviations []abbreviation // that with code 1 is the first
	units         []*compileUnit
}

// A compileUnit's slices lie within debugInfo.data, so a write to one edits that.
type compileUnit struct {
	start, end      int // in debugInfo.data
	addressSize     uint64
	abbreviationsAt []byte   // in the header
	table           []byte   // DW_AT_stmt_list
	mentions        [][]byte // the attributes that hold the number of a file
	references      [][]byte // those that refer to an entry of any unit
	virtualBases    [][]byte // the expressions that find one
	types           []typeEntry
	isTyped         bool // some entry has a type

	name string
	rows []dwarf.LineEntry
}

type typeEntry struct {
	tag    dwarf.Tag
	offset uint32 // in its unit
}

func readAbbreviations(data []byte) (all []abbreviation, err error) {
	c := &cursor{rest: data}
	for code := c.leb(); code != 0; code = c.leb() {
		a := abbreviation{tag: dwarf.Tag(c.leb()), children: c.number(1) != 0}
		for attribute, form := c.leb(), c.leb(); attribute != 0; attribute, form = c.leb(), c.leb() {
			value := c.rest
			if form == formImplicitConst {
				c.leb()
			}
			a.fields = append(a.fields, field{dwarf.Attr(attribute), form, c.since(value)})
		}
		all = append(all, a)
		c.failed = c.failed || code != uint64(len(all))
	}
	if c.failed {
		return nil, errDWARF
	}
	return all, nil
}

// appendAbbreviations also tells the shard's units where those lie.
func (s *debugShard) appendAbbreviations(out []byte) []byte {
	for _, u := range s.units {
		binary.LittleEndian.PutUint32(u.abbreviationsAt, uint32(len(out)))
	}
	for i, a := range s.abbreviations {
		out = append(binary.AppendUvarint(binary.AppendUvarint(out, uint64(i+1)), uint64(a.tag)), 0)
		if a.children {
			out[len(out)-1] = 1
		}
		for _, f := range a.fields {
			out = append(binary.AppendUvarint(binary.AppendUvarint(out, uint64(f.attribute)), f.form), f.implicit...)
		}
		out = append(out, 0, 0)
	}
	return append(out, 0)
}

func readDebugInfo(data, abbreviations []byte) (d *debugInfo, err error) {
	d = &debugInfo{data: data}
	var shard *debugShard
	for all := (&cursor{rest: data}); len(all.rest) > 0; {
		u := &compileUnit{start: len(all.since(data))}
		c := &cursor{rest: all.take(all.number(4))}
		u.end = len(all.since(data))
		version := c.number(2)
		if version >= 5 {
			_, u.addressSize, u.abbreviationsAt = c.take(1), c.number(1), c.take(4)
		} else {
			u.abbreviationsAt, u.addressSize = c.take(4), c.number(1)
		}
		if at := littleEndian(u.abbreviationsAt); shard == nil || at != littleEndian(shard.units[0].abbreviationsAt) {
			shard = new(debugShard)
			if shard.abbreviations, err = readAbbreviations(abbreviations[min(at, uint64(len(abbreviations))):]); err != nil {
				return nil, err
			}
			d.shards = append(d.shards, shard)
		}
		if shard.readUnit(u, c, version); c.failed || len(u.table) != 4 {
			return nil, errDWARF
		}
		shard.units, d.units = append(shard.units, u), append(d.units, u)
	}
	return d, nil
}

func (s *debugShard) readUnit(u *compileUnit, c *cursor, version uint64) {
	for len(c.rest) > 0 && !c.failed {
		offset, code := u.end-u.start-len(c.rest), c.leb()
		if c.failed = c.failed || code > uint64(len(s.abbreviations)); code == 0 || c.failed {
			continue
		}
		a := &s.abbreviations[code-1]
		if _, isType := pointersTo[a.tag]; isType {
			u.types = append(u.types, typeEntry{a.tag, uint32(offset)})
		}
		for _, f := range a.fields {
			value := c.value(f.form, version, u.addressSize)
			switch {
			case f.attribute == dwarf.AttrStmtList:
				u.table = value
			case f.attribute == dwarf.AttrDeclFile, f.attribute == dwarf.AttrCallFile:
				u.mentions = append(u.mentions, value)
			case f.attribute == dwarf.AttrDataMemberLoc && f.form == formExpression && a.tag == dwarf.TagInheritance:
				u.virtualBases = append(u.virtualBases, value)
			case f.form == formFarReference:
				u.references = append(u.references, value)
			}
			u.isTyped = u.isTyped || f.attribute == dwarf.AttrType
		}
	}
}
