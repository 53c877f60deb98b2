package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

const (
	// An access that may be at more places than this, with gaps between them, is taken to reach the gaps too.
	mostPlaces = 64
	mostCells  = 512
)

// isNull reports whether an address lies in the first page, which is never mapped.
func isNull(address interval.Set) bool {
	const pageSize = 1 << 16
	return !address.IsEmpty() && address.Low >= 0 && address.High < pageSize
}

// reach is where a pointer leads. One that was made from a number leads to the memory that has no name.
func (f *frame) reach(pointer value) []pointee {
	if len(pointer.pointees) == 0 && !isNull(pointer.number) {
		return f.unnamed
	}
	f.steps += int64(len(pointer.pointees))
	return pointer.pointees
}

// places gives the offsets at which an access of some size may start, and the end that it does not pass.
func (t pointee) places(size interval.Set) (starts interval.Set, end int32) {
	limits := span{0, t.object.size}
	if array := t.field(); array != (span{}) && (!t.offset.IsOne() || !size.IsOne()) && t.offset.Low+size.Low <= int64(array.end) {
		limits = span{array.start, min(array.end, limits.end)}
	}
	starts = t.offset.Within(int64(limits.start), int64(limits.end)-max(size.Low, 1))
	return starts, int32(min(starts.High+size.High, int64(limits.end)))
}

// isSparse reports whether an access has a few places that do not touch, as that of a field in an array of structs.
func isSparse(starts, size interval.Set) bool {
	return starts.Stride() > uint64(size.High) && starts.Span()/starts.Stride() < mostPlaces
}

// weight is about how many steps it takes to merge some cells.
func weight(cells []cell) (steps int64) {
	for i := range cells {
		steps += 1 + int64(len(cells[i].pointees))
	}
	return steps
}

// seen is a cell as it appears through a pointer.
func (f *frame) seen(c *cell, through view, in *contents) {
	if c.revealed&through.reveals != 0 {
		c.Secrecy = leak.Secrecy{}
	}
	c.Secrecy, c.revealed = c.Turned(leak.Lent, leak.Scoped), 0
	if s := through.Only(leak.Scoped | leak.Passing | leak.Lasting); s.Taint != 0 {
		if c.Secrecy = s.With(c.Secrecy); len(c.pointees) == 0 {
			*c = c.blurred()
		}
	}
	if in.loadedView.Taint != 0 {
		if len(c.pointees) == 0 && c.form == mixed {
			c.pointees = f.unnamed
		}
		c.value = c.viewed(view{Secrecy: in.loadedView})
	}
}

// read lists what the bytes at a pointer may hold, from 0 on.
func (f *frame) read(pointer value, size interval.Set) (all []cell) {
	for _, t := range f.reach(pointer) {
		in := f.contents(t.object)
		if in == escaped {
			c := f.unseen(t.object, int32(size.High))
			f.seen(&c, t.view, in)
			all = join.cells(all, []cell{c})
			continue
		}
		starts, end := t.places(size)
		if in == nil || starts.IsEmpty() {
			continue
		}
		start := int32(starts.Low)
		var cells []cell
		if starts.IsOne() || isSparse(starts, size) && len(in.cells) > 1 {
			for cells = slice(in.cells, start, int32(min(int64(end), starts.Low+size.High)), 0); int64(start) < starts.High; {
				start += int32(starts.Stride())
				cells = join.cells(cells, slice(in.cells, start, start+int32(size.High), 0))
				f.steps += 4 + weight(cells)
			}
		} else {
			cells = slice(in.cells, start, end, 0)
		}
		for i := range cells {
			f.seen(&cells[i], t.view, in)
		}
		if f.steps += weight(cells); len(cells) == 0 && t.view.Taint != 0 || len(cells) > 0 && !starts.IsOne() && (!isSparse(starts, size) || len(in.cells) == 1) {
			any := summary(cells)
			any.span = span{0, int32(size.High)}
			f.seen(&any, t.view, in)
			cells = append(cells[:0], any)
		}
		if all == nil {
			all = cells
		} else {
			all = join.cells(all, cells)
		}
	}
	return all
}

