package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func sourceOf(v *ir.Value, mark abi.Mark) leak.Secrecy {
	source := leak.Secrecy{Taint: leak.Lasting, Why: leak.Source(v)}
	if mark&abi.MarkScoped != 0 {
		if source.Taint = leak.Passing; mark&abi.MarkMemory != 0 {
			source.Taint = leak.Scoped
		}
	}
	return source
}

// mark evaluates a mark: secrets start and end here.
func (f *frame) mark(v *ir.Value, mark abi.Mark) value {
	marked := f.operand(v, 1)
	if kind := mark.Kind(); kind >= abi.MarkPointee && kind <= abi.MarkPointerObject || kind == abi.MarkField {
		f.loseIfEscaped(marked)
	}
	switch mark.Kind() {
	case abi.MarkPublic:
		marked.Secrecy, marked.parts = leak.Secrecy{}, nil
		return marked.viewed(view{reveals: f.reveal(v, marked)})
	case abi.MarkValue:
		result := blend(v.Type, marked)
		result.Secrecy = sourceOf(v, mark).With(result.Secrecy)
		return result
	case abi.MarkPointee:
		if mark&abi.MarkMemory != 0 {
			f.declare(marked, mark.Size(), sourceOf(v, mark))
		}
		marked.pointees = f.reach(marked)
		return marked.viewed(view{Secrecy: sourceOf(v, mark)})
	case abi.MarkObject, abi.MarkPointerObject, abi.MarkField:
		f.markVariable(v, mark, marked)
	case abi.MarkPart:
		f.markArray(marked, mark.Size(), false)
	case abi.MarkArray, abi.MarkFirstArray:
		f.markArray(marked, mark.Size(), mark.Kind() == abi.MarkFirstArray)
	case abi.MarkResult:
		return marked.eachPointee(func(t *pointee) { t.view.Taint |= leak.Returned })
	default:
	}
	return marked
}

// loseIfEscaped is for a mark on memory, of which only the coarse analysis can keep track if it is out of sight.
func (f *frame) loseIfEscaped(pointer value) {
	if slices.ContainsFunc(f.reach(pointer), func(t pointee) bool { return f.contents(t.object) == escaped && !t.object.isHosts }) {
		f.lose(&f.state)
	}
}

func (f *frame) markArray(at value, size int64, isFirst bool) {
	for _, t := range at.pointees {
		// Of several objects, a type may be that of only one.
		if end := t.offset.Low + size; t.offset.IsOne() && t.offset.Low >= 0 && end <= int64(t.object.size) && (len(at.pointees) == 1 || t.object.isHeap) && size > 0 {
			t.object.addArray(array{span{int32(t.offset.Low), int32(end)}, isFirst || t.offset.Low == 0})
		}
	}
}

func (f *frame) markVariable(v *ir.Value, mark abi.Mark, at value) {
	source := sourceOf(v, mark)
	switch mark.Kind() {
	case abi.MarkField: // at an unknown offset, as in the node of a tree, the mark would cover the links too
		at.pointees = slices.DeleteFunc(slices.Clone(at.pointees), func(t pointee) bool { return !t.offset.IsOne() })
		f.declare(at, mark.Size(), source)
	case abi.MarkObject:
		f.declare(at, unbounded, source)
	default:
		for _, t := range at.pointees {
			if in := f.contents(t.object); f.isVisible(t.object) && in.loadedView.Taint == 0 {
				f.edit(t.object).loadedView = source
			}
		}
		f.declare(f.load(at, ir.Ptr), 0, source)
	}
}

// markGlobals applies the annotations of global variables, which hold before any constructor runs.
func (f *frame) markGlobals(m *ir.Module) {
	for _, g := range m.Functions() {
		for v := range g.Instructions() {
			mark, _ := marks.Of(v)
			if kind := mark.Kind(); (kind == abi.MarkObject || kind == abi.MarkPointerObject) && v.Args[1].Op == ir.OpGlobal && mark&abi.MarkScoped == 0 {
				f.function, f.current = f.engine.function(g), v
				f.markVariable(v, mark, f.constant(v.Args[1]))
			}
		}
	}
	f.current = nil
}

