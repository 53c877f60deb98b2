package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// object is a variable, a function, or all that one place in the program allocates.
// What it holds does not depend on the time: once a secret, always a secret.
type object struct {
	number   int // in the order of discovery; 0 is the wild one
	function *ir.Global
	cells    []cell
	lends    secrecy // the view that a pointer read from here gets
	readers  []*instance
	isReader map[*instance]bool
	crowd    *crowd
	isMember bool
	isFixed  bool // no store changes it
}

// watch has in run again whenever the object grows.
func (o *object) watch(in *instance) {
	if !o.isReader[in] {
		if o.isReader == nil {
			o.isReader = map[*instance]bool{}
		}
		o.isReader[in], o.readers = true, append(o.readers, in)
	}
}

// cell is what may lie in a range of an object.
type cell struct {
	low, high int32
	scope     *ir.Global // for a scoped secret, the function during whose calls it is one
	fact
}

const mostCells = 512

type site struct{ at, caller *ir.Value }

// memory is all objects.
type memory struct {
	globals map[*ir.Global]*object
	sites   map[site]*object
	wild    object // what the program reaches by a number: mapped pages, the thread's storage
	crowd
}

func (m *memory) newObject() *object {
	return &object{number: 1 + len(m.globals) + len(m.sites), crowd: &m.crowd}
}

func (a *analysis) global(g *ir.Global) fact {
	o := a.globals[g]
	if o == nil {
		o = a.newObject()
		a.globals[g], o.isFixed = o, g.Constant || g.Kind == ir.Function
		if g.Kind == ir.Function {
			o.function = g
		} else {
			a.uninitialized = append(a.uninitialized, g)
		}
	}
	return fact{targets: []target{{object: o}}}
}

// initialize stores the pointers that a variable starts with.
func (a *analysis) initialize(g *ir.Global) {
	for i, member := range g.Init.Args {
		offset := int64(0)
		if member.Op == ir.OpGEP {
			member, offset = member.Args[0], member.Args[1].Signed()
		}
		if member.Op == ir.OpGlobal {
			at := int32(g.Type.Offset(i))
			a.put(a.globals[g], cell{at, at + 3, nil, a.global(member.Global).moved(offset, offset)})
		}
	}
}

func (in *instance) allocate(v *ir.Value) fact {
	key := site{v, in.sites[0]}
	if in.analysis.sites[key] == nil {
		in.analysis.sites[key] = in.analysis.newObject()
	}
	return fact{targets: []target{{object: in.analysis.sites[key]}}}
}

func (a *analysis) put(o *object, c cell) {
	if len(o.cells) >= mostCells {
		c.low, c.high = 0, unbounded
	}
	i := slices.IndexFunc(o.cells, func(d cell) bool { return d.low == c.low && d.high == c.high && d.scope == c.scope })
	if i < 0 {
		i, o.cells = len(o.cells), append(o.cells, cell{low: c.low, high: c.high, scope: c.scope})
	}
	if o.cells[i].join(c.fact) {
		a.wake(o.readers...)
		a.share(o, c)
	}
}

// reach lists the bytes that an access of at most size bytes may touch.
func (in *instance) reach(pointer fact, size int64) []target {
	if len(pointer.targets) == 0 && !pointer.anywhere && in.analysis.round >= guessing {
		return []target{{object: &in.analysis.wild, high: unbounded}}
	}
	return pointer.moved(0, size-1).targets
}

func (in *instance) store(pointer fact, size int64, value fact) {
	if value.taint == 0 && len(value.targets) == 0 && !value.anywhere {
		return
	}
	a := in.analysis
	put := func(o *object, low, high int32, value fact) {
		if value.taint&scoped != 0 {
			a.put(o, cell{low, high, in.scope, fact{secrecy: value.only(scoped)}})
		}
		value.secrecy = value.only(lasting)
		a.put(o, cell{low, high, nil, value})
	}
	for _, t := range in.reach(pointer, size) {
		if !t.object.isFixed {
			put(t.object, t.low, t.high, value)
		}
	}
	if pointer.anywhere {
		put(&a.strays, 0, unbounded, value)
	}
}

// read visits each cell that an access may see, as it appears through the pointer.
func (in *instance) read(pointer fact, size int64, visit func(from target, c cell)) {
	targets := in.reach(pointer, size)
	if pointer.anywhere || slices.ContainsFunc(targets, func(t target) bool { return t.object.isMember && !t.object.isFixed }) {
		targets = append(targets, target{object: &in.analysis.strays, high: unbounded})
	}
	if pointer.anywhere {
		targets = append(targets, target{object: &in.analysis.held, high: unbounded})
	}
	for _, t := range targets {
		o := t.object
		o.watch(in)
		if view := in.live(t.view); view.taint != 0 {
			visit(t, cell{low: t.low, high: t.high, fact: fact{secrecy: view}})
		}
		for _, c := range o.cells {
			if c.low > t.high || c.high < t.low || c.scope != nil && c.scope != in.scope {
				continue
			}
			if t.view.taint == declassified {
				c.secrecy = secrecy{}
			}
			if o.lends.taint != 0 {
				c.fact = c.viewed(o.lends)
			}
			visit(t, c)
		}
	}
}

func (in *instance) load(pointer fact, size int64) (value fact) {
	in.read(pointer, size, func(_ target, c cell) { value.join(c.fact) })
	return value
}

// copy is memcpy. Between exact places it keeps the fields apart.
func (in *instance) copy(v *ir.Value, to, from fact, size int64) {
	in.read(from, size, func(source target, c cell) {
		c.secrecy = c.through(v)
		if size == unbounded || int64(source.high-source.low) >= size {
			in.store(to, size, c.fact)
			return
		}
		low, high := int64(max(c.low, source.low)-source.low), int64(min(c.high, source.high)-source.low)
		in.store(to.moved(low, low), high-low+1, c.fact)
	})
}
