package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// unbounded is past the end of any object.
const unbounded = 1 << 30

var anyOffset = interval.Range(-unbounded, unbounded)

// value is what is known of an SSA value: it is one of some numbers, or the address of one of some pointees.
// Integers have pointees too, since pointers are copied as integers. Slices are shared, so never changed in place.
type value struct {
	leak.Secrecy
	number   interval.Set
	pointees []pointee // in the order of their objects
	parts    *[]cell   // of a vector or a copy of several fields: each part alone
	home     *object   // from which the number was read, or one that it is computed from
}

// view is what a mark on a pointer says of the accesses through it.
type view struct {
	leak.Secrecy
	reveals revelations
}

// revelations has a bit for each call of pnacl_declassify on a pointer.
type revelations uint32

// span is the bytes from start, up to end.
type span struct{ start, end int32 }

// pointee is where a pointer may point.
type pointee struct {
	object *object
	offset interval.Set
	array  span // the field in which an offset that is not exact stays; zero if none is known
	view   view
	isOwn  bool // the offset is in an array, even if that starts its struct
}

func widthOf(t *ir.Type) int {
	switch t.Kind {
	case ir.IntKind:
		return t.Bits
	case ir.PtrKind:
		return 32
	}
	return interval.Widest + 1 // nothing is known of its number
}

func unknown(t *ir.Type) value { return value{number: interval.All(widthOf(t))} }

func pointerTo(o *object) value {
	return value{pointees: []pointee{{object: o, offset: interval.One(0)}}}
}

func (v value) isEmpty() bool { return v.number.IsEmpty() && len(v.pointees) == 0 }

// isUnnamed reports whether all that v may point to is memory that has no name.
func (v value) isUnnamed() bool {
	return len(v.pointees) == 1 && v.pointees[0].object.initial == escaped
}

// isConstant reports whether v is one number that no secret decides.
func (v value) isConstant() bool { return v.number.IsOne() && len(v.pointees) == 0 && v.Taint == 0 }

// numbers is all that v may be when it is read as a number.
func (v value) numbers(width int) interval.Set {
	if len(v.pointees) > 0 || v.number.IsEmpty() {
		return interval.All(width)
	}
	return v.number
}

func (t pointee) same(u pointee) bool {
	return t.object == u.object && t.offset == u.offset && t.array == u.array && t.view.Taint == u.view.Taint && t.view.reveals == u.view.reveals
}

// same ignores the ways by which secrets came.
func (v *value) same(w *value) bool {
	return v.Taint == w.Taint && v.number == w.number && slices.EqualFunc(v.pointees, w.pointees, pointee.same) &&
		(v.parts == w.parts || v.parts != nil && w.parts != nil && sameCells(*v.parts, *w.parts))
}

func (v value) eachPointee(change func(*pointee)) value {
	v.pointees, v.parts = slices.Clone(v.pointees), nil
	for i := range v.pointees {
		change(&v.pointees[i])
	}
	return v
}

func (v value) viewed(as view) value { return v.eachPointee(func(t *pointee) { t.view = as }) }

// tainted adds a secret to all of v.
func (v value) tainted(by leak.Secrecy) value {
	if by.Taint == 0 {
		return v
	}
	if v.Secrecy = v.With(by); v.parts != nil {
		parts := taintedCells(*v.parts, by)
		v.parts = &parts
	}
	return v
}

func (v value) public() value {
	if v.Secrecy = (leak.Secrecy{}); v.parts != nil {
		parts := slices.Clone(*v.parts)
		for i := range parts {
			parts[i].Secrecy = leak.Secrecy{}
		}
		v.parts = &parts
	}
	return v
}

// field is the array in which t stays once its offset is no longer exact. C does not let an index leave its array.
func (t pointee) field() span {
	if !t.offset.IsOne() {
		return t.array
	}
	return t.object.arrayAt(t.offset.Low, t.isOwn)
}

// moved is t after adding a distance.
func (t pointee) moved(by interval.Set) pointee {
	if !by.IsOne() {
		t.array = t.field()
	}
	first := max(t.offset.Low, int64(t.array.start)) + by.Low
	if t.offset = t.offset.Plus(by).Within(-unbounded, unbounded); t.offset.IsEmpty() {
		t.offset = anyOffset
	}
	switch {
	case t.offset.IsOne() || t.offset.High < int64(t.array.start):
		t.array = span{}
	case t.array == span{}:
	case first >= int64(t.array.end): // the optimizer has added a field's offset last
		t.array = t.object.arrayAt(first, false)
	}
	return t
}

// merger joins values. One with limits widens them, so that a loop comes to rest.
type merger struct {
	widens bool
	limits []int64
}

func (m merger) numbers(a, b interval.Set, width int) interval.Set {
	switch {
	case a == b:
		return a
	case m.widens:
		return a.Widen(b, width, m.limits)
	}
	return a.Join(b, width)
}

func (m merger) pointee(t, u pointee) pointee {
	t.view = view{t.view.With(u.view.Secrecy), t.view.reveals & u.view.reveals}
	if t.view.Taint&leak.Returned != u.view.Taint&leak.Returned {
		t.view.Taint &^= leak.Returned
	}
	if t.offset == u.offset && t.array == u.array {
		return t
	}
	a, b := t.field(), u.field()
	if b == (span{}) && u.offset.IsOne() && u.offset.Low == int64(a.end) { // just past the end
		b = a
	}
	if t.array = (span{}); a != (span{}) && b != (span{}) {
		t.array = span{min(a.start, b.start), max(a.end, b.end)}
	}
	if m.widens && t.array != (span{}) && u.offset.Low >= int64(t.array.end) {
		t.array = a
	}
	t.offset = m.numbers(t.offset, u.offset, interval.Widest).Within(-unbounded, unbounded)
	return t
}

func (m merger) pointees(a, b []pointee) []pointee {
	if len(b) == 0 || slices.EqualFunc(a, b, pointee.same) {
		return a
	} else if len(a) == 0 {
		return b
	}
	all := make([]pointee, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch x, y := a[0].object.number, b[0].object.number; {
		case x < y:
			all, a = append(all, a[0]), a[1:]
		case x > y:
			all, b = append(all, b[0]), b[1:]
		default:
			all, a, b = append(all, m.pointee(a[0], b[0])), a[1:], b[1:]
		}
	}
	return append(append(all, a...), b...)
}

func (m merger) value(a, b value, t *ir.Type) value {
	if a.isEmpty() && a.Taint == 0 {
		return b
	}
	var parts *[]cell
	if a.parts != nil || b.parts != nil {
		size := int32(t.StoreSize())
		cells := m.cells(a.cells(size), b.cells(size))
		parts = &cells
	}
	a = m.scalar(a, b, widthOf(t))
	a.parts = parts
	return a
}

func (m merger) scalar(a, b value, width int) value {
	if a.home == nil {
		a.home = b.home
	}
	return value{Secrecy: a.With(b.Secrecy), number: m.numbers(a.number, b.number, width), pointees: m.pointees(a.pointees, b.pointees), home: a.home}
}

// join is the merger that does not widen.
var join merger