func (f *frame) load(pointer value, t *ir.Type) value {
	size := int32(t.StoreSize())
	var loaded value
	if c, in := f.cellAt(pointer, size); c != nil && (c.form == mixed || widthOf(t) <= interval.Widest) {
		offset := int32(pointer.pointees[0].offset.Low)
		part := c.cut(offset, offset+size)
		f.seen(&part, pointer.pointees[0].view, in)
		if loaded = part.value; size <= 8 {
			loaded = part.asScalar()
		} else {
			loaded.number = interval.All(interval.Widest)
		}
	} else {
		loaded = valueOf(f.read(pointer, interval.One(int64(size))), t)
	}
	if len(pointer.pointees) == 1 {
		loaded.home = pointer.pointees[0].object
	}
	return loaded
}

// cellAt is the quick way for most accesses: it finds the one cell that has all their bytes.
func (f *frame) cellAt(pointer value, size int32) (*cell, *contents) {
	if len(pointer.pointees) != 1 || !pointer.pointees[0].offset.IsOne() {
		return nil, nil
	}
	in, start := f.contents(pointer.pointees[0].object), int32(pointer.pointees[0].offset.Low)
	if in == nil {
		return nil, nil
	}
	if first, past := overlapping(in.cells, start, start+1); first < past && in.cells[first].end >= start+size {
		return &in.cells[first], in
	}
	return nil, nil
}

// isExact reports whether a pointer has one place, so that a store through it is sure to overwrite that.
func (f *frame) isExact(pointer value) bool {
	if len(pointer.pointees) != 1 || !pointer.pointees[0].offset.IsOne() {
		return false
	}
	in := f.contents(pointer.pointees[0].object)
	return in != nil && !in.isMany
}

// write stores cells that start at 0. If it is not sure to happen, what was there may stay.
func (f *frame) write(pointer value, size interval.Set, cells []cell, isSure bool) {
	isSure = isSure && f.isExact(pointer)
	for _, t := range f.reach(pointer) {
		o := t.object
		for i := 0; i < len(cells) && f.contents(o) == escaped; i++ {
			if o.isHosts {
				f.escapeTo(&f.state, cells[i].pointees, true)
			} else {
				f.giveAway(cells[i].value)
			}
		}
		starts, end := t.places(size)
		if !f.isVisible(o) || starts.IsEmpty() || o.isFixed() {
			continue
		}
		cells, start := cells, int32(starts.Low)
		if t.view.Taint&leak.Returned != 0 {
			cells = asResult(cells)
		}
		if !starts.IsOne() && !isSparse(starts, size) {
			any := summary(cells)
			any.span, any.Secrecy = span{start, end}, any.SpreadBy(f.current)
			f.put(o, any.span, []cell{any}, false)
			continue
		}
		for ; ; start += int32(starts.Stride()) {
			sure, last := start, int32(min(int64(end), int64(start)+size.High))
			if isSure {
				sure += int32(size.Low)
				f.put(o, span{start, sure}, slice(cells, 0, sure-start, start), true)
			}
			if sure < last {
				rest := slice(cells, sure-start, last-start, sure)
				for i := 0; i < len(rest) && !size.IsOne(); i++ {
					rest[i].Secrecy = rest[i].SpreadBy(f.current)
				}
				f.put(o, span{sure, last}, rest, false)
			}
			if int64(start) == starts.High {
				break
			}
		}
	}
}

// put changes a range of a live object. It may change the cells that it is given.
func (f *frame) put(o *object, at span, cells []cell, overwrites bool) {
	in := f.contents(o)
	if at.start >= at.end {
		return
	}
	for _, d := range in.declared {
		if d.start < at.end && at.start < d.end {
			cells = declaredIn(cells, span{max(d.start, at.start), min(d.end, at.end)}, d.Secrecy)
		}
	}
	first, past := overlapping(in.cells, at.start, at.end)
	if past == first+1 && len(cells) == 1 && cells[0].span == at && in.cells[first].start <= at.start && in.cells[first].end >= at.end {
		if old := in.cells[first].cut(at.start, at.end); old.same(&cells[0]) {
			return
		}
	}
	if f.steps += int64(past - first); !overwrites {
		old := slice(in.cells, at.start, at.end, at.start)
		if cells = join.cells(old, cells); sameCells(old, cells) {
			return
		}
	}
	in = f.edit(o)
	if in.cells = replace(in.cells, at, cells); len(in.cells) > mostCells {
		in.cells = coarsened(in.cells)
	}
	for i := 0; i < len(cells) && in.loadedView.Taint != 0; i++ {
		f.declare(value{pointees: cells[i].pointees}, 0, in.loadedView)
	}
}

