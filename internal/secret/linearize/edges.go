package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
)

// terminator turns the end of a block into assignments to the variables of its targets.
func (l *linearizer) terminator(v, isActive *ir.Value) {
	from := v.Block
	switch {
	case v.Op == ir.OpUnreachable:
		l.trapIf(isActive, nil)
	case v.Op == ir.OpRet && len(v.Args) > 0:
		l.assign(variable{kind: result}, l.use(v.Args[0], from), isActive, true)
	case v.Op == ir.OpBr && len(v.Args) == 0:
		l.edge(from, v.Targets[0], always, isActive)
	case v.Op == ir.OpBr:
		condition := l.use(v.Args[0], from)
		l.edge(from, v.Targets[0], l.mayBe(v.Args[0], true, from), l.and(isActive, condition))
		l.edge(from, v.Targets[1], l.mayBe(v.Args[0], false, from), l.and(isActive, l.not(condition)))
	case v.Op == ir.OpSwitch:
		on, isPublic := l.use(v.Args[0], from), l.isPublic(v.Args[0], from)
		conditions, anyCase := map[*ir.Block]*ir.Value{}, never
		for i, to := range v.Targets[1:] {
			matches := l.Compare(ir.EQ, on, v.Args[1+i])
			conditions[to], anyCase = l.or(conditions[to], matches), l.or(anyCase, matches)
		}
		conditions[v.Targets[0]] = l.or(conditions[v.Targets[0]], l.not(anyCase))
		for _, to := range v.Targets {
			if condition := conditions[to]; condition != nil {
				delete(conditions, to)
				l.edge(from, to, map[bool]*ir.Value{true: condition, false: always}[isPublic], l.and(isActive, condition))
			}
		}
	}
}

func (l *linearizer) edge(from, to *ir.Block, isVisited, isActive *ir.Value) {
	if cfg.OnlyTraps(to) {
		var call *ir.Value
		if i := slices.IndexFunc(to.Values, cfg.IsTrapCall); i >= 0 {
			call = to.Values[i]
		}
		l.trapIf(isActive, call)
		return
	}
	for _, phi := range to.Phis() {
		value := phi.Incoming(from)
		if value.Op == ir.OpPoison {
			continue
		}
		if l.control.Selects(phi) || l.control.Escapes(value, to) || l.mayDifferByMode(phi, value) {
			l.assign(variable{kind: input, value: phi}, l.use(value, from), isActive, true)
		} else {
			l.assign(variable{kind: input, value: phi}, l.use(value, from), isVisited, false)
		}
	}
	for kind, condition := range [...]*ir.Value{visited: isVisited, active: isActive} {
		v := variable{kind: variableKind(kind), block: to}
		l.set(v, l.or(l.values[v], condition))
	}
}

func (l *linearizer) isPublic(v *ir.Value, at *ir.Block) bool {
	return l.isSecret[v] == nil && !l.control.Escapes(v, at)
}

// mayBe is the public part of a condition: it is true if some value of the secrets gives the condition this outcome.
// The optimizer likes to merge a loop's public bound with a secret test.
func (l *linearizer) mayBe(condition *ir.Value, outcome bool, at *ir.Block) *ir.Value {
	some := always
	for _, part := range cfg.Implied(condition, outcome, func(v *ir.Value) bool { return l.isPublic(v, at) }) {
		if part.Outcome {
			some = l.and(some, part.Value)
		} else {
			some = l.and(some, l.not(part.Value))
		}
	}
	return some
}
