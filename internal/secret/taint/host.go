package taint

// A library's exports are reached through __pnacl_call, by a function pointer that the host puts in a frame. No flow
// inside the pexe shows which, so the host is modelled. It may call any function that is exported or that it was
// given, at any time and in any order. Its numbers are public. Each pointer that it passes may lead to a buffer of its
// own, or to anything that the library has given it, so a secret that one call leaves behind is one in the next.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

type host struct {
	heap    *object       // all of its buffers
	buffers []*object     // one more for each parameter, so that a mark on one does not speak of the others
	data    abstractValue // the pointers that it may pass
	given   []*object     // what it has a pointer to, functions too
	isGiven map[*object]bool
}

// enterFromOutside starts the analysis at the entry points.
func (a *Analysis) enterFromOutside(m *ir.Module) {
	isLibrary := abi.IsLibrary(m)
	if isLibrary {
		a.host = &host{heap: a.objectAt(site{}), isGiven: map[*object]bool{}}
		a.host.data.pointees = []pointee{{object: a.host.heap, isImprecise: true}}
	}
	for _, name := range abi.Entries(isLibrary) {
		switch g := m.Find(name); {
		case g == nil:
		case name == abi.EntryCall: // it only unpacks a frame; runHost makes its calls
		case g.Kind == ir.Variable:
			a.giveToHost(a.global(g))
		case name == abi.EntryThread:
			a.thread = a.instance(context{function: g})
		default:
			a.instance(context{function: g}).isCalledFromOutside = true
		}
	}
}

// giveToHost records that the host has a pointer. A secret number that it gets is output, and is not followed.
func (a *Analysis) giveToHost(v abstractValue) {
	h := a.host
	if v.anywhere {
		h.data.join(abstractValue{anywhere: true})
	}
	for _, t := range v.pointees {
		o := t.object
		if o.number == 0 {
			continue
		}
		if !h.isGiven[o] {
			h.isGiven[o], h.given = true, append(h.given, o)
		}
		// Public constants are left out, or a few dozen messages would collapse all that the host has.
		isTainted := t.view.Taint != 0 || slices.ContainsFunc(o.cells, func(c cell) bool { return c.Taint != 0 })
		if !o.isBuffer && o.function == nil && (!o.isFixed || isTainted) {
			t.isImprecise = true
			h.data.join(abstractValue{pointees: []pointee{t}})
		}
	}
}

// runHost does all that the host may do, and reports whether that has left the analysis more to do.
func (a *Analysis) runHost() bool {
	h := a.host
	if h == nil {
		return false
	}
	for grew := true; grew; {
		before, given := h.data, len(h.given)
		a.initializeGlobals()
		for _, o := range slices.Concat(h.buffers, h.given) {
			a.readAsHost(o)
		}
		if h.data.anywhere {
			for _, f := range a.functions {
				a.giveToHost(a.global(f))
			}
		}
		for _, o := range h.given[:given] {
			if f := o.function; f != nil && !f.IsDeclaration() && !marks.IsAllocator(f.Name) {
				a.callAsHost(f)
			}
		}
		a.put(h.heap, cell{slot{high: unbounded}, h.data})
		a.mergePending()
		grew = before.join(h.data) || len(h.given) > given
	}
	return len(a.queue) > 0
}

// readAsHost takes the pointers out of an object. Of the library's own variable data, the host is taken to read only
// what leads to functions: the rest of a handle is the library's business.
func (a *Analysis) readAsHost(o *object) {
	for _, c := range o.cells {
		if !o.isBuffer && !o.isFixed {
			c.anywhere, c.pointees = false, slices.DeleteFunc(slices.Clone(c.pointees), func(t pointee) bool { return !t.object.isFixed })
		}
		a.giveToHost(c.abstractValue)
	}
}

func (a *Analysis) callAsHost(f *ir.Global) {
	h, callee := a.host, a.instance(context{function: f})
	callee.isCalledFromOutside = true
	for _, p := range f.Params {
		var argument abstractValue
		if p.Type == ir.Ptr {
			buffer := a.objectAt(site{at: p})
			if !buffer.isBuffer {
				buffer.isBuffer, h.buffers = true, append(h.buffers, buffer)
			}
			argument.pointees = []pointee{{object: buffer}}
		}
		if Interchangeable(p.Type, ir.Ptr) {
			argument.join(h.data)
		}
		callee.pass(p, argument)
	}
	a.giveToHost(callee.result.asResult())
}

// mayCallHost reports whether an indirect call may lead out of a library: whether its pointer may be no known function's.
func (in *instance) mayCallHost(call *ir.Value) bool {
	h := in.analysis.host
	if h == nil || call.Callee() != nil || in.analysis.phase == pointing {
		return false
	}
	pointer := in.operand(call, 0)
	if pointer.anywhere && (h.heap.isCollapsed || in.analysis.unknown.isCollapsed) {
		return true
	}
	return !pointer.anywhere && len(pointer.pointees) == 0 ||
		slices.ContainsFunc(pointer.pointees, func(t pointee) bool { return t.object == h.heap || t.object.number == 0 })
}

func (in *instance) callHost(call *ir.Value) abstractValue {
	for i := range call.CallArgs() {
		in.analysis.giveToHost(in.operand(call, 1+i))
	}
	h := in.analysis.host
	h.heap.watch(in) // it grows whenever data does
	if !Interchangeable(call.Type, ir.Ptr) {
		return abstractValue{}
	}
	return h.data
}
