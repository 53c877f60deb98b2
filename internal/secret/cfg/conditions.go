package cfg

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Literal is a condition and its outcome.
type Literal struct {
	Value   *ir.Value
	Outcome bool
}

// IsTrue reports whether v is the constant true.
func IsTrue(v *ir.Value) bool { return v.Op == ir.OpConst && v.Type == ir.I1 && v.Int == 1 }

// Implied lists the wanted conditions that must all have their outcome for this one to have its own.
func Implied(condition *ir.Value, outcome bool, isWanted func(*ir.Value) bool) []Literal {
	const mostParts = 16
	var parts []Literal
	work := []Literal{{condition, outcome}}
	for i := 0; i < len(work) && i < mostParts; i++ {
		v, want := work[i].Value, work[i].Outcome
		switch {
		case isWanted(v):
			parts = append(parts, work[i])
		case v.Op == ir.OpXor && IsTrue(v.Args[1]):
			work = append(work, Literal{v.Args[0], !want})
		case v.Op == ir.OpAnd && want, v.Op == ir.OpOr && !want, v.Op == ir.OpSelect && want && v.Args[2].IsZero():
			work = append(work, Literal{v.Args[0], want}, Literal{v.Args[1], want})
		case v.Op == ir.OpSelect && !want && IsTrue(v.Args[1]):
			work = append(work, Literal{v.Args[0], want}, Literal{v.Args[2], want})
		}
	}
	return slices.DeleteFunc(parts, func(p Literal) bool { return !p.Value.IsLocal() })
}

// RunsEachRound reports whether b lies on every way round l.
func (s *Info) RunsEachRound(l *ir.Loop, b *ir.Block) bool {
	return !slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return !s.Dom.Dominates(b, latch) })
}
