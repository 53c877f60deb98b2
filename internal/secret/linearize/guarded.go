package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// plan is what the analysis found in a function, and what linearization has added to that.
type plan struct {
	*taint.Findings
	made     map[*ir.Value]bool        // the new instructions that work on a secret condition
	branches map[*ir.Block]*taint.Step // for messages: the secret that decides whether a block runs
	isMapped map[int32]bool            // by ID: the accesses that need no test of their page

	isRepaired bool // it holds operations that the predicator must replace
	hasLeaks   bool // that stay, so its machine code is not checked
	isHelper   bool
}

func newPlan(found *taint.Findings) *plan {
	return &plan{Findings: found, made: map[*ir.Value]bool{}, branches: map[*ir.Block]*taint.Step{}, isMapped: map[int32]bool{}}
}

func plansOf(a *taint.Analysis) map[*ir.Global]*plan {
	plans := map[*ir.Global]*plan{}
	for f, found := range a.Findings() {
		plans[f] = newPlan(found)
	}
	return plans
}

// hardener linearizes each function that has a secret branch, and makes a guarded version of each that is called under one.
type hardener struct {
	module             *ir.Module
	symbols            *ir.Symbols
	target             *isa.Target
	helpers            map[string]*ir.Global
	records            map[*ir.Value]*record
	plans              map[*ir.Global]*plan
	pristine           map[*ir.Global]*ir.Global // bodies as they were before linearization
	versions           map[*ir.Global]*ir.Global
	copies             map[*ir.Global]*ir.Global // for calls that involve no secret
	mimics             map[*ir.Global]*ir.Global // the versions that go by the processor's mode
	isMimickable       map[*ir.Global]bool
	inProgress         map[*ir.Global]bool
	opaque, pageRights *ir.Global
	errors, costs      []*diag.Error
	touched            map[*ir.Global]bool
	hasAtomics         bool // the target has them, and threads
	sharesMemory       bool // the program does, with other threads or processes
	overruns           bool // a loop may run on past the end of an array
}

// callChain is an instruction, and the calls by which a secret condition reached it.
type callChain struct {
	at     *ir.Value
	plan   *plan
	caller *callChain
}

func newHardener(m *ir.Module, plans map[*ir.Global]*plan, target *isa.Target) *hardener {
	symbols := m.Symbols()
	return &hardener{
		module: m, symbols: symbols, plans: plans, pristine: map[*ir.Global]*ir.Global{}, versions: map[*ir.Global]*ir.Global{},
		target: target, copies: map[*ir.Global]*ir.Global{}, helpers: map[string]*ir.Global{}, records: map[*ir.Value]*record{},
		mimics: map[*ir.Global]*ir.Global{}, isMimickable: map[*ir.Global]bool{},
		inProgress: map[*ir.Global]bool{}, touched: map[*ir.Global]bool{},
		opaque:     symbols.Declare(abi.Opaque, ir.Func(ir.I32, ir.I32)),
		pageRights: symbols.Declare(abi.PageRights, ir.Func(ir.I32, ir.Ptr)),
	}
}

func (h *hardener) linearizeAll() {
	var branching []*ir.Global
	for _, f := range h.module.Functions() {
		if p := h.plans[f]; p != nil && (p.BranchesOnSecrets() || p.isRepaired) {
			branching, h.pristine[f] = append(branching, f), h.clone(f, f.Type)
		}
	}
	for _, f := range branching {
		h.inProgress[f] = true
		h.transform(f, always, nil)
		delete(h.inProgress, f)
	}
}

// clone copies a function and its plan.
func (h *hardener) clone(f *ir.Global, t *ir.Type) *ir.Global {
	made, values := f.Clone(t)
	h.plans[made] = newPlan(taint.NewFindings())
	if original := h.plans[f]; original != nil {
		h.plans[made].Findings, h.plans[made].isMapped, h.plans[made].hasLeaks = original.Clone(values), original.isMapped, original.hasLeaks
	}
	return made
}

