package taint

import (
	"math"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

const unbounded = math.MaxInt32

// pointee is where a pointer may point: somewhere from low to high in an object.
type pointee struct {
	object      *object
	low, high   int32
	view        leak.Secrecy // what a mark on the pointer says of all that is read through it
	part        span         // the field in which an index stays; zero if none is known
	isBeside    bool         // it points to a field that is not secret
	isImprecise bool         // it was read from memory that is not told apart, and is likely another pointer's
}

// span is the bytes from start, up to end.
type span struct{ start, end int32 }

// covers reports whether t says all that u does, of the same object.
func (t pointee) covers(u pointee) bool {
	return t.low <= u.low && t.high >= u.high && (t.part == u.part || t.part == span{}) &&
		(u.isBeside || !t.isBeside) && (u.isImprecise || !t.isImprecise)
}

// widen makes t cover u.
func (t *pointee) widen(u pointee) {
	limits := t.part
	t.isBeside, t.isImprecise = t.isBeside && u.isBeside, t.isImprecise && u.isImprecise
	if t.part != u.part || t.part == (span{}) {
		t.part, limits = span{}, span{0, unbounded}
	}
	if u.low < t.low {
		t.low = limits.start
	}
	if u.high > t.high {
		t.high = limits.end
	}
}

// abstractValue is what is known of a value. Integers carry pointees too, since pointers are copied as integers.
type abstractValue struct {
	leak.Secrecy
	pointees []pointee // in the order of their objects; shared, so never changed in place
	anywhere bool      // it may also point to any member of the summary node
}

// join adds g to f, and reports whether f grew. A range that grows goes to its limit at once, so joins end.
func (f *abstractValue) join(g abstractValue) bool {
	grew := g.Taint&^f.Taint != 0
	if f.Secrecy = f.With(g.Secrecy); g.anywhere && !f.anywhere {
		grew = true
		f.pointToSummary()
	}
	if len(f.pointees) == 0 && !f.anywhere {
		f.pointees = g.pointees
		return grew || len(g.pointees) > 0
	}
	if len(g.pointees) == 0 || len(f.pointees) == len(g.pointees) && &f.pointees[0] == &g.pointees[0] {
		return grew
	}
	owned, first := false, 0
	for _, t := range g.pointees {
		for first < len(f.pointees) && f.pointees[first].object.number < t.object.number {
			first++
		}
		i := -1
		for j := first; i < 0 && j < len(f.pointees) && f.pointees[j].object == t.object; j++ {
			if f.pointees[j].view.Taint == t.view.Taint && f.pointees[j].declassifier() == t.declassifier() {
				i = j
			}
		}
		if i >= 0 && f.pointees[i].covers(t) || f.anywhere && t.isSummarized() {
			continue
		}
		if !owned {
			f.pointees, owned = slices.Clone(f.pointees), true
		}
		if i < 0 {
			f.pointees = slices.Insert(f.pointees, first, t)
			continue
		}
		f.pointees[i].widen(t)
	}
	if owned && len(f.pointees) > mostPointees {
		for _, t := range f.pointees {
			t.object.collapse()
		}
		f.pointToSummary()
	} else if slices.Equal(f.pointees, g.pointees) { // so that the next join is the quick one
		f.pointees = g.pointees
	}
	return grew || owned
}

func (f abstractValue) eachPointee(change func(*pointee)) abstractValue {
	f.pointees = slices.Clone(f.pointees)
	for i := range f.pointees {
		change(&f.pointees[i])
	}
	return f
}

// moved is the pointer after adding something from low to high. It stays in its object, and in its field
// unless it is sure to leave that.
func (f abstractValue) moved(low, high int64) abstractValue {
	add := func(at int32, by int64) int32 { return int32(min(max(int64(at)+by, 0), unbounded)) }
	return f.eachPointee(func(t *pointee) {
		isPast := t.low >= t.part.end
		if t.low = add(t.low, low); t.high != unbounded {
			t.high = add(t.high, high)
		}
		if isPast && high > 0 || t.low > t.part.end || t.high < t.part.start {
			t.part = span{}
		} else if t.part != (span{}) {
			t.low, t.high = max(t.low, t.part.start), min(t.high, t.part.end)
		}
	})
}

// accessed lists the bytes that an access of at most size bytes may touch. One of a known size at a known place
// may run over the end of its field.
func (f abstractValue) accessed(size int64) []pointee {
	return f.eachPointee(func(t *pointee) {
		isExact := t.low == t.high && size != unbounded
		if t.high = int32(min(int64(t.high)+max(size-1, 0), unbounded)); !isExact && t.low < t.part.end {
			t.high = min(t.high, t.part.end-1)
		}
	}).pointees
}

// asResult ends what a parameter's mark says of a pointer, when the call returns.
func (f abstractValue) asResult() abstractValue {
	return f.eachPointee(func(t *pointee) { t.view = t.view.Turned(leak.Scoped, leak.Passing) })
}

func (f abstractValue) viewed(view leak.Secrecy) abstractValue {
	return f.eachPointee(func(t *pointee) { t.view = view })
}
