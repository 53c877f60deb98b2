package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// object is a variable, a function, or all that one place in the program allocates.
// What it holds does not depend on the time: once a secret, always a secret.
type object struct {
	number      int // in the order of discovery; 0 is the unknown one, or one of the summary node's
	function    *ir.Global
	global      *ir.Global
	site        *ir.Value // what allocates it
	cells       []cell
	loadedView  leak.Secrecy // the view that a pointer read from here gets
	changedAt   int64        // on the analysis's clock
	readers     []*instance
	isReader    map[*instance]bool
	summary     *summary
	isCollapsed bool
	isFixed     bool // no store changes it

	isBuffer          bool // it is what a library's host passes as one parameter
	isEmptyString     bool
	hasFields         bool        // it holds a struct with a secret field
	declassifications []*ir.Value // the marks that declassify a pointer to it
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

func (a *Analysis) changed(o *object) {
	a.clock++
	o.changedAt = a.clock
	a.wake(o.readers...)
}

// cell is what may lie in a range of an object.
type cell struct {
	slot
	abstractValue
}

// slot tells the cells of an object apart.
type slot struct {
	low, high      int32
	scope          *ir.Global // for a parameter's secret, its function
	ends           bool       // that secret is none outside the calls of the function
	isDeclared     bool       // it comes from a mark on a pointer or a field, and not from a store
	declassifiedBy *ir.Value  // if not nil, the cell is only for the pointer that this mark has declassified
}

const mostCells = 96

type site struct {
	at, caller, origin *ir.Value
	scope              *ir.Global
}

// memory is all objects.
type memory struct {
	globals map[*ir.Global]*object
	sites   map[site]*object
	unknown object // what the program reaches by a number: mapped pages, the thread's storage
	summary
}

func (m *memory) newObject() *object {
	return &object{number: 1 + len(m.globals) + len(m.sites), summary: &m.summary}
}

func (a *Analysis) global(g *ir.Global) abstractValue {
	o := a.globals[g]
	if o == nil {
		o = a.newObject()
		a.globals[g], o.global, o.isFixed = o, g, g.Constant || g.Kind == ir.Function
		if g.Kind == ir.Function {
			o.function = g
		} else {
			a.uninitialized, o.isEmptyString = append(a.uninitialized, g), g.Constant && g.Type.Size() == 1 && g.Init.IsZero()
		}
	}
	return abstractValue{pointees: []pointee{{object: o}}}
}

// initialize stores the pointers that a variable starts with.
func (a *Analysis) initialize(g *ir.Global) {
	for i, member := range g.Init.Args {
		offset := int64(0)
		if member.Op == ir.OpGEP {
			member, offset = member.Args[0], member.Args[1].Signed()
		}
		if member.Op == ir.OpGlobal {
			at := int32(g.Type.Offset(i))
			a.put(a.globals[g], cell{slot{low: at, high: at + 3}, a.global(member.Global).moved(offset, offset)})
		}
	}
}

// initializeGlobals does so for the variables that were found since it last ran.
func (a *Analysis) initializeGlobals() {
	for i := 0; i < len(a.uninitialized); i++ { // the list grows
		a.initialize(a.uninitialized[i])
	}
	a.uninitialized = nil
}

func (m *memory) objectAt(key site) *object {
	if m.sites[key] == nil {
		m.sites[key] = m.newObject()
		m.sites[key].site = key.at
	}
	return m.sites[key]
}

func (in *instance) allocate(v *ir.Value) abstractValue {
	return abstractValue{pointees: []pointee{{object: in.analysis.objectAt(site{v, in.sites[0], in.origin, in.scope})}}}
}

func (a *Analysis) put(o *object, c cell) {
	if o.number == 0 { // it stands for many, which a struct that is copied there must not all make secret
		if c.Taint &^= leak.Field; slices.ContainsFunc(c.pointees, func(t pointee) bool { return !t.isImprecise }) {
			c.abstractValue = c.eachPointee(func(t *pointee) { t.isImprecise = true })
		}
	}
	if len(o.cells) >= mostCells*a.effort {
		c.low, c.high, a.isCut = 0, unbounded, true
	}
	i := slices.IndexFunc(o.cells, func(d cell) bool { return d.slot == c.slot })
	if i < 0 {
		i, o.cells = len(o.cells), append(o.cells, cell{slot: c.slot})
	}
	if o.cells[i].join(c.abstractValue) {
		a.changed(o)
		a.share(o, c)
	}
}

// reach lists the bytes that an access of at most size bytes may touch.
func (in *instance) reach(pointer abstractValue, size int64) []pointee {
	if len(pointer.pointees) == 0 && !pointer.anywhere && in.analysis.phase >= guessing {
		return []pointee{{object: &in.analysis.unknown, high: unbounded}}
	}
	return pointer.accessed(size)
}

func (in *instance) store(pointer abstractValue, size int64, value abstractValue) {
	if value.Taint == 0 && len(value.pointees) == 0 && !value.anywhere {
		return
	}
	for _, t := range in.reach(pointer, size) {
		if t.object.isFixed {
			continue
		}
		in.storeIn(t, nil, value)
		for _, mark := range t.object.declassifications {
			if value.Taint != 0 && (mark == t.declassifier() || in.comesAfter(mark)) {
				in.storeIn(t, mark, abstractValue{Secrecy: value.Secrecy})
			}
		}
	}
	if pointer.anywhere {
		in.storeIn(pointee{object: &in.analysis.unknownStores, high: unbounded}, nil, value)
	}
}

func (in *instance) storeIn(t pointee, declassifiedBy *ir.Value, value abstractValue) {
	isResult := t.view.Taint == leak.Returned
	if isResult {
		value = value.asResult()
	}
	if t.isBeside {
		value.Secrecy = value.Turned(leak.Field, leak.Lasting)
	} else if t.object.hasFields { // a struct is assigned, whose own marks say which bytes are secret
		value.Taint &^= leak.Field
	}
	if s := value.Only(leak.Scoped | leak.Passing); s.Taint != 0 {
		in.analysis.put(t.object, cell{slot{low: t.low, high: t.high, declassifiedBy: declassifiedBy, scope: in.scope, ends: isResult}, abstractValue{Secrecy: s}})
	}
	value.Secrecy = value.Only(leak.Lasting | leak.Field)
	in.analysis.put(t.object, cell{slot{low: t.low, high: t.high, declassifiedBy: declassifiedBy}, value})
}

// read visits each cell that an access may see, as it appears through the pointer.
func (in *instance) read(pointer abstractValue, size int64, visit func(from pointee, c cell)) {
	pointees := in.reach(pointer, size)
	if pointer.anywhere || slices.ContainsFunc(pointees, func(t pointee) bool { return t.object.isCollapsed && !t.object.isFixed }) {
		pointees = append(pointees, pointee{object: &in.analysis.unknownStores, high: unbounded})
	}
	if pointer.anywhere {
		pointees = append(pointees, pointee{object: &in.analysis.held, high: unbounded})
	}
	for _, t := range pointees {
		o := t.object
		o.watch(in)
		view, declassification := t.view, t.declassifier()
		if in.scope == nil { // the call has stored its pointer
			view = view.Turned(leak.Scoped, leak.Lasting)
		}
		if view = in.live(view); view.Taint != 0 {
			visit(t, cell{slot{low: t.low, high: t.high}, abstractValue{Secrecy: view}})
		}
		if declassification != nil {
			in.analysis.declassification(declassification).reads[point{in, in.current}] = true
		}
		for _, c := range o.cells {
			if c.low > t.high || c.high < t.low || c.declassifiedBy != nil && c.declassifiedBy != declassification {
				continue
			}
			if c.isDeclared && (pointer.anywhere || t.isImprecise) { // or one key that came from std::cin would make all of iostream secret
				continue
			}
			if c.scope != nil && c.scope != in.scope {
				if c.Secrecy = c.Only(leak.Scoped).Turned(leak.Scoped, leak.Lasting); c.ends {
					continue
				}
			}
			if t.view.Taint == leak.Declassified && c.declassifiedBy == nil {
				c.Secrecy = leak.Secrecy{}
			} else if in.current.Op == ir.OpLoad && in.current.Type == ir.Ptr { // no one reads bytes as a pointer
				c.Taint &^= leak.Field
			} else if t.isBeside {
				c.Taint &^= leak.Field
				if in.current.Op == ir.OpLoad && in.current.Type == ir.I32 { // a number, which only seems to overlap a pointer
					c.abstractValue = c.eachPointee(func(t *pointee) { t.isBeside = true })
				}
			}
			if o.loadedView.Taint != 0 {
				c.abstractValue = c.viewed(o.loadedView)
			}
			visit(t, c)
		}
	}
}

func (in *instance) load(pointer abstractValue, size int64) (value abstractValue) {
	in.read(pointer, size, func(_ pointee, c cell) { value.join(c.abstractValue) })
	return value
}

// copy is memcpy. Between exact places it keeps the fields apart.
func (in *instance) copy(v *ir.Value, to, from abstractValue, size int64) {
	in.read(from, size, func(source pointee, c cell) {
		c.Secrecy = c.Through(v)
		if size == unbounded || int64(source.high-source.low) >= size {
			in.store(to, size, c.abstractValue)
			return
		}
		low, high := int64(max(c.low, source.low)-source.low), int64(min(c.high, source.high)-source.low)
		in.store(to.moved(low, low), high-low+1, c.abstractValue)
	})
}
