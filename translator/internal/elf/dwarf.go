package elf

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"slices"
)

// This file reads and writes the bytes of DWARF, where debug/dwarf does not say where something lies.

var errDWARF = errors.New("llc wrote DWARF of an unknown form")

// A cursor reads zeros past its end, and remembers that.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) take(n uint64) (taken []byte) {
	if n > uint64(len(c.rest)) {
		c.rest, c.failed = nil, true
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func littleEndian(field []byte) (n uint64) {
	for _, b := range slices.Backward(field) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (c *cursor) number(size uint64) uint64 { return littleEndian(c.take(size)) }

// leb also skips a signed number.
func (c *cursor) leb() (n uint64) {
	for shift, b := 0, uint64(0x80); b&0x80 != 0; shift += 7 {
		b = c.number(1)
		n |= b & 0x7f << shift
	}
	return n
}

func (c *cursor) text() []byte { return c.take(uint64(bytes.IndexByte(c.rest, 0)) + 1) }

// since returns what was read since rest was left.
func (c *cursor) since(rest []byte) []byte { return rest[:len(rest)-len(c.rest)] }

const (
	formString        = 0x08
	formByte          = 0x0b
	formFarReference  = 0x10
	formReference     = 0x13
	formExpression    = 0x18
	formImplicitConst = 0x21
)

// formSizes has the forms of a fixed size.
var formSizes = map[uint64]uint64{
	0x05: 2, 0x06: 4, 0x07: 8, 0x0b: 1, 0x0c: 1, 0x0e: 4, 0x10: 4, 0x11: 1, 0x12: 2, 0x13: 4, 0x14: 8, 0x17: 4, 0x19: 0, 0x1e: 16, 0x1f: 4,
	0x20: 8, formImplicitConst: 0, 0x25: 1, 0x26: 2, 0x27: 3, 0x28: 4, 0x29: 1, 0x2a: 2, 0x2b: 3, 0x2c: 4,
}

// value returns the bytes of an attribute.
func (c *cursor) value(form, version, addressSize uint64) []byte {
	start := c.rest
	switch size, fixed := formSizes[form]; {
	case form == 0x01, form == 0x10 && version == 2: // an address
		c.take(addressSize)
	case fixed:
		c.take(size)
	case form == 0x08:
		c.text()
	case form == 0x03, form == 0x04, form == 0x0a: // a block, after its length
		c.take(c.number(map[uint64]uint64{0x03: 2, 0x04: 4, 0x0a: 1}[form]))
	case form == 0x09, form == 0x18:
		c.take(c.leb())
	case form == 0x0d, form == 0x0f, form == 0x15, form == 0x1a, form == 0x1b, form == 0x22, form == 0x23:
		c.leb()
	default:
		c.rest, c.failed = nil, true
	}
	return c.since(start)
}

// A lineHeader starts a line table.
type lineHeader struct {
	version    uint64
	start      []byte   // all before the list of files
	lengthAt   int      // where that has the header's length
	files      [][]byte // by number
	codeUnit   uint64
	lineBase   int
	lineRange  int
	opcodeBase int
}

func readLineHeader(table []byte) (*lineHeader, error) {
	c, h := &cursor{rest: table}, new(lineHeader)
	c.take(4)
	if h.version = c.number(2); h.version >= 5 {
		c.take(2)
	}
	h.lengthAt = len(c.since(table))
	c.take(4)
	if h.codeUnit = c.number(1); h.version >= 4 {
		c.take(1)
	}
	c.take(1)
	h.lineBase, h.lineRange, h.opcodeBase = int(int8(c.number(1))), int(c.number(1)), int(c.number(1))
	c.take(uint64(h.opcodeBase) - 1)
	if h.version >= 5 {
		for range 2 { // the folders, and then the files
			var forms []uint64
			for range c.number(1) {
				c.leb()
				forms = append(forms, c.leb())
			}
			h.start, h.files = c.since(table), nil
			for count := c.leb(); count > 0 && !c.failed; count-- {
				entry := c.rest
				for _, form := range forms {
					c.value(form, h.version, 0)
				}
				h.files = append(h.files, c.since(entry))
			}
		}
	} else {
		for len(c.text()) > 1 {
		}
		h.start, h.files = c.since(table), [][]byte{nil}
		for entry := c.rest; len(c.text()) > 1; entry = c.rest {
			_, _, _ = c.leb(), c.leb(), c.leb()
			h.files = append(h.files, c.since(entry))
		}
	}
	if c.failed || h.codeUnit == 0 {
		return nil, errDWARF
	}
	return h, nil
}

// with returns the header with these of its files.
func (h *lineHeader) with(files []uint64) []byte {
	out := slices.Clone(h.start)
	if h.version >= 5 {
		out = binary.AppendUvarint(out, uint64(len(files)))
	}
	for _, number := range files {
		out = append(out, h.files[number]...)
	}
	if h.version < 5 {
		out = append(out, 0)
	}
	binary.LittleEndian.PutUint32(out[h.lengthAt:], uint32(len(out)-h.lengthAt-4))
	return out
}

// appendRows writes a line program.
func appendRows(out []byte, rows []dwarf.LineEntry, h *lineHeader, addressSize int, number func(*dwarf.LineFile) uint64) []byte {
	const advancePC, advanceLine, setFile, setColumn, negateStmt, prologueEnd, epilogueBegin = 2, 3, 4, 5, 6, 10, 11
	const endSequence, setAddress, setDiscriminator = 1, 2, 4
	extended := func(op byte, operand []byte) { out = append(append(out, 0, byte(1+len(operand)), op), operand...) }
	set := func(changed bool, op byte, operand ...uint64) {
		if changed {
			if out = append(out, op); operand != nil {
				out = binary.AppendUvarint(out, operand[0])
			}
		}
	}
	last := dwarf.LineEntry{EndSequence: true}
	for _, row := range rows {
		if last.EndSequence {
			last = dwarf.LineEntry{Address: row.Address, Line: 1, IsStmt: true}
			extended(setAddress, binary.LittleEndian.AppendUint64(nil, row.Address)[:addressSize])
		}
		code, lines := (row.Address-last.Address)/h.codeUnit, row.Line-last.Line
		if row.EndSequence {
			set(code != 0, advancePC, code)
			extended(endSequence, nil)
			last = row
			continue
		}
		set(row.File != last.File, setFile, number(row.File))
		set(row.Column != last.Column, setColumn, uint64(row.Column))
		set(row.IsStmt != last.IsStmt, negateStmt)
		set(row.PrologueEnd, prologueEnd)
		set(row.EpilogueBegin, epilogueBegin)
		if row.Discriminator != 0 {
			extended(setDiscriminator, binary.AppendUvarint(nil, uint64(row.Discriminator)))
		}
		if lines < h.lineBase || lines >= h.lineBase+h.lineRange {
			out, lines = appendSigned(append(out, advanceLine), lines), 0
		}
		special := uint64(h.opcodeBase+lines-h.lineBase) + code*uint64(h.lineRange)
		if special > 0xff {
			set(true, advancePC, code)
			special -= code * uint64(h.lineRange)
		}
		out, last = append(out, byte(special)), row
	}
	return out
}

func appendSigned(out []byte, n int) []byte {
	for ; n < -64 || n >= 64; n >>= 7 {
		out = append(out, byte(n)|0x80)
	}
	return append(out, byte(n)&0x7f)
}
