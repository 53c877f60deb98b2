package secret

import (
	"math"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// taint is the kinds of secret that a value depends on.
type taint uint8

const (
	scoped       taint = 1 << iota // a parameter's, which ends with its call but for what that has stored
	passing                        // a parameter's, which ends with its call wherever it is
	lasting                        // a variable's
	field                          // a secret field's, in bytes that may also hold its neighbours
	declassified                   // only as a view
	returned                       // only as a view: it is the place of a function's result
)

// step is one instruction on the way from a secret.
type step struct {
	at   *ir.Value
	from *step
}

// secrecy is a taint, and the first way by which it was found to arrive.
type secrecy struct {
	taint taint
	why   *step
}

func (s secrecy) with(t secrecy) secrecy {
	if s.taint == 0 {
		return t
	}
	return secrecy{s.taint | t.taint, s.why}
}

func (s secrecy) only(kinds taint) secrecy { return secrecy{s.taint & kinds, s.why} }

// turned replaces one kind by another.
func (s secrecy) turned(from, to taint) secrecy {
	if s.taint&from != 0 {
		s.taint = s.taint&^from | to
	}
	return s
}

// asCondition is the secrecy of a store of which the secret decides only whether it happens.
func (s secrecy) asCondition() secrecy { return s.turned(scoped, passing).turned(field, lasting) }

func (s secrecy) through(v *ir.Value) secrecy {
	if s.taint != 0 {
		s.why = &step{v, s.why}
	}
	return s
}

const unbounded = math.MaxInt32

// target is where a pointer may point: somewhere from low to high in an object.
type target struct {
	object    *object
	low, high int32
	view      secrecy // what a mark on the pointer says of all that is read through it
	part      span    // the field in which an index stays; zero if none is known
	isBeside  bool    // it points to a field that is not secret
	isGuess   bool    // it was read from memory that is not told apart, and is likely another pointer's
}

// span is the bytes from start, up to end.
type span struct{ start, end int32 }

// covers reports whether t says all that u does, of the same object.
func (t target) covers(u target) bool {
	return t.low <= u.low && t.high >= u.high && (t.part == u.part || t.part == span{}) &&
		(u.isBeside || !t.isBeside) && (u.isGuess || !t.isGuess)
}

// widen makes t cover u.
func (t *target) widen(u target) {
	limits := t.part
	t.isBeside, t.isGuess = t.isBeside && u.isBeside, t.isGuess && u.isGuess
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

// fact is what is known of a value. Integers carry targets too, since pointers are copied as integers.
type fact struct {
	secrecy
	targets  []target // in the order of their objects; shared, so never changed in place
	anywhere bool     // it may also point to any member of the crowd
}

// join adds g to f, and reports whether f grew. A range that grows goes to its limit at once, so joins end.
func (f *fact) join(g fact) bool {
	grew := g.taint&^f.taint != 0
	if f.secrecy = f.with(g.secrecy); g.anywhere && !f.anywhere {
		grew = true
		f.pointIntoCrowd()
	}
	if len(f.targets) == 0 && !f.anywhere {
		f.targets = g.targets
		return grew || len(g.targets) > 0
	}
	if len(g.targets) == 0 || len(f.targets) == len(g.targets) && &f.targets[0] == &g.targets[0] {
		return grew
	}
	owned, first := false, 0
	for _, t := range g.targets {
		for first < len(f.targets) && f.targets[first].object.number < t.object.number {
			first++
		}
		i := -1
		for j := first; i < 0 && j < len(f.targets) && f.targets[j].object == t.object; j++ {
			if f.targets[j].view.taint == t.view.taint && f.targets[j].releasedBy() == t.releasedBy() {
				i = j
			}
		}
		if i >= 0 && f.targets[i].covers(t) || f.anywhere && t.isInCrowd() {
			continue
		}
		if !owned {
			f.targets, owned = slices.Clone(f.targets), true
		}
		if i < 0 {
			f.targets = slices.Insert(f.targets, first, t)
			continue
		}
		f.targets[i].widen(t)
	}
	if owned && len(f.targets) > mostTargets {
		for _, t := range f.targets {
			t.object.enlist()
		}
		f.pointIntoCrowd()
	} else if slices.Equal(f.targets, g.targets) { // so that the next join is the quick one
		f.targets = g.targets
	}
	return grew || owned
}

func (f fact) eachTarget(change func(*target)) fact {
	f.targets = slices.Clone(f.targets)
	for i := range f.targets {
		change(&f.targets[i])
	}
	return f
}

// moved is the pointer after adding something from low to high. It stays in its object, and in its field
// unless it is sure to leave that.
func (f fact) moved(low, high int64) fact {
	add := func(at int32, by int64) int32 { return int32(min(max(int64(at)+by, 0), unbounded)) }
	return f.eachTarget(func(t *target) {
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
func (f fact) accessed(size int64) []target {
	return f.eachTarget(func(t *target) {
		isExact := t.low == t.high && size != unbounded
		if t.high = int32(min(int64(t.high)+max(size-1, 0), unbounded)); !isExact && t.low < t.part.end {
			t.high = min(t.high, t.part.end-1)
		}
	}).targets
}

// asResult ends what a parameter's mark says of a pointer, when the call returns.
func (f fact) asResult() fact {
	return f.eachTarget(func(t *target) { t.view = t.view.turned(scoped, passing) })
}

func (f fact) viewed(view secrecy) fact { return f.eachTarget(func(t *target) { t.view = view }) }
