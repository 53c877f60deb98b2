// Package leak has what the analyses of secrets share: the kinds of secret, what a secret branch decides, the ways in
// which a secret shows, and the reports of those.
package leak

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Kinds is the kinds of secret that a value depends on.
type Kinds uint8

// The kinds.
const (
	Scoped       Kinds = 1 << iota // a parameter's, which ends with its call but for what that has stored
	Passing                        // a parameter's, which ends with its call wherever it is
	Lasting                        // a variable's
	Field                          // a secret field's, in bytes that may also hold its neighbours
	Lent                           // only in memory: what a secret parameter points to, until its call ends
	Declassified                   // only as a view
	Returned                       // only as a view: it is the place of a function's result
)

// Step is one instruction on the way from a secret.
type Step struct {
	At       *ir.Value
	from     *Step
	depth    int32
	isSpread bool // a store whose place is not known exactly
}

// Source starts a way at a mark.
func Source(mark *ir.Value) *Step { return &Step{At: mark} }

// path lists the steps from the mark to s.
func (s *Step) path() (steps []*Step) {
	for ; s != nil; s = s.from {
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

// explains reports whether the secret reached other data here than by being copied or computed with.
func (s *Step) explains() bool { return s.isSpread || s.isUnsure() || s.At.Op.IsTerminator() }

// isUnsure reports whether s is a call of pnacl_public that may or may not cover the secret.
func (s *Step) isUnsure() bool { return s.At.CalleeName() == abi.PublicBytes }

// shortened keeps the two ends of a way, and the last steps that explain it. A cipher's way has millions of steps.
func (s *Step) shortened() (short *Step) {
	const ends, explaining = 12, 4
	steps, kept := s.path(), 0
	for i := len(steps) - ends - 1; i >= ends; i-- {
		if steps[i].explains() && kept < explaining {
			kept++
		} else {
			steps = slices.Delete(steps, i, i+1)
		}
	}
	short = steps[ends-1]
	for _, step := range steps[ends:] {
		short = &Step{step.At, short, short.depth + 1, step.isSpread}
	}
	return short
}

// Secrecy is a taint, and one way by which it arrives.
type Secrecy struct {
	Taint Kinds
	Why   *Step
}

// With is the secrecy of what depends on both.
func (s Secrecy) With(t Secrecy) Secrecy {
	if s.Taint == 0 {
		return t
	}
	return Secrecy{s.Taint | t.Taint, s.Why}
}

// Only drops all other kinds.
func (s Secrecy) Only(kinds Kinds) Secrecy { return Secrecy{s.Taint & kinds, s.Why} }

// Turned replaces one kind by another.
func (s Secrecy) Turned(from, to Kinds) Secrecy {
	if s.Taint&from != 0 {
		s.Taint = s.Taint&^from | to
	}
	return s
}

// AsCondition is the secrecy of a store of which the secret decides only whether it happens.
func (s Secrecy) AsCondition() Secrecy { return s.Turned(Scoped, Passing).Turned(Field, Lasting) }

// Through adds v to the way.
func (s Secrecy) Through(v *ir.Value) Secrecy { return s.step(v, false) }

// SpreadBy adds a store to the way that may reach any of several places.
func (s Secrecy) SpreadBy(v *ir.Value) Secrecy { return s.step(v, true) }

func (s Secrecy) step(v *ir.Value, isSpread bool) Secrecy {
	const longest = 96
	switch {
	case s.Taint == 0:
	case s.Why == nil:
		s.Why = Source(v)
	default:
		if s.Why.depth >= longest {
			s.Why = s.Why.shortened()
		}
		s.Why = &Step{v, s.Why, s.Why.depth + 1, isSpread}
	}
	return s
}

// IsShort reports whether the way is so short that a report could show another step of it.
func (s Secrecy) IsShort() bool { return s.Why == nil || s.Why.depth < mostSteps }
