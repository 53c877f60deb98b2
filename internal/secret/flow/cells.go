package flow

// The contents of an object are a sorted list of cells that do not overlap. Bytes that no cell covers have not been
// written, and a program may not count on what they hold.

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

type form uint8

const (
	mixed   form = iota // any bytes, among which may be pointers to the pointees
	zeroed              //
	literal             // the bytes of data
	scalar              // one number or pointer, which is the value
)

// cell is what may lie in a range of bytes.
type cell struct {
	span
	value
	data     string
	form     form
	revealed revelations // the pointers through which it is public
}

func (c *cell) size() int32 { return c.end - c.start }

func (c *cell) same(d *cell) bool {
	return c.span == d.span && c.form == d.form && c.revealed == d.revealed && c.data == d.data && c.value.same(&d.value)
}

func sameCells(a, b []cell) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !a[i].same(&b[i]) {
			return false
		}
	}
	return true
}

// blurred forgets the number.
func (c cell) blurred() cell {
	c.form, c.data, c.number, c.home = mixed, "", interval.Set{}, nil
	return c
}

// bytes gives the contents of a short cell, if they are known.
func (c *cell) bytes() (data string, ok bool) {
	switch {
	case c.form == zeroed:
		return string(make([]byte, c.size())), true
	case c.form == scalar && c.number.IsOne() && len(c.pointees) == 0:
		return string(binary.LittleEndian.AppendUint64(nil, uint64(c.number.Low))[:c.size()]), true
	}
	return c.data, c.form == literal
}

// cut is the part of c from start to end.
func (c cell) cut(start, end int32) cell {
	start, end = max(start, c.start), min(end, c.end)
	if c.span == (span{start, end}) {
		return c
	}
	if c.form == scalar {
		data, isKnown := c.bytes()
		if c = c.blurred(); isKnown {
			c.form, c.data = literal, data
		}
	}
	if c.form == literal {
		c.data = c.data[start-c.start : end-c.start]
	}
	c.span = span{start, end}
	return c
}

func numberOf(data string) interval.Set {
	var word [8]byte
	copy(word[:], data)
	return interval.Const(binary.LittleEndian.Uint64(word[:]), 8*len(data))
}

// asScalar reads a cell of at most eight bytes as one value.
func (c *cell) asScalar() value {
	v := c.value
	switch c.form {
	case mixed:
		v.number = interval.All(8 * int(c.size()))
	case zeroed:
		v.number = interval.One(0)
	case literal:
		v.number = numberOf(c.data)
	case scalar:
	}
	return v
}

// cell is v as it lies in memory, without its parts.
func (v value) cell(size int32) cell {
	v.parts = nil
	c := cell{span: span{0, size}, value: v, form: scalar}
	if size > 8 || v.isEmpty() || len(v.pointees) == 0 && v.number.Span() >= 1<<(8*size)-1 || len(v.pointees) > 0 && size != 4 {
		return c.blurred()
	}
	return c
}

func (v value) cells(size int32) []cell {
	if v.parts != nil {
		return *v.parts
	}
	return []cell{v.cell(size)}
}

// valueOf reads cells that start at 0 as a value of some type.
func valueOf(cells []cell, t *ir.Type) value {
	size, isNumber := int32(t.StoreSize()), widthOf(t) <= interval.Widest
	if len(cells) == 1 && cells[0].size() == size && (isNumber || cells[0].form == mixed) {
		v := cells[0].value
		if v.number = interval.All(interval.Widest); isNumber {
			v = cells[0].asScalar()
		}
		return v
	}
	v, data := summary(cells).value, ""
	v.number = interval.All(widthOf(t))
	for i := 0; i < len(cells) && isNumber; i++ {
		known, _ := cells[i].bytes()
		data += known
	}
	if len(data) == int(size) {
		v.number = numberOf(data)
	}
	if len(cells) > 0 {
		v.parts = &cells
	}
	return v
}

// summary is a cell that may hold whatever any of some cells does.
func summary(cells []cell) (all cell) {
	isZero := len(cells) > 0
	for i := range cells {
		c := &cells[i]
		all.Secrecy, all.pointees, isZero = all.With(c.Secrecy), join.pointees(all.pointees, c.pointees), isZero && c.form == zeroed
	}
	if isZero {
		all.form = zeroed
	}
	return all
}

