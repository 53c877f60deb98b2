// Package linearize removes the branches that depend on a secret. This is partial control-flow linearization, as a
// vectorizer does it for divergent branches: both sides run, selects keep what the true side computed, and public
// branches stay.
//
//	if (secret)                     old = *p
//	  *p = x                        *p = secret ? x : old
//	else if (public)                if (public)
//	  y = f(y)                        y = !secret ? f.guarded(y, !secret) : y
//
// Each block gets two conditions. It is visited if some value of the secrets would lead there: that is public, and
// stays a real branch. It is active if the actual secrets do: that only selects between values. A secret branch visits
// all its targets. The steps are:
//
//  1. The optimizer may have made a secret address out of a branch. split.go and equal.go undo that, unfold.go spells
//     out what leaks in several ways at once, and the taint analysis runs again. repair.go then replaces each access
//     at a secret address and each secret division, and limits the loops that only a secret ends. Any leak that is
//     left, other than a branch, refuses the program.
//  2. This file rebuilds the function as nested ifs and loops that follow its dominator tree. An edge becomes
//     assignments to the two conditions and the phis of its target (edges.go). A loop that a secret may leave goes on,
//     inactive, until a public test or its limit ends it; one with neither is refused.
//  3. ifconvert.go predicates each instruction, so that it has no effect when it is inactive: a store writes back what
//     was there, and a trap is put under the condition. A call goes to a copy of its callee that takes the condition
//     as one more argument (guarded.go).
//  4. A code generator may turn a select back into a branch. So expand.go and words.go rewrite the operations that it
//     would build from branches, and mask.go turns each secret select into arithmetic on a mask that it cannot see into.
package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// variable is something that the edges into a block add up, or that outlives a loop.
type variable struct {
	kind  variableKind
	block *ir.Block
	value *ir.Value
}

type variableKind uint8

const (
	visited variableKind = iota // of block
	active                      // of block
	input                       // of the phi value
	latest                      // value, when it was last computed in an active iteration
	result
)

type assignment struct {
	variable
	old *ir.Value
}

type linearizer struct {
	*predicator
	control  *taint.Control
	ways     *ways
	isSecret map[*ir.Value]*taint.Step
	children [][]*ir.Block // by ID: what a block dominates, inside its loop
	beyond   [][]*ir.Block // by a header's ID: what its loop dominates, outside
	within   []contents    // by ID, on a target with mimicry: of a block and its children
	around   []contents    // the same, with what lies beyond
	escaping map[*ir.Value]bool
	renamed  map[*ir.Value]*ir.Value

	values map[variable]*ir.Value // absent means false, or not yet assigned
	trail  []assignment
}

func linearize(p *predicator, c *taint.Control, isSecret map[*ir.Value]*taint.Step) {
	f := p.function
	l := &linearizer{
		predicator: p, control: c, ways: waysOf(c.Info), isSecret: isSecret,
		escaping: map[*ir.Value]bool{}, renamed: map[*ir.Value]*ir.Value{}, values: map[variable]*ir.Value{},
	}
	if l.children, l.beyond = c.Nest(); p.hardener.target.Mimicry {
		l.surveySides()
	}
	for v := range f.Instructions() {
		for i, a := range v.Args {
			at := v.Block
			if v.Op == ir.OpPhi {
				at = v.Targets[i]
			}
			l.escaping[a] = l.escaping[a] || !v.Op.IsDebug() && c.Escapes(a, at)
		}
	}
	entry := f.Blocks[0]
	f.Blocks = nil
	l.Block = f.NewBlock()
	l.block(entry, always)
	l.Return(l.valueOrZero(variable{kind: result}, f.Type.Elem))
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			v.Block = b
		}
	}
	f.Replace(l.renamed)
	f.RepairSSA()
}

func (l *linearizer) set(v variable, to *ir.Value) {
	l.trail = append(l.trail, assignment{v, l.values[v]})
	l.values[v] = to
}

func (l *linearizer) valueOrZero(v variable, t *ir.Type) *ir.Value {
	if l.values[v] == nil && t != ir.Void {
		return ir.Zero(t)
	}
	return l.values[v]
}

func (l *linearizer) take(v variable, t *ir.Type) *ir.Value {
	value := l.valueOrZero(v, t)
	l.set(v, nil)
	return value
}

// when emits body under a public condition, and merges what it assigned.
func (l *linearizer) when(condition *ir.Value, body func()) {
	if isTrue(condition) {
		body()
		return
	}
	start, skipped, inside := len(l.trail), l.Block, l.NewBlock()
	branch := l.Branch(condition, inside, nil)
	l.Block = inside
	body()
	finished := l.Block
	branch.Targets[1] = l.NewBlock()
	l.Jump(branch.Targets[1])
	l.Block = branch.Targets[1]

	merged, changes := map[variable]bool{}, slices.Clone(l.trail[start:])
	l.trail = l.trail[:start]
	for _, change := range changes {
		now := l.values[change.variable]
		if merged[change.variable] || now == change.old {
			merged[change.variable] = true
			continue
		}
		merged[change.variable], l.values[change.variable] = true, change.old
		switch {
		case now == nil:
		case change.old == nil && isTrue(now):
			now = condition
		default:
			phi := l.Phi(now.Type)
			phi.AddIncoming(now, finished)
			phi.AddIncoming(l.valueOrZero(change.variable, now.Type), skipped)
			now = phi
		}
		l.set(change.variable, now)
	}
}