// declare makes bytes secret for all pointers, and for what is stored there later. With no size, it goes on to the
// end of the array or the object.
func (f *frame) declare(pointer value, size int64, source leak.Secrecy) {
	length := interval.Range(1, unbounded)
	if size > 0 && size < unbounded {
		length = interval.One(size)
	}
	for _, t := range pointer.pointees {
		o, in := t.object, f.contents(t.object)
		if in == escaped && !o.isHosts {
			f.lose(&f.state)
		}
		starts, end := t.places(length)
		if size == unbounded {
			end = o.size
		}
		isEmptyString := o.global != nil && o.global.Constant && o.size == 1 && o.global.Init.IsZero() // all share it
		d := declaration{span{int32(starts.Low), end}, source.Turned(leak.Scoped, leak.Lent)}
		if f.isVisible(o) && !starts.IsEmpty() && !isEmptyString && !in.declares(d) {
			in = f.edit(o)
			in.declared, in.cells = append(slices.Clip(in.declared), d), declaredIn(in.cells, d.span, d.Secrecy)
		}
	}
}

// reveal makes what some objects hold now public for the pointer that a mark returns.
func (f *frame) reveal(mark *ir.Value, pointer value) revelations {
	if len(pointer.pointees) == 0 {
		return 0
	}
	if _, isKnown := f.revelations[mark]; !isKnown {
		f.revelations[mark] = 1 << len(f.revelations) // 0 past the last bit: those reveal nothing
	}
	bit := f.revelations[mark]
	for _, t := range pointer.pointees {
		if !f.isVisible(t.object) {
			continue
		}
		in := f.edit(t.object)
		for i := range in.cells {
			if in.cells[i].Taint != 0 {
				in.cells[i].revealed |= bit
			}
		}
	}
	return bit
}

// markSecret is pnacl_secret. It also holds for a constant, to which nothing else can be written.
func (f *frame) markSecret(pointer, length value) {
	source := leak.Secrecy{Taint: leak.Lasting, Why: leak.Source(f.current)}
	f.loseIfEscaped(pointer)
	for _, t := range f.reach(pointer) {
		if starts, end := t.places(lengthOf(length)); f.isVisible(t.object) && !starts.IsEmpty() && int64(end) > starts.Low {
			in := f.edit(t.object)
			in.cells = declaredIn(in.cells, span{int32(starts.Low), end}, source)
		}
	}
}

// markPublic is pnacl_public. It can speak only of the bytes that it is sure to cover.
func (f *frame) markPublic(pointer, length value) {
	size := lengthOf(length)
	for _, t := range pointer.pointees {
		starts, end := t.places(size)
		if !f.isVisible(t.object) || starts.IsEmpty() || int64(end) <= starts.Low {
			continue
		}
		at, sure := span{int32(starts.Low), end}, int32(starts.Low)
		if f.isExact(pointer) {
			sure += int32(size.Low)
		}
		in := f.edit(t.object)
		cells := append(slice(in.cells, at.start, sure, at.start), slice(in.cells, sure, at.end, sure)...)
		for i := range cells {
			if c := &cells[i]; c.start < sure {
				c.Secrecy, c.revealed = leak.Secrecy{}, 0
			} else {
				c.Secrecy = c.Through(f.current) // so that a report can say why it is still secret
			}
		}
		in.cells = replace(in.cells, at, cells)
	}
}

// asResult ends a parameter's secret with its call, in what the function returns through memory.
func asResult(cells []cell) []cell {
	cells = slices.Clone(cells)
	for i := range cells {
		c := &cells[i]
		c.value = c.eachPointee(func(t *pointee) { t.view.Secrecy = t.view.Turned(leak.Scoped, leak.Passing) })
		c.Secrecy = c.Turned(leak.Scoped, leak.Passing)
	}
	return cells
}

// endScope is the return from the outermost function with a secret parameter. What the call has stored of that secret
// stays one; its result is public.
func (f *frame) endScope(result value) value {
	stored := func(s leak.Secrecy) leak.Secrecy { return s.Turned(leak.Scoped, leak.Lasting).Only(leak.Lasting) }
	for _, o := range f.touched {
		old := f.peek(f.state.root, o)
		if old == nil || old == escaped {
			continue
		}
		in := &contents{loadedView: old.loadedView.Only(leak.Lasting), isMany: old.isMany}
		for _, c := range old.cells {
			c.value = c.eachPointee(func(t *pointee) { t.view.Secrecy = stored(t.view.Secrecy) })
			if c.Secrecy = stored(c.Secrecy); c.Taint == 0 {
				c.revealed = 0
			}
			in.cells = appendCell(in.cells, c)
		}
		in.declared = slices.DeleteFunc(slices.Clone(old.declared), func(d declaration) bool { return d.Taint&leak.Lasting == 0 })
		if !in.same(old) {
			f.state.set(o, in)
		}
	}
	result = result.eachPointee(func(t *pointee) { t.view.Secrecy = t.view.Only(leak.Lasting) })
	result.Secrecy = result.Only(leak.Lasting)
	return result
}
