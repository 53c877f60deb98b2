package linearize

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A repair replaces an instruction that leaks through its data by straight code, and calls of helpers. That happens
// before the branches go, so the code cannot yet know when it is active. It asks by these operations, which the
// predicator replaces.
const (
	countsOp = abi.HardeningPrefix + "counts"  // i1(): whether this code is active
	trapOp   = abi.HardeningPrefix + "trap_if" // void(i1, i32 reason): traps if it is true, and active
	limitOp  = abi.HardeningPrefix + "limit"   // void(i32), in a loop's header: the most rounds that it runs
)

// repairer decides on all repairs, and only then changes the code.
type repairer struct {
	*hardener
	analysis *taint.Analysis
	active   *ranges.Finder // what holds in code that counts
	visited  *ranges.Finder // what holds also in code that does not
	controls map[*ir.Global]*taint.Control
	bounds   *annotatedBounds

	edits   map[*ir.Value]func(*emitter) *ir.Value // each gives what stands for its instruction
	hazards map[*ir.Value]*taint.Hazard            // why an instruction cannot be repaired
	counts  map[string]int                         // how often each cost is paid, by its text
}

// repairAll repairs what it can, and reports the leaks that are left. Branches are left to the linearizer.
func (h *hardener) repairAll(a *taint.Analysis, leaks []taint.Leak) []*diag.Error {
	var left []taint.Leak
	r := &repairer{
		hardener: h, analysis: a, active: ranges.New(h.module, nil), controls: map[*ir.Global]*taint.Control{},
		edits: map[*ir.Value]func(*emitter) *ir.Value{}, hazards: map[*ir.Value]*taint.Hazard{}, counts: map[string]int{},
	}
	r.visited = ranges.New(h.module, r.isPublic)
	for _, l := range leaks {
		if r.edits[l.At] == nil && r.hazards[l.At] == nil {
			r.hazards[l.At] = r.decide(l)
		}
		if r.hazards[l.At] != nil {
			l.Hazard = r.hazards[l.At]
			left = append(left, l)
		}
	}
	for _, f := range h.module.Functions() {
		if p := h.plans[f]; p != nil && p.BranchesOnSecrets() {
			r.boundLoops(f)
		}
	}
	r.findMappedAccesses()
	reports := taint.Reports(left)
	r.apply()
	for _, cost := range r.costs {
		if n := r.counts[cost.Error()]; n > 1 {
			cost.Msg += fmt.Sprintf(" (%d times)", n)
		}
	}
	taint.InSourceOrder(r.costs)
	return reports
}

// decide plans the repair of a leak, or says why there is none.
func (r *repairer) decide(l taint.Leak) *taint.Hazard {
	switch v := l.At; {
	case l.Hazard == taint.BranchHazard, l.Hazard == taint.LoopHazard, l.Hazard == taint.ConstantHazard:
		return nil
	case l.Hazard == taint.DivisionHazard && v.Type.Kind == ir.IntKind:
		r.planDivision(l)
		return nil
	case l.Hazard == taint.AddressHazard && (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Order == ir.NotAtomic:
		return r.planScan(l)
	case l.Hazard == taint.AddressHazard:
		return &taint.Hazard{What: l.What, WayOut: "an atomic operation cannot be a scan; use a lock, and plain accesses" + taint.OrDeclassify}
	}
	return l.Hazard
}

func (r *repairer) control(f *ir.Global) *taint.Control {
	if r.controls[f] == nil {
		r.controls[f] = taint.ControlOf(f, r.plans[f].Findings)
	}
	return r.controls[f]
}

func (r *repairer) isPublic(v *ir.Value, at *ir.Block) bool {
	p := r.plans[at.Func]
	return p == nil || p.IsSecret[v] == nil && (!p.BranchesOnSecrets() || !r.control(at.Func).Escapes(v, at))
}

// charge reports the cost of a repair, at the place where the leak would have been reported.
func (r *repairer) charge(l taint.Leak, format string, args ...any) {
	l.Hazard = &taint.Hazard{What: fmt.Sprintf(format, args...)}
	r.note(l.Report())
}

func (r *repairer) note(report *diag.Error) {
	cost := &diag.Error{Pos: report.Pos, Msg: report.Msg}
	if r.counts[cost.Error()]++; r.counts[cost.Error()] == 1 {
		r.costs = append(r.costs, cost)
	}
}

// replace has v give way to what emit makes, because of the secret why.
func (r *repairer) replace(v *ir.Value, why *taint.Step, emit func(*emitter) *ir.Value) {
	r.plans[v.Block.Func].isRepaired = true
	r.edits[v] = func(e *emitter) *ir.Value {
		e.why = why
		return emit(e)
	}
}

func (r *repairer) apply() {
	for _, f := range r.module.Functions() {
		if p := r.plans[f]; p != nil && p.isRepaired {
			var gone []*ir.Value
			f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
				if r.edits[v] == nil {
					return v
				}
				made := r.edits[v](&emitter{Builder: b, hardener: r.hardener, plan: p})
				if made != v {
					gone = append(gone, v)
				}
				return made
			})
			for _, v := range gone {
				delete(p.IsSecret, v)
				delete(p.IsPrivate, v)
				v.Block = f.Blocks[0] // a message may still name it as a step of a secret's way
			}
		}
	}
}

