package secret

import (
	"math"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// taint is the kinds of secret that a value depends on.
type taint uint8

const (
	scoped       taint = 1 << iota // a parameter's, which ends with its call
	lasting                        // a variable's
	declassified                   // only as a view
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
			if f.targets[j].view.taint == t.view.taint {
				i = j
			}
		}
		if i >= 0 && f.targets[i].low <= t.low && f.targets[i].high >= t.high || f.anywhere && t.isInCrowd() {
			continue
		}
		if !owned {
			f.targets, owned = slices.Clone(f.targets), true
		}
		if i < 0 {
			f.targets = slices.Insert(f.targets, first, t)
			continue
		}
		if t.low < f.targets[i].low {
			f.targets[i].low = 0
		}
		if t.high > f.targets[i].high {
			f.targets[i].high = unbounded
		}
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

// moved is the pointer after adding something from low to high. It stays in its object.
func (f fact) moved(low, high int64) fact {
	add := func(at int32, by int64) int32 { return int32(min(max(int64(at)+by, 0), unbounded)) }
	return f.eachTarget(func(t *target) {
		if t.low = add(t.low, low); t.high != unbounded {
			t.high = add(t.high, high)
		}
	})
}

func (f fact) viewed(view secrecy) fact { return f.eachTarget(func(t *target) { t.view = view }) }
