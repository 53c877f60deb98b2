package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mark evaluates a mark: secrets start and end here.
func (in *instance) mark(v *ir.Value, mark abi.Mark) abstractValue {
	value, source := in.operand(v, 1), leak.Secrecy{Taint: leak.Lasting, Why: leak.Source(v)}
	inMemory := mark&abi.MarkMemory != 0
	if mark&abi.MarkScoped != 0 {
		if source.Taint = leak.Passing; inMemory {
			source.Taint = leak.Scoped
		}
	}
	switch mark.Kind() {
	case abi.MarkPublic:
		view := leak.Secrecy{Taint: leak.Declassified}
		if value.Secrecy = (leak.Secrecy{}); inMemory && len(value.pointees) > 0 {
			view.Why, in.analysis.declassification(v).marks[point{in, v}] = source.Why, true
			for _, t := range value.pointees {
				if !slices.Contains(t.object.declassifications, v) {
					t.object.declassifications = append(t.object.declassifications, v)
				}
			}
		}
		return value.viewed(view)
	case abi.MarkValue:
		value.Secrecy = in.live(source).With(value.Secrecy)
	case abi.MarkPointee:
		if inMemory {
			in.declare(value, mark.Size(), source)
		}
		if len(value.pointees) == 0 || value.anywhere {
			value.pointees = append(in.reach(abstractValue{}, 1), value.pointees...)
		}
		return value.viewed(source)
	case abi.MarkObject:
		for _, t := range in.reach(value, unbounded) {
			in.analysis.put(t.object, in.cellOf(t, in.live(source)))
		}
	case abi.MarkPointerObject:
		in.store(value, 1, abstractValue{pointees: in.reach(abstractValue{}, 1)})
		for _, t := range value.pointees {
			if t.object.loadedView.Taint == 0 {
				t.object.loadedView = source
				in.analysis.changed(t.object)
				in.analysis.share(t.object, t.object.cells...)
			}
		}
		if inMemory {
			in.declare(in.load(value, 4), 0, source)
		}
	case abi.MarkField:
		for _, t := range value.pointees {
			t.object.hasFields = true
		}
		// At an unknown offset, as in the node of a tree, the mark would cover the links too.
		exact := slices.DeleteFunc(slices.Clone(value.pointees), func(t pointee) bool { return t.low != t.high })
		in.declare(abstractValue{pointees: exact}, mark.Size(), leak.Secrecy{Taint: leak.Field, Why: source.Why})
	case abi.MarkBeside:
		return value.eachPointee(func(t *pointee) { t.isBeside = true })
	case abi.MarkPart:
		return value.eachPointee(func(t *pointee) {
			if end := int64(t.high) + mark.Size(); end < unbounded && t.object != &in.analysis.unknown {
				t.part = span{t.low, int32(end)}
			}
		})
	case abi.MarkResult:
		return value.eachPointee(func(t *pointee) {
			if t.view.Taint == 0 {
				t.view.Taint = leak.Returned
			}
		})
	}
	return value
}

// cellOf is a secret that a mark puts in memory. That of a parameter ends with the call.
func (in *instance) cellOf(t pointee, source leak.Secrecy) cell {
	c := cell{slot: slot{low: t.low, high: t.high}, abstractValue: abstractValue{Secrecy: source}}
	if source.Taint&(leak.Scoped|leak.Passing) != 0 {
		c.scope, c.ends = in.scope, true
	}
	return c
}

// declare makes the bytes at a pointer secret for all other pointers. With no size, it goes on to the end of the
// array or the object.
func (in *instance) declare(pointer abstractValue, size int64, source leak.Secrecy) {
	if size == 0 {
		size = unbounded
	}
	for _, t := range pointer.accessed(size) {
		// The unknown object stands for too much, and all share the empty string.
		if o := t.object; o != &in.analysis.unknown && !t.isImprecise && o.function == nil && !o.isEmptyString {
			c := in.cellOf(t, in.live(source))
			c.isDeclared = true
			in.analysis.put(o, c)
		}
	}
}