// nodes emits blocks that parent dominates, each with all that it dominates in turn.
func (l *linearizer) nodes(blocks []*ir.Block, parent *ir.Block, parentIsActive *ir.Value) {
	for _, b := range blocks {
		isVisited, isActive := l.take(variable{kind: visited, block: b}, ir.I1), l.take(variable{kind: active, block: b}, ir.I1)
		if l.ways.mustFollow(parent, b) {
			isVisited, isActive = always, parentIsActive
		} else if l.followsPublicly(parent, b) {
			isActive = parentIsActive
		}
		if l.control.Decides(b) == nil {
			isActive = always
		}
		l.when(isVisited, func() {
			l.side(isActive, l.around, b, func() {
				if around := l.control.LoopOf[b.ID]; around != nil && around.Header == b {
					l.loop(around, isActive)
					l.nodes(l.beyond[b.ID], b, isActive)
				} else {
					l.block(b, isActive)
				}
			})
		})
	}
}

// followsPublicly reports whether b is entered only by a public branch of parent's, in the same iteration. Whenever it is
// visited, it is then as active as parent.
func (l *linearizer) followsPublicly(parent, b *ir.Block) bool {
	c, branch := l.control, parent.Terminator()
	return cfg.IsBranch(branch) && l.isPublic(branch.Args[0], parent) && c.LoopOf[parent.ID].Holds(c.LoopOf[b.ID]) &&
		!slices.ContainsFunc(c.Preds[b.ID], func(from *ir.Block) bool { return from != parent && !c.IsBackEdge(from, b) })
}

func (l *linearizer) loop(around *ir.Loop, isActive *ir.Value) {
	header, diverges := around.Header, l.control.Diverges(around) != nil
	isActiveHere := variable{kind: active, block: header}
	var carried []variable
	types := map[variable]*ir.Type{}
	carry := func(v variable, t *ir.Type) {
		if types[v] == nil {
			carried, types[v] = append(carried, v), t
		}
	}
	carryInputs := func(b *ir.Block) {
		for _, phi := range b.Phis() {
			carry(variable{kind: input, value: phi}, phi.Type)
		}
	}
	carryInputs(header)
	if diverges { // any iteration may be the one that leaves, so what the exits get is kept from iteration to iteration
		l.set(isActiveHere, isActive)
		carry(isActiveHere, ir.I1)
		for _, b := range around.Blocks {
			for _, exit := range b.Succs() {
				if !l.control.Contains(around, exit) && !cfg.OnlyTraps(exit) {
					carry(variable{kind: visited, block: exit}, ir.I1)
					carry(variable{kind: active, block: exit}, ir.I1)
					carryInputs(exit)
				}
			}
			if end := b.Terminator(); end.Op == ir.OpRet && len(end.Args) > 0 {
				carry(variable{kind: result}, end.Args[0].Type)
			}
			for _, v := range b.Values {
				if l.escaping[v] {
					carry(variable{kind: latest, value: v}, v.Type)
				}
			}
		}
	}

	before, top := l.Block, l.NewBlock()
	l.Jump(top)
	l.Block = top
	for _, v := range carried {
		phi := l.Phi(types[v])
		phi.AddIncoming(l.valueOrZero(v, phi.Type), before)
		l.set(v, phi)
	}
	limit := limitIn(header)
	var round *ir.Value
	if limit != nil {
		round = l.Phi(ir.I32)
		round.AddIncoming(ir.Const32(1), before)
	}
	if diverges {
		isActive = l.take(isActiveHere, ir.I1)
	}
	l.side(isActive, l.within, header, func() { l.block(header, isActive) })
	for i, v := range carried {
		top.Values[i].AddIncoming(l.valueOrZero(v, types[v]), l.Block)
	}
	done, again := l.NewBlock(), l.take(variable{kind: visited, block: header}, ir.I1)
	if limit != nil {
		round.AddIncoming(l.BinaryConst(ir.OpAdd, round, 1), l.Block)
		again = l.and(again, l.Compare(ir.SLT, round, limit))
	}
	l.Branch(again, top, done)
	if l.Block = done; limit != nil {
		l.trapIf(l.valueOrZero(isActiveHere, ir.I1), l.trap(abi.TrapExplicit))
	}
	l.set(isActiveHere, nil)
	for _, phi := range header.Phis() {
		l.set(variable{kind: input, value: phi}, nil)
	}
}

func (l *linearizer) block(b *ir.Block, isActive *ir.Value) {
	for _, v := range b.Values {
		l.Loc = v.Loc
		var made *ir.Value
		switch {
		case v.Op == ir.OpPhi:
			made = l.take(variable{kind: input, value: v}, v.Type)
		case v.Op.IsTerminator():
			l.terminator(v, isActive)
			continue
		default:
			for i, a := range v.Args {
				if !v.Op.IsDebug() {
					v.Args[i] = l.use(a, b)
				}
			}
			made = l.predicate(v, isActive)
			v.Block = b // control knows only the old blocks
		}
		if made != v && made != nil {
			l.renamed[v] = made
		}
		if l.escaping[v] {
			l.assign(variable{kind: latest, value: v}, made, isActive, true)
		}
	}
	l.nodes(l.children[b.ID], b, isActive)
}

// use is the value that an operand has in a block.
func (l *linearizer) use(v *ir.Value, at *ir.Block) *ir.Value {
	if l.control.Escapes(v, at) {
		return l.valueOrZero(variable{kind: latest, value: v}, v.Type)
	}
	return v
}

func (l *linearizer) assign(v variable, to, condition *ir.Value, isSecret bool) {
	switch old := l.values[v]; {
	case old == nil || isTrue(condition) || old == to || taint.Same(old, to) && (l.within == nil || l.isSecret[to] == nil):
	case isSecret:
		to = l.choose(condition, to, old)
	default:
		to = l.Select(condition, to, old)
	}
	l.set(v, to)
}
