package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mark evaluates a mark: secrets start and end here.
func (in *instance) mark(v *ir.Value, mark abi.Mark) abstractValue {
	value, source := in.operand(v, 1), secrecy{lasting, &Step{At: v}}
	inMemory := mark&abi.MarkMemory != 0
	if mark&abi.MarkScoped != 0 {
		if source.taint = passing; inMemory {
			source.taint = scoped
		}
	}
	switch mark.Kind() {
	case abi.MarkPublic:
		view := secrecy{taint: declassified}
		if value.secrecy = (secrecy{}); inMemory && len(value.pointees) > 0 {
			view.why, in.analysis.declassification(v).marks[point{in, v}] = source.why, true
			for _, t := range value.pointees {
				if !slices.Contains(t.object.declassifications, v) {
					t.object.declassifications = append(t.object.declassifications, v)
				}
			}
		}
		return value.viewed(view)
	case abi.MarkValue:
		value.secrecy = in.live(source).with(value.secrecy)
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
			if t.object.loadedView.taint == 0 {
				t.object.loadedView = source
				in.analysis.wake(t.object.readers...)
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
		in.declare(abstractValue{pointees: exact}, mark.Size(), secrecy{field, source.why})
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
			if t.view.taint == 0 {
				t.view.taint = returned
			}
		})
	}
	return value
}

// cellOf is a secret that a mark puts in memory. That of a parameter ends with the call.
func (in *instance) cellOf(t pointee, source secrecy) cell {
	c := cell{slot: slot{low: t.low, high: t.high}, abstractValue: abstractValue{secrecy: source}}
	if source.taint&(scoped|passing) != 0 {
		c.scope, c.ends = in.scope, true
	}
	return c
}

// declare makes the bytes at a pointer secret for all other pointers. With no size, it goes on to the end of the
// array or the object.
func (in *instance) declare(pointer abstractValue, size int64, source secrecy) {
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
