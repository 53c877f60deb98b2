package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mark evaluates a mark: secrets start and end here.
func (in *instance) mark(v *ir.Value, mark abi.Mark) fact {
	value, source := in.operand(v, 1), secrecy{lasting, &step{at: v}}
	inMemory := mark&abi.MarkMemory != 0
	if mark&abi.MarkScoped != 0 {
		if source.taint = passing; inMemory {
			source.taint = scoped
		}
	}
	switch mark.Kind() {
	case abi.MarkPublic:
		view := secrecy{taint: declassified}
		if value.secrecy = (secrecy{}); inMemory && len(value.targets) > 0 {
			view.why, in.analysis.release(v).marks[point{in, v}] = source.why, true
			for _, t := range value.targets {
				if !slices.Contains(t.object.releases, v) {
					t.object.releases = append(t.object.releases, v)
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
		if len(value.targets) == 0 || value.anywhere {
			value.targets = append(in.reach(fact{}, 1), value.targets...)
		}
		return value.viewed(source)
	case abi.MarkObject:
		for _, t := range in.reach(value, unbounded) {
			in.analysis.put(t.object, in.cellOf(t, in.live(source)))
		}
	case abi.MarkPointerObject:
		in.store(value, 1, fact{targets: in.reach(fact{}, 1)})
		for _, t := range value.targets {
			if t.object.lends.taint == 0 {
				t.object.lends = source
				in.analysis.wake(t.object.readers...)
				in.analysis.share(t.object, t.object.cells...)
			}
		}
		if inMemory {
			in.declare(in.load(value, 4), 0, source)
		}
	case abi.MarkField:
		for _, t := range value.targets {
			t.object.hasFields = true
		}
		// At an unknown offset, as in the node of a tree, the mark would cover the links too.
		exact := slices.DeleteFunc(slices.Clone(value.targets), func(t target) bool { return t.low != t.high })
		in.declare(fact{targets: exact}, mark.Size(), secrecy{field, source.why})
	case abi.MarkBeside:
		return value.eachTarget(func(t *target) { t.isBeside = true })
	case abi.MarkPart:
		return value.eachTarget(func(t *target) {
			if end := int64(t.high) + mark.Size(); end < unbounded && t.object != &in.analysis.wild {
				t.part = span{t.low, int32(end)}
			}
		})
	case abi.MarkResult:
		return value.eachTarget(func(t *target) {
			if t.view.taint == 0 {
				t.view.taint = returned
			}
		})
	}
	return value
}

// cellOf is a secret that a mark puts in memory. That of a parameter ends with the call.
func (in *instance) cellOf(t target, source secrecy) cell {
	c := cell{slot: slot{low: t.low, high: t.high}, fact: fact{secrecy: source}}
	if source.taint&(scoped|passing) != 0 {
		c.scope, c.ends = in.scope, true
	}
	return c
}

// declare makes the bytes at a pointer secret for all other pointers. With no size, it goes on to the end of the
// array or the object.
func (in *instance) declare(pointer fact, size int64, source secrecy) {
	if size == 0 {
		size = unbounded
	}
	for _, t := range pointer.accessed(size) {
		// The wild object stands for too much, and all share the empty string.
		if o := t.object; o != &in.analysis.wild && !t.isGuess && o.function == nil && !o.isEmptyString {
			c := in.cellOf(t, in.live(source))
			c.isDeclared = true
			in.analysis.put(o, c)
		}
	}
}
