package acsl

import (
	"slices"
	"strings"
)

// limits say which values of a quantifier's variable a run must try. Its body tests the range again,
// so they may be wider than that.
type limits struct{ low, high limit }

// A limit is the value of an expression, plus a step that leaves the value itself out.
type limit struct {
	value *Expr
	step  int64
}

func (q *Expr) findLimits() *Error {
	var guards []*Expr
	if q.Op == OpExists {
		guards = conjuncts(q.Args[0])
	}
	for body := q.Args[0]; q.Op == OpForAll && body.Op == "==>"; body = body.Args[1] {
		guards = append(guards, conjuncts(body.Args[0])...)
	}
	for i, name := range q.Ops {
		var l limits
		for _, guard := range guards {
			if guard.Op == OpChain {
				l.tighten(guard, name, q.Ops[i:])
			}
		}
		if l.low.value == nil || l.high.value == nil {
			return errorAt(q.At, "%s has no range, so no run could try all its values", name).
				hint("give it one, as in %s %s; 0 <= %[2]s < n: ...", q.Op, name)
		}
		q.limits = append(q.limits, l)
	}
	return nil
}

// tighten looks along a chain, to both sides of the variable, for the nearest terms that use none of unknown.
func (l *limits) tighten(chain *Expr, name string, unknown []string) {
	at := slices.IndexFunc(chain.Args, func(e *Expr) bool { return e.Op == OpBound && e.Name == name })
	all := strings.Join(chain.Ops, " ")
	if at < 0 || all == "!=" {
		return
	}
	sides := map[int]*limit{-1: &l.low, 1: &l.high}
	if strings.Contains(all, ">") {
		sides = map[int]*limit{-1: &l.high, 1: &l.low}
	}
	for direction, side := range sides {
		var step int64
		for i := at + direction; side.value == nil && i >= 0 && i < len(chain.Args); i += direction {
			if op := chain.Ops[min(i, i-direction)]; op == "<" || op == ">" {
				step = 1
			}
			if !chain.Args[i].usesAny(unknown) {
				*side = limit{chain.Args[i], step}
			}
		}
	}
}

func (e *Expr) usesAny(bound []string) (uses bool) {
	e.Walk(func(e *Expr) bool {
		uses = uses || e.Op == OpBound && slices.Contains(bound, e.Name)
		return !uses
	})
	return uses
}
