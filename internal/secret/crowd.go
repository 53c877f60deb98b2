package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A pointer with too many targets gives them up to the crowd, and may from then on point to any of its members.
// That bounds the work in a tangle such as iostream, and leaves the objects outside it as exact as they were.

const mostTargets = 32

type crowd struct {
	held      object // what any member holds
	strays    object // what was stored through a pointer into the crowd
	functions []*ir.Global
	newcomers []*object // not yet admitted
}

func (o *object) enlist() {
	if !o.isMember {
		o.isMember, o.crowd.newcomers = true, append(o.crowd.newcomers, o)
	}
}

// isInCrowd reports whether a pointer into the crowd says all that t does.
func (t target) isInCrowd() bool {
	return t.object.isMember && t.view.taint&^(declassified|returned) == 0
}

func (f *fact) pointIntoCrowd() {
	f.anywhere, f.targets = true, slices.DeleteFunc(slices.Clone(f.targets), target.isInCrowd)
}

// admit runs between evaluations, since a join enlists in the middle of one.
func (a *analysis) admit() {
	for i := 0; i < len(a.newcomers); i++ { // the list grows
		o := a.newcomers[i]
		if o.function != nil {
			a.functions = append(a.functions, o.function)
			a.wake(a.held.readers...)
		}
		a.share(o, o.cells...)
		a.wake(o.readers...)
	}
	a.newcomers = nil
}

// share shows the cells of an object to the pointers into the crowd, if it is a member.
func (a *analysis) share(o *object, cells ...cell) {
	if !o.isMember {
		return
	}
	for _, c := range cells {
		if c.isDeclared || c.after != nil {
			continue
		}
		if o.lends.taint != 0 {
			c.fact = c.viewed(o.lends)
		}
		a.put(&a.held, cell{slot{high: unbounded, scope: c.scope, ends: c.ends}, c.fact})
	}
}
