package linearize

import (
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A loop that only a secret ends gets a limit: the least of the bounds that its tests, the objects that it walks through
// and pnacl_loop_bound give. It then always runs that many rounds, and traps if that was not enough.

// mostInferredRounds keeps a counter that merely fits its type from passing as a bound.
const mostInferredRounds = 1<<16 + 2

// limit is the least of some numbers of rounds.
type limit struct {
	constant int64 // 0 if there is none
	reason   string
	others   []func(*emitter) *ir.Value
}

func (l *limit) atMost(rounds int64, reason string) {
	if rounds > 0 && (l.constant == 0 || rounds < l.constant) {
		l.constant, l.reason = rounds, reason
	}
}

func (l *limit) emit(e *emitter) *ir.Value {
	least := ir.Const32(min(l.constant, 1<<31-1))
	for i, other := range l.others {
		if i == 0 && l.constant == 0 {
			least = other(e)
		} else {
			least = e.extreme(ir.ULT, least, other(e))
		}
	}
	return least
}

func (r *repairer) boundLoops(f *ir.Global) {
	c, p := r.control(f), r.plans[f]
	for i, around := range r.active.Flow(f).Loops {
		why := c.Diverges(c.Loops[i])
		isKnown := func(v *ir.Value) bool { return r.isPublic(v, around.Header) }
		if why == nil || c.Irreducible || r.visited.HasCounter(r.visited.Flow(f).Loops[i], isKnown) {
			continue
		}
		l := r.limitOf(around, isKnown)
		text := fmt.Sprintf("a loop that a secret ends runs %d rounds, %s", l.constant, l.reason)
		switch {
		case l.constant == 0 && len(l.others) == 0:
			continue
		case len(l.others) > 0:
			text = "a loop that a secret ends runs to a public bound that is known only at run time"
		}
		r.note(p.Report(secretExit(c, c.Loops[i], p), &taint.Hazard{What: text}, why))
		r.overruns = true
		end := around.Header.Terminator()
		r.replace(end, why, func(e *emitter) *ir.Value {
			e.Call(e.symbols.Declare(limitOp, ir.Func(ir.Void, ir.I32)), l.emit(e))
			return end
		})
	}
}

// secretExit is the branch that stands for a loop in messages.
func secretExit(c *taint.Control, l *ir.Loop, p *plan) *ir.Value {
	for _, b := range l.Blocks {
		if end := b.Terminator(); p.IsSecret[end] != nil && slices.ContainsFunc(end.Targets, func(to *ir.Block) bool { return c.Ends(l, to) }) {
			return end
		}
	}
	return l.Latches[0].Terminator()
}

func (r *repairer) limitOf(around *ir.Loop, isKnown func(*ir.Value) bool) *limit {
	l := &limit{}
	if rounds := r.active.Rounds(around); rounds <= mostInferredRounds {
		l.atMost(rounds, "as many as its test allows")
	}
	// more is count / step, and the rounds that start and end the loop. A negative count gives a negative number.
	more := func(e *emitter, count *ir.Value, step int64) *ir.Value {
		return e.plus(e.BinaryConst(ir.OpSDiv, count, step), 2)
	}
	for _, walk := range r.active.Walks(around) {
		size, sites, ok := r.largestObject(walk.Access)
		if ok && sites == nil {
			l.atMost((size/walk.Bytes+1)*walk.Rounds, "as many as the array that it goes through allows")
		} else if ok && len(l.others) == 0 {
			l.others = append(l.others, func(e *emitter) *ir.Value {
				largest := ir.Const32(size)
				for _, site := range sites {
					largest = e.extreme(ir.UGT, largest, e.readRecord(site, largestSize))
				}
				return e.BinaryConst(ir.OpMul, more(e, largest, walk.Bytes), walk.Rounds)
			})
		}
	}
	isBefore := func(v *ir.Value) bool {
		return isKnown(v) && !r.active.Flow(around.Header.Func).Contains(around, v.Block)
	}
	for _, d := range r.active.Distances(around, isBefore) {
		l.others = append(l.others, func(e *emitter) *ir.Value { return more(e, e.sum(d.Sum), d.Step) })
	}
	if r.bounds == nil {
		r.bounds = &annotatedBounds{repairer: r, inherited: map[*ir.Global]int64{}, scopes: map[*ir.Global]map[*ir.Value]*scope{}}
	}
	// The header runs once more than the body, if it holds the test.
	if in := r.bounds.scopeAt(around.Header.Values[0]); in != nil && in.mark.Args[1].IsLocal() && isBefore(in.mark.Args[1]) {
		l.others = append(l.others, func(e *emitter) *ir.Value { return e.plus(in.mark.Args[1], 1) })
	} else if rounds := r.bounds.at(around.Header.Values[0]); rounds >= 0 {
		l.atMost(rounds+1, "as pnacl_loop_bound says")
	}
	return l
}

// largestObject is the size of the largest that an access may touch, but for the blocks from sites.
func (r *repairer) largestObject(access *ir.Value) (size int64, sites []*ir.Value, ok bool) {
	targets, ok := r.analysis.Targets(access)
	for _, t := range targets {
		own, isKnown := r.sizeOf(t)
		if ok = ok && isKnown; own < 0 && t.High >= largestScan {
			sites = append(sites, t.Site)
		} else if own < 0 {
			own = t.High + 1
		}
		size = max(size, min(own, t.High+1)-t.Low)
	}
	return size, sites, ok && len(targets) > 0
}

// scope is the code between a pnacl_loop_bound and the end of its block.
type scope struct {
	mark  *ir.Value
	outer *scope
}

type annotatedBounds struct {
	*repairer
	scopes    map[*ir.Global]map[*ir.Value]*scope // of each call, and of the first instruction of each block
	calls     map[*ir.Global][]*ir.Value
	inherited map[*ir.Global]int64
}

func (a *annotatedBounds) scopeAt(v *ir.Value) *scope {
	f := v.Block.Func
	if a.scopes[f] != nil {
		return a.scopes[f][v]
	}
	all, seen := map[*ir.Value]*scope{}, map[*ir.Block]bool{}
	for _, b := range a.active.Flow(f).Order {
		in := all[b.Values[0]]
		seen[b] = true
		for _, v := range b.Values {
			if v.Op == ir.OpCall {
				all[v] = in
			}
			if kind, _ := marks.Of(v); kind == abi.MarkBound {
				in = &scope{v, in}
			} else if kind == abi.MarkBoundEnd && in != nil {
				in = in.outer
			}
		}
		for _, to := range b.Succs() {
			if !seen[to] {
				seen[to], all[to.Values[0]] = true, in
			}
		}
	}
	a.scopes[f] = all
	return all[v]
}

// at is the constant bound that holds at v however its function is called, or -1.
func (a *annotatedBounds) at(v *ir.Value) int64 {
	if in := a.scopeAt(v); in != nil {
		n := a.active.Of(in.mark.Args[1], in.mark.Block).Unsigned(ir.I32)
		if n.Span() > 0 && n.High > mostInferredRounds {
			return -1
		}
		return n.High
	}
	f := v.Block.Func
	if n, ok := a.inherited[f]; ok {
		return n
	}
	if a.calls == nil {
		a.findCalls()
	}
	a.inherited[f] = 0 // a recursive call adds nothing
	most := int64(-1)
	for _, call := range a.calls[f] {
		if a.at(call) < 0 {
			most = -1
			break
		}
		most = max(most, a.at(call))
	}
	if a.inherited[f] = most; most == 0 { // it may rest on a caller that is still open
		delete(a.inherited, f)
	}
	return most
}

func (a *annotatedBounds) findCalls() {
	a.calls = map[*ir.Global][]*ir.Value{}
	for _, f := range a.module.Functions() {
		if p := a.plans[f]; p != nil {
			for v := range f.Instructions() {
				for _, callee := range append(slices.Clip(p.Callees[v]), v.Callee()) {
					if callee != nil {
						a.calls[callee] = append(a.calls[callee], v)
					}
				}
			}
		}
	}
}

// limitIn is the operand of a header's limit, or nil.
func limitIn(header *ir.Block) *ir.Value {
	if n := len(header.Values); n > 1 && header.Values[n-2].CalleeName() == limitOp {
		return header.Values[n-2].Args[1]
	}
	return nil
}

// hasPublicEnd looks for a test that every iteration makes, and that can end the loop whatever the secrets are.
func hasPublicEnd(c *taint.Control, p *plan, l *ir.Loop) bool {
	return limitIn(l.Header) != nil || slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool {
		branch := b.Terminator()
		isPublic := func(v *ir.Value) bool { return p.IsSecret[v] == nil && !c.Escapes(v, b) && mayChange(c, l, v, 8) }
		leaves := func(to *ir.Block) bool { return c.Ends(l, to) }
		switch {
		case !slices.ContainsFunc(branch.Targets, leaves), !c.RunsEachRound(l, b):
			return false
		case branch.Op == ir.OpSwitch:
			return isPublic(branch.Args[0])
		}
		return len(cfg.Implied(branch.Args[0], leaves(branch.Targets[1]), isPublic)) > 0
	})
}

// mayChange reports whether v may differ from round to round. A test that cannot would never end the loop.
func mayChange(c *taint.Control, l *ir.Loop, v *ir.Value, depth int) bool {
	return v.IsLocal() && c.Contains(l, v.Block) && (depth == 0 || v.Op == ir.OpPhi || !v.Op.IsPure() ||
		slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return mayChange(c, l, a, depth-1) }))
}
