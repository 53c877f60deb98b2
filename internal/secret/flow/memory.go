package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// object is a variable, a function, or a block of the heap.
type object struct {
	number    int32
	size      int32
	global    *ir.Global
	initial   *contents // of a global; made when it is first read
	arrays    []array
	isHosts   bool // it has escaped to a library's host
	isHeap    bool
	touchedBy int64 // the latest frame that has listed it
}

func (o *object) isFixed() bool {
	return o.global != nil && (o.global.Constant || o.global.Kind == ir.Function)
}

// array is a field of a struct. A pointer to a first one may also mean the whole struct.
type array struct {
	span
	isFirst bool
}

// addArray takes arrays that overlap, as those of a union do, for one.
func (o *object) addArray(a array) {
	o.arrays = slices.DeleteFunc(o.arrays, func(b array) bool {
		overlaps := a.start < b.end && b.start < a.end
		if overlaps {
			a = array{span{min(a.start, b.start), max(a.end, b.end)}, a.isFirst || b.isFirst}
		}
		return overlaps
	})
	o.arrays = append(o.arrays, a)
}

// arrayAt finds the array around an offset. One just before an array may be the base of a[i - 1].
func (o *object) arrayAt(offset int64, evenFirst bool) (found span) {
	const near = 16
	for _, a := range o.arrays {
		if offset >= int64(a.start) && offset < int64(a.end) && (evenFirst || !a.isFirst) {
			found = a.span
		}
	}
	for _, a := range o.arrays {
		if offset > int64(found.start) && a.start >= found.end && int64(a.start) <= offset+near && found != (span{}) {
			found.end = a.end
		}
	}
	return found
}

// declaration is bytes that an annotation makes secret, whatever is stored there.
type declaration struct {
	span
	leak.Secrecy
}

// contents is the state of an object that is alive.
type contents struct {
	epoch      int64 // the state with this epoch may change it in place
	cells      []cell
	declared   []declaration
	loadedView leak.Secrecy // the view that a pointer read from here gets
	isMany     bool         // it stands for several blocks, so a store leaves the others as they are
}

func (c *contents) declares(d declaration) bool {
	return slices.ContainsFunc(c.declared, func(e declaration) bool { return e.start <= d.start && e.end >= d.end && d.Taint&^e.Taint == 0 })
}

func (c *contents) same(d *contents) bool {
	return c == d || c != nil && d != nil && c != escaped && d != escaped && c.isMany == d.isMany && c.loadedView.Taint == d.loadedView.Taint && sameCells(c.cells, d.cells) &&
		slices.EqualFunc(c.declared, d.declared, func(a, b declaration) bool { return a.span == b.span && a.Taint == b.Taint })
}

// contents returns a itself if b adds nothing to it.
func (m merger) contents(a, b *contents) *contents {
	if a == nil {
		return b
	} else if b == nil || a.same(b) {
		return a
	} else if a == escaped || b == escaped {
		return escaped
	}
	c := &contents{cells: m.cells(a.cells, b.cells), declared: a.declared, loadedView: a.loadedView.With(b.loadedView), isMany: a.isMany || b.isMany}
	for _, d := range b.declared {
		if !c.declares(d) {
			c.declared = append(slices.Clip(c.declared), d)
		}
	}
	if c.same(a) {
		return a
	}
	return c
}

// A state's memory is a trie by the numbers of the objects. States share what is the same in them, so that a branch
// copies nothing, and a join looks only at what either side has changed.

const (
	fanBits     = 4
	levels      = 4
	mostObjects = 1 << (fanBits * levels)
)

type node struct {
	epoch    int64
	children [1 << fanBits]*node
	contents *contents // in a leaf
}

// state is all that depends on the way by which a point was reached.
type state struct {
	root  *node
	epoch int64
	facts *fact
}

// fork returns a copy of s. From then on neither changes what the other sees.
func (e *engine) fork(s *state) state {
	e.epoch += 2
	s.epoch = e.epoch
	return state{s.root, e.epoch - 1, s.facts}
}

// peek is nil for an object that is not alive.
func (e *engine) peek(root *node, o *object) *contents {
	for shift := fanBits * (levels - 1); shift >= 0 && root != nil; shift -= fanBits {
		root = root.children[o.number>>shift%(1<<fanBits)]
	}
	if root != nil && root.contents != nil {
		return root.contents
	}
	return e.initial(o)
}

func (e *engine) initial(o *object) *contents {
	if o.initial == nil && o.global != nil {
		o.initial = &contents{}
		if o.global.Kind == ir.Variable {
			o.initial.cells = e.initialCells(o.global.Init, 0, nil)
		}
	}
	return o.initial
}