// coarsened forgets the numbers in a large object, whose accesses would else take ever longer.
func coarsened(cells []cell) (fewer []cell) {
	for _, c := range cells {
		fewer = appendCell(fewer, c.blurred())
	}
	if len(fewer) > mostCells/2 {
		all := summary(fewer)
		all.span = span{fewer[0].start, fewer[len(fewer)-1].end}
		return []cell{all}
	}
	return fewer
}

// declaredIn makes a range of some cells secret, and forgets the numbers there.
func declaredIn(cells []cell, at span, s leak.Secrecy) []cell {
	inside := join.cells(slice(cells, at.start, at.end, at.start), []cell{{span: at, value: value{Secrecy: s}}})
	for i := range inside {
		inside[i].Secrecy = s.With(inside[i].Secrecy)
	}
	return replace(slices.Clone(cells), at, inside)
}

// condition is the secret that decides whether a store of the current instruction happens. It has none in the
// function's own frame, which is gone after a call that did not count.
func (f *frame) condition(isInOwnFrame bool) leak.Secrecy {
	var s leak.Secrecy
	if f.control != nil {
		s = f.control.OfBlock(f.current.Block)
	}
	if !isInOwnFrame {
		s = s.With(f.guarded)
	}
	return s.AsCondition()
}

func (f *frame) store(pointer, stored value, t *ir.Type, facts *instruction) {
	size, condition := int32(t.StoreSize()), f.condition(facts.isInOwnFrame).With(pointer.Secrecy)
	var cells []cell
	if stored.parts != nil {
		cells = slices.Clone(*stored.parts)
	} else {
		cells = []cell{stored.cell(size)}
	}
	for i := range cells {
		c := &cells[i]
		// The numbers in arrays and in most secrets decide nothing, and would only make each call seem new.
		const small = 1 << 16
		if len(c.pointees) == 0 && (facts.isOfElement || c.Taint != 0 && (size < 4 || c.number.Span() > small)) {
			*c = c.blurred()
		}
		c.Secrecy = c.With(condition).Through(f.current)
	}
	f.write(pointer, interval.One(int64(size)), cells, condition.Taint == 0)
}

// lengthOf reads a value as a number of bytes.
func lengthOf(v value) interval.Set {
	length, _ := v.numbers(32).Unsigned(32)
	if length.High > unbounded {
		return interval.Range(min(length.Low, unbounded), unbounded)
	}
	return length
}

// sizedBy lets a length that an object holds itself speak of one of its arrays, and not of all of it.
func (v value) sizedBy(length value) value {
	if length.home == nil {
		return v
	}
	return v.eachPointee(func(t *pointee) { t.isOwn = t.isOwn || t.object == length.home })
}

// copy is memcpy, memmove or memset.
func (f *frame) copy(name string, to, from, length value) {
	size, condition := lengthOf(length), f.condition(false).With(to.Secrecy).With(length.Secrecy)
	if size.High == 0 {
		return
	}
	cells := []cell{{span: span{0, int32(size.High)}, value: value{Secrecy: from.Secrecy}}}
	if name != "memset" {
		cells, condition = f.read(from.sizedBy(length), size), condition.With(from.Secrecy)
	} else if from.isConstant() && byte(from.number.Low) == 0 {
		cells[0].form = zeroed
	}
	for i := range cells {
		cells[i].Secrecy = cells[i].With(condition).Through(f.current)
	}
	f.write(to.sizedBy(length), size, cells, condition.Taint == 0)
}