// overlapping is the indexes of the cells that have bytes from start to end.
func overlapping(cells []cell, start, end int32) (first, past int) {
	first = sort.Search(len(cells), func(i int) bool { return cells[i].end > start })
	for past = first; past < len(cells) && cells[past].start < end; {
		past++
	}
	return first, past
}

// slice copies a range, and moves it to start at to.
func slice(cells []cell, start, end, to int32) []cell {
	first, past := overlapping(cells, start, end)
	parts := make([]cell, 0, past-first)
	for _, c := range cells[first:past] {
		c = c.cut(start, end)
		c.span = span{c.start - start + to, int32(min(int64(c.end-start)+int64(to), unbounded))}
		if c.form == literal {
			c.data = c.data[:max(c.size(), 0)]
		}
		if c.size() > 0 {
			parts = append(parts, c)
		}
	}
	return parts
}

func taintedCells(cells []cell, by leak.Secrecy) []cell {
	if by.Taint == 0 {
		return cells
	}
	cells = slices.Clone(cells)
	for i := range cells {
		cells[i].Secrecy, cells[i].revealed = cells[i].With(by), 0
	}
	return cells
}

// absorbs reports whether the cell that follows c can become part of it.
func (c *cell) absorbs(next *cell) bool {
	return c.end == next.start && c.form <= zeroed && c.form == next.form && c.revealed == next.revealed && c.value.same(&next.value)
}

func appendCell(cells []cell, c cell) []cell {
	if n := len(cells); n > 0 && cells[n-1].absorbs(&c) {
		cells[n-1].end = c.end
		return cells
	}
	return append(cells, c)
}

// replace overwrites a range, in place.
func replace(cells []cell, at span, with []cell) []cell {
	first, past := overlapping(cells, at.start-1, at.end+1) // with the neighbours, which may absorb it
	var room [4]cell
	middle := room[:0]
	if first < past && cells[first].start < at.start {
		middle = append(middle, cells[first].cut(0, at.start))
	}
	for _, c := range with {
		middle = appendCell(middle, c)
	}
	if first < past && cells[past-1].end > at.end {
		middle = appendCell(middle, cells[past-1].cut(at.end, unbounded))
	}
	return slices.Replace(cells, first, past, middle...)
}

func (m merger) cell(a, b cell) cell {
	switch {
	case b.Taint == 0:
	case a.Taint == 0:
		a.revealed = b.revealed
	default:
		a.revealed &= b.revealed
	}
	switch {
	case a.form == b.form && a.form != scalar && a.data == b.data:
	case a.form == scalar || b.form == scalar:
		c := m.scalar(a.asScalar(), b.asScalar(), 8*int(a.size())).cell(a.size())
		c.span, c.revealed = a.span, a.revealed
		return c
	default:
		a = a.blurred()
	}
	a.Secrecy, a.pointees = a.With(b.Secrecy), m.pointees(a.pointees, b.pointees)
	return a
}

// cells lists what may lie in memory that holds either a or b.
func (m merger) cells(a, b []cell) []cell {
	all := make([]cell, 0, max(len(a), len(b)))
	for at := int32(0); len(a) > 0 || len(b) > 0; {
		switch {
		case len(a) > 0 && a[0].end <= at:
			a = a[1:]
		case len(b) > 0 && b[0].end <= at:
			b = b[1:]
		case len(b) == 0:
			all, at = appendCell(all, a[0].cut(at, unbounded)), a[0].end
		case len(a) == 0:
			all, at = appendCell(all, b[0].cut(at, unbounded)), b[0].end
		case a[0].start >= at && a[0].same(&b[0]):
			all, at = appendCell(all, a[0]), a[0].end
		case max(a[0].start, at) < b[0].start:
			end := min(a[0].end, b[0].start)
			all, at = appendCell(all, a[0].cut(at, end)), end
		case max(b[0].start, at) < a[0].start:
			end := min(b[0].end, a[0].start)
			all, at = appendCell(all, b[0].cut(at, end)), end
		default:
			end := min(a[0].end, b[0].end)
			all, at = appendCell(all, m.cell(a[0].cut(at, end), b[0].cut(at, end))), end
		}
	}
	return all
}
