package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// When a pointer has too many pointees, their objects are collapsed into one summary node. The pointer may from then
// on point to any member of that. This bounds the work in a tangle such as iostream, and leaves the objects outside
// it as exact as they were.

// mostPointees leaves room beside the copies of one local, of which each context has its own.
const mostPointees = mostContexts + 16

type summary struct {
	held          object // what any member holds
	unknownStores object // what was stored through a pointer into the summary node
	functions     []*ir.Global
	pending       []*object // collapsed, but not yet merged into held
}

func (o *object) collapse() {
	if !o.isCollapsed {
		o.isCollapsed, o.summary.pending = true, append(o.summary.pending, o)
	}
}

// isSummarized reports whether a pointer into the summary node says all that t does.
func (t pointee) isSummarized() bool {
	return t.object.isCollapsed && t.view.Taint&^(leak.Declassified|leak.Returned) == 0
}

func (f *abstractValue) pointToSummary() {
	f.anywhere, f.pointees = true, slices.DeleteFunc(slices.Clone(f.pointees), pointee.isSummarized)
}

// mergePending runs between evaluations, since a join collapses objects in the middle of one.
func (a *Analysis) mergePending() {
	for i := 0; i < len(a.pending); i++ { // the list grows
		o := a.pending[i]
		if o.function != nil {
			a.functions = append(a.functions, o.function)
			a.changed(&a.held)
		}
		a.share(o, o.cells...)
		a.changed(o)
	}
	a.pending = nil
}

// share shows the cells of an object to the pointers into the summary node, if it is a member.
func (a *Analysis) share(o *object, cells ...cell) {
	if !o.isCollapsed {
		return
	}
	for _, c := range cells {
		if c.isDeclared || c.declassifiedBy != nil {
			continue
		}
		if o.loadedView.Taint != 0 {
			c.abstractValue = c.viewed(o.loadedView)
		}
		a.put(&a.held, cell{slot{high: unbounded, scope: c.scope, ends: c.ends}, c.abstractValue})
	}
}
