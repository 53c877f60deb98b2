package monitor

import (
	"maps"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

type variables = map[string]acsl.Place

// A thread is how far one thread is in one annotation.
type thread struct {
	annotation *annotation.Annotation
	captured   variables // since the last point
	frames     []*frame  // the innermost last
}

// A frame lasts from an entry to its exit.
type frame struct {
	sp     uint64
	entry  *acsl.State
	rounds int64
}

// reach returns the clauses that are due at a point, and the state to evaluate them in.
func (t *thread) reach(c *acsl.Contract, point abi.Point, sp uint64, now *memory) ([]*acsl.Clause, *acsl.State) {
	// An exception or a longjmp leaves deeper calls without passing their exits.
	for len(t.frames) > 0 && t.frames[len(t.frames)-1].sp < sp {
		t.frames = t.frames[:len(t.frames)-1]
	}
	state, current := &acsl.State{Variables: variables{}, Read: now.read}, &frame{}
	for _, v := range t.annotation.Variables {
		if v.Constant != nil {
			state.Variables[v.Name] = acsl.Place{Bits: *v.Constant}
		}
	}
	if len(t.frames) > 0 && point != abi.PointEnter {
		current = t.frames[len(t.frames)-1]
		state.Old, state.Count = current.entry, current.rounds
		maps.Copy(state.Variables, current.entry.Variables)
	}
	maps.Copy(state.Variables, t.captured)

	switch point {
	case abi.PointEnter:
		if c.LooksBack() {
			acsl.Remember(c, state)
			t.frames = append(t.frames, &frame{sp: sp, entry: &acsl.State{Variables: state.Variables, Read: now.recall}})
		}
		return c.Tests(acsl.Requires, acsl.Assert), state
	case abi.PointLeave:
		t.frames = t.frames[:max(len(t.frames)-1, 0)]
		return c.Tests(acsl.Ensures), state
	case abi.PointRound:
		current.rounds++
		return nil, nil
	}
	return c.Tests(acsl.Invariant), state
}