// emitter writes a repair, or the body of a helper.
type emitter struct {
	*ir.Builder
	*hardener
	plan *plan
	why  *taint.Step
}

// secretly notes that what emit adds to the current block is secret.
func (e *emitter) secretly(emit func() *ir.Value) *ir.Value {
	b, from := e.Block, len(e.Block.Values)
	made := emit()
	for _, v := range b.Values[from:] {
		e.plan.IsSecret[v] = e.why
	}
	return made
}

func (e *emitter) counts() *ir.Value {
	return e.Call(e.symbols.Declare(countsOp, ir.Func(ir.I1)))
}

func (e *emitter) trapIf(fails *ir.Value, reason abi.Trap) {
	e.Call(e.symbols.Declare(trapOp, ir.Func(ir.Void, ir.I1, ir.I32)), fails, ir.Const32(int64(reason)))
}

func (e *emitter) number(v *ir.Value) *ir.Value { return asType(e.Builder, v, ir.I32) }

func (e *emitter) plus(v *ir.Value, n int64) *ir.Value {
	if n == 0 {
		return v
	}
	return e.BinaryConst(ir.OpAdd, v, n)
}

// sum computes a sum of 32-bit terms.
func (e *emitter) sum(s ranges.Sum) *ir.Value {
	all := ir.Const32(s.Constant)
	for _, t := range s.Terms {
		all = e.Binary(ir.OpAdd, e.BinaryConst(ir.OpMul, e.number(t.Value), t.Scale), all)
	}
	return all
}

// extreme is the one of two public numbers that stands in the relation pred to the other.
func (e *emitter) extreme(pred ir.Pred, x, y *ir.Value) *ir.Value {
	return e.Select(e.Compare(pred, x, y), x, y)
}

// helper is a function that the repairs share. It needs no guarded version, since it is told what counts.
// params has a letter for each of its i32 parameters: p for a public one, s for a secret one, and S for a secret i64.
func (e *emitter) helper(name string, result *ir.Type, params string, body func(e *emitter, params []*ir.Value)) *ir.Global {
	if f := e.helpers[name]; f != nil {
		return f
	}
	types := make([]*ir.Type, len(params))
	for i, kind := range params {
		types[i] = map[rune]*ir.Type{'p': ir.I32, 's': ir.I32, 'S': ir.I64}[kind]
	}
	f := e.module.Add(ir.NewGlobal(ir.Function, abi.HardeningPrefix+name, ir.Func(result, types...)))
	p := newPlan(taint.NewFindings())
	f.Linkage, e.helpers[name], e.plans[f], p.isRepaired, p.isHelper = ir.Internal, f, p, true, true
	inside := &emitter{&ir.Builder{Block: f.Define()}, e.hardener, p, e.why}
	for i, kind := range params {
		if kind != 'p' {
			p.IsSecret[f.Params[i]] = e.why
		}
	}
	body(inside, f.Params)
	return f
}

// repeat emits a loop, whose first variable is public and goes on while test holds of it. body gives the next values of
// all variables, and repeat the last ones.
func (e *emitter) repeat(start []*ir.Value, test func(*ir.Value) *ir.Value, body func(now []*ir.Value) []*ir.Value) []*ir.Value {
	before, top, done := e.Block, e.NewBlock(), e.NewBlock()
	e.Branch(test(start[0]), top, done)
	phis := func(b *ir.Block) (all []*ir.Value) {
		e.Block = b
		for _, v := range start {
			all = append(all, e.Phi(v.Type))
			all[len(all)-1].AddIncoming(v, before)
		}
		return all
	}
	now := phis(top)
	next := body(now)
	bottom := e.Branch(test(next[0]), top, done).Block
	last := phis(done)
	for i, v := range next {
		now[i].AddIncoming(v, bottom)
		last[i].AddIncoming(v, bottom)
		if i > 0 {
			e.plan.IsSecret[now[i]], e.plan.IsSecret[last[i]] = e.why, e.why
		}
	}
	return last
}