func (e *engine) initialCells(init *ir.Value, at int32, cells []cell) []cell {
	c := cell{span: span{at, at + int32(init.Type.Size())}}
	switch {
	case init.Op == ir.OpAggregate && init.Type.Kind == ir.StructKind:
		for i, member := range init.Args {
			cells = e.initialCells(member, at+int32(init.Type.Offset(i)), cells)
		}
		return cells
	case init.Op == ir.OpAggregate:
		for i, member := range init.Args {
			cells = e.initialCells(member, at+int32(i)*int32(member.Type.Size()), cells)
		}
		return cells
	case c.size() == 0:
		return cells
	case init.Op == ir.OpData:
		c.form, c.data = literal, string(init.Extra.Data)
	case init.Op == ir.OpZero:
		c.form = zeroed
	case widthOf(init.Type) <= 64:
		c.form, c.value = scalar, e.constant(init)
	}
	return append(cells, c)
}

func (s *state) set(o *object, c *contents) {
	at := &s.root
	for shift := fanBits * (levels - 1); ; shift -= fanBits {
		if *at == nil {
			*at = &node{epoch: s.epoch}
		} else if (*at).epoch != s.epoch {
			copied := **at
			copied.epoch, *at = s.epoch, &copied
		}
		if shift < 0 {
			(*at).contents = c
			return
		}
		at = &(*at).children[o.number>>shift%(1<<fanBits)]
	}
}

// mergeMemory returns a itself if b adds nothing to it. number is that of the first object below the nodes.
func (e *engine) mergeMemory(m merger, a, b *node, level int, number int32) *node {
	if a == b {
		return a
	}
	var merged, other node
	if a != nil {
		merged = node{children: a.children, contents: a.contents}
	}
	if b != nil {
		other = *b
	}
	isChanged := false
	if level == levels {
		old, added := merged.contents, other.contents
		if old == nil {
			old = e.objects[number].initial
		}
		if added == nil {
			added = e.objects[number].initial
		}
		merged.contents = m.contents(old, added)
		if isChanged = merged.contents != old; merged.contents != nil {
			e.steps += weight(merged.contents.cells)
		}
		for _, side := range [...]*contents{old, added} {
			if merged.contents == escaped && side != nil && side != escaped {
				e.escaping = append(e.escaping, escaping{side, e.objects[number].isHosts})
			}
		}
	}
	for i := 0; i < len(merged.children) && level < levels; i++ {
		if old := merged.children[i]; old != other.children[i] {
			merged.children[i] = e.mergeMemory(m, old, other.children[i], level+1, number<<fanBits|int32(i))
			isChanged = isChanged || merged.children[i] != old
		}
	}
	if !isChanged {
		return a
	}
	result := merged
	return &result
}

// escaping is the contents of an object that has escaped on another way.
type escaping struct {
	*contents
	isToHost bool
}

// merge adds other to s, and reports whether its memory grew. other must not be changed afterwards.
func (f *frame) merge(m merger, s *state, other state) bool {
	old := s.root
	s.root, s.facts = f.mergeMemory(m, s.root, other.root, 0, 0), commonFacts(s.facts, other.facts)
	if len(f.escaping) > 0 {
		f.fork(s) // so that a change shows in the root
		for _, in := range f.escaping {
			f.escapeTo(s, f.release(s, in.contents, nil, in.isToHost), in.isToHost)
		}
		f.escaping = nil
	}
	return s.root != old
}

func (e *engine) newObject(size int64) *object {
	if len(e.objects) == mostObjects {
		e.giveUp()
		return e.objects[0]
	}
	o := &object{number: int32(len(e.objects)), size: int32(min(size, unbounded))}
	e.objects = append(e.objects, o)
	return o
}

func (e *engine) global(g *ir.Global) *object {
	o := e.globals[g]
	if o == nil {
		o = e.newObject(int64(g.Type.Size()))
		e.globals[g], o.global = o, g
	}
	return o
}

// touch records that the frame depends on an object.
func (f *frame) touch(o *object) {
	if o.touchedBy != f.number {
		o.touchedBy, f.touched = f.number, append(f.touched, o)
	}
}

// isVisible reports whether an object is alive, and has not escaped.
func (f *frame) isVisible(o *object) bool {
	in := f.contents(o)
	return in != nil && in != escaped
}

func (f *frame) contents(o *object) *contents {
	f.touch(o)
	return f.peek(f.state.root, o)
}

// edit returns the contents of a visible object, to be changed.
func (f *frame) edit(o *object) *contents {
	c := f.contents(o)
	if c.epoch != f.state.epoch {
		copied := *c
		c, copied.epoch, copied.cells = &copied, f.state.epoch, append(make([]cell, 0, len(c.cells)+2), c.cells...)
		f.steps += int64(len(c.cells) / 4)
		f.state.set(o, c)
	}
	return c
}
