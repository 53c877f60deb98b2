// Package lines writes and reads the table that gives the files, lines and inlined calls of a backtrace. The runtime reads
// it too, in toolchain/runtime/core/places.c, since it could not afford DWARF. docs/backtraces.md specifies the format.
package lines

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
	"strings"
	"unicode"
)

// Version is that of the format.
const Version = 1

const (
	rowsInBlock = 64
	mostInlined = 256
	longestName = 1024
	entrySize   = 8 // of a block's entry in the index, and of the header
)

// A Position is a line of the source, within one copy of a function.
type Position struct {
	Function     string // empty unless it was inlined, since the image has the names of the others
	File         string
	Line, Column uint32    // 0 if not known
	InlinedAt    *Position // the call
}

// String is the file, with what is known of the line and the column.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Row gives the position of the code from a place in the image up to the next row's. The zero Position is none.
type Row struct {
	Place uint32
	Position
}

type encoder struct {
	out    []byte
	texts  map[string]uint32
	scopes map[Position]uint32 // without line and column
}

// Encode makes a table from rows in rising order.
func Encode(rows []Row) Table {
	blocks := (len(rows) + rowsInBlock - 1) / rowsInBlock
	e := &encoder{make([]byte, entrySize*(1+blocks)), map[string]uint32{"": 0}, map[Position]uint32{{}: 0}}
	scopes := make([]uint32, len(rows))
	for i, row := range rows {
		scopes[i] = e.scope(row.Position)
	}
	setEntry := func(i int, first, second uint32) {
		binary.LittleEndian.PutUint64(e.out[entrySize*i:], uint64(first)|uint64(second)<<32)
	}
	setEntry(0, Version, uint32(blocks))
	var last Row
	var lastScope uint32
	for i, row := range rows {
		if i%rowsInBlock == 0 {
			setEntry(1+i/rowsInBlock, row.Place, uint32(len(e.out)))
			e.out, last, lastScope = append(e.out, byte(min(rowsInBlock, len(rows)-i))), Row{Place: row.Place}, 0
		}
		if step := (row.Place - last.Place) << 1; scopes[i] == lastScope {
			e.numbers(step)
		} else {
			e.numbers(step|1, scopes[i])
		}
		e.signed(int32(row.Line - last.Line))
		e.numbers(row.Column)
		last, lastScope = row, scopes[i]
	}
	return e.out
}

func (e *encoder) numbers(all ...uint32) {
	for _, n := range all {
		e.out = binary.AppendUvarint(e.out, uint64(n))
	}
}

func (e *encoder) signed(n int32) {
	for ; n < -64 || n >= 64; n >>= 7 {
		e.out = append(e.out, byte(n)|0x80)
	}
	e.out = append(e.out, byte(n)&0x7f)
}

func (e *encoder) text(text string) uint32 {
	at, known := e.texts[text]
	if !known {
		at = uint32(len(e.out))
		e.texts[text], e.out = at, append(append(e.out, Printable(text)...), 0)
	}
	return at
}

func (e *encoder) scope(p Position) uint32 {
	p.Line, p.Column = 0, 0
	at, known := e.scopes[p]
	if !known {
		fields := []uint32{e.text(p.Function), e.text(p.File), 0, 0, 0}
		if call := p.InlinedAt; call != nil {
			copy(fields[2:], []uint32{e.scope(*call), call.Line, call.Column})
		}
		at = uint32(len(e.out))
		e.scopes[p] = at
		e.numbers(fields...)
	}
	return at
}

// Printable cuts a name to the length that a backtrace shows, and leaves nothing in it that a terminal would obey. The runtime
// does the same, and has no room for the list of assigned characters that unicode.IsPrint goes by.
func Printable(name string) string {
	return strings.Map(func(r rune) rune {
		const privatePlanes = 0xf0000
		if ' ' <= r && r <= '~' || r < privatePlanes && r != unicode.ReplacementChar && !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Z) {
			return r
		}
		return '?'
	}, name[:min(len(name), longestName)])
}

// A Table is the encoded form. Whatever it holds, a look-up ends soon and gives printable names.
type Table []byte

// Check returns an error unless the table is of a known version, and has its whole index.
func (t Table) Check() error {
	switch {
	case len(t) >= entrySize && t.word(0) != Version:
		return fmt.Errorf("its table of lines has version %d, and this release knows %d: install a newer pnacl", t.word(0), Version)
	case uint64(len(t)) < entrySize*(1+uint64(t.word(1))):
		return errors.New("its table of lines is cut short")
	}
	return nil
}

// Lookup returns the positions of a place, from the innermost function outwards; or none. InlinedAt is not set.
func (t Table) Lookup(place uint32) (positions []Position) {
	if t.Check() != nil {
		return nil
	}
	block := sort.Search(int(t.word(1)), func(i int) bool { return t.word(2*(i+1)) > place })
	if block == 0 {
		return nil
	}
	var scope, line, column uint32
	start, r := t.word(2*block), t.from(t.word(2*block+1))
	for range min(r.next(), rowsInBlock) {
		step := r.number(false)
		if start += step >> 1; start > place {
			break
		}
		if step&1 != 0 {
			scope = r.number(false)
		}
		line += r.number(true)
		column = r.number(false)
	}
	for scope != 0 && len(positions) <= mostInlined {
		r = t.from(scope)
		positions = append(positions, Position{Function: t.text(r.number(false)), File: t.text(r.number(false)), Line: line, Column: column})
		scope, line, column = r.number(false), r.number(false), r.number(false)
	}
	return positions
}

func (t Table) word(index int) uint32 {
	if len(t) < 4*index+4 {
		return 0
	}
	return binary.LittleEndian.Uint32(t[4*index:])
}

func (t Table) from(offset uint32) reader { return reader(t[min(uint64(offset), uint64(len(t))):]) }

func (t Table) text(offset uint32) string {
	if offset == 0 {
		return ""
	}
	rest := t.from(offset)
	text, _, _ := bytes.Cut(rest[:min(len(rest), longestName)], []byte{0})
	return Printable(string(text))
}

// A reader gives zeros past its end.
type reader []byte

func (r *reader) next() (b uint32) {
	if len(*r) > 0 {
		b, *r = uint32((*r)[0]), (*r)[1:]
	}
	return b
}

func (r *reader) number(signed bool) (n uint32) {
	shift, b := 0, uint32(0x80)
	for ; b&0x80 != 0 && shift < 32; shift += 7 {
		b = r.next()
		n |= b & 0x7f << shift
	}
	if signed && b&0x40 != 0 {
		n |= ^uint32(0) << shift
	}
	return n
}