// guarded is the version of f that takes, last, whether the call counts.
func (h *hardener) guarded(f *ir.Global, call *callChain) *ir.Global {
	t := ir.Func(f.Type.Elem, append(slices.Clip(f.Type.Fields), ir.I32)...)
	switch {
	case f.Name == abi.IntrinsicSetUnwinding:
		h.refuse(call, "a throw or a longjmp depends on a secret condition", "return a status instead")
	case f.IsDeclaration():
		h.refuse(call, taint.OutputHazard.What, taint.OutputHazard.WayOut)
	case marks.IsAllocator(f.Name):
		h.refuse(call, "an allocation depends on a secret condition", "allocate outside the condition")
	case h.inProgress[f] && call.dependsOnSecretSince(f, h):
		h.refuse(call, "a secret decides how deep this recursion goes", "use a loop with a public bound")
	case h.versions[f] != nil:
		return h.versions[f]
	default:
		source, _ := h.source(f)
		made := h.add(h.clone(source, t), f.Name+".guarded")
		h.versions[f] = made
		counts := &ir.Value{Op: ir.OpICmp, Pred: ir.NE, Type: ir.I1, Args: []*ir.Value{made.Params[len(f.Params)], ir.Const32(0)}}
		made.Blocks[0].Insert(0, counts)
		h.plans[made].made[counts.Args[0]] = true
		wasInProgress := h.inProgress[f]
		h.inProgress[f] = true
		h.transform(made, counts, call)
		h.inProgress[f] = wasInProgress
		return made
	}
	return ir.NewGlobal(ir.Function, f.Name, t) // the program is refused, so this is never called
}

// dependsOnSecretSince reports whether a secret branch lies on the calls that lead from f to this one.
func (c *callChain) dependsOnSecretSince(f *ir.Global, h *hardener) bool {
	for ; c != nil; c = c.caller {
		if c.plan.branches[c.at.Block] != nil {
			return true
		}
		if c.plan == h.plans[h.versions[f]] {
			break
		}
	}
	return false
}

func (h *hardener) transform(f *ir.Global, guard *ir.Value, caller *callChain) {
	defer ir.Blame(f)
	plan := h.plans[f]
	p := &predicator{hardener: h, function: f, guard: guard, plan: plan, caller: caller, combined: map[conjunction]*ir.Value{}}
	if h.touched[f] = true; guard.CalleeName() == abi.IsStandardMode {
		p.mode = always
	}
	if !plan.BranchesOnSecrets() {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			p.Builder = *b
			defer func() { b.Block = p.Block }()
			if v.Op == ir.OpUnreachable {
				p.trapIf(always, nil)
				p.Return(ir.Zero(f.Type.Elem))
			} else if made := p.predicate(v, always); made != v {
				return made
			}
			return nil
		})
		return
	}
	c := taint.ControlOf(f, plan.Findings)
	for _, b := range f.Blocks {
		plan.branches[b] = c.Decides(b)
	}
	if h.canLinearize(c, plan, caller) {
		linearize(p, c, plan.IsSecret)
	}
}

func (h *hardener) canLinearize(c *taint.Control, p *plan, caller *callChain) bool {
	before := len(h.errors)
	refuse := func(why *taint.Step, what, wayOut string) { h.refuse(&callChain{why.At, p, caller}, what, wayOut) }
	for _, b := range c.Order {
		if why := p.IsSecret[b.Terminator()]; c.Irreducible && why != nil {
			refuse(why, "a secret decides this branch, in a function that jumps into the middle of a loop", "enter each loop at its top")
		}
	}
	for _, l := range c.Loops {
		if why := c.Diverges(l); why != nil && !hasPublicEnd(c, p, l) {
			p.branches[why.At.Block] = why
			refuse(why, taint.LoopHazard.What, "the link finds no bound; put pnacl_loop_bound(n) before the loop, or before a call that leads to it"+taint.OrDeclassify)
		}
	}
	return len(h.errors) == before
}

// refuse reports at the innermost place that has a line, and names the branch that made it depend on a secret.
func (h *hardener) refuse(chain *callChain, what, wayOut string) {
	var why *taint.Step
	for c := chain; c != nil && why == nil; c = c.caller {
		why = c.plan.branches[c.at.Block]
	}
	for chain.at.Pos().File == "" && chain.caller != nil {
		chain = chain.caller
	}
	e := chain.plan.Report(chain.at, &taint.Hazard{What: what, WayOut: wayOut}, why)
	if !slices.ContainsFunc(h.errors, func(earlier *diag.Error) bool { return earlier.Pos == e.Pos }) {
		h.errors = append(h.errors, e)
	}
}
