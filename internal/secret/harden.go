package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// plan is what is secret in a function, in any of its contexts.
type plan struct {
	isSecret   map[*ir.Value]*step
	made       map[*ir.Value]bool // what the linearizer added that works on a secret condition
	isPrivate  map[*ir.Value]bool // the stores to memory that nothing but this thread's own code can reach
	callees    map[*ir.Value][]*ir.Global
	branches   map[*ir.Block]*step // for messages: the secret that decides whether a block runs
	branchesIn *instance           // for messages: the first context in which it has a secret branch
}

func newPlan() *plan {
	return &plan{map[*ir.Value]*step{}, map[*ir.Value]bool{}, map[*ir.Value]bool{}, map[*ir.Value][]*ir.Global{}, map[*ir.Block]*step{}, nil}
}

func (a *analysis) plans() map[*ir.Global]*plan {
	plans, escaped := map[*ir.Global]*plan{}, a.escaped()
	for _, in := range a.instances {
		if plans[in.function] == nil {
			plans[in.function] = newPlan()
		}
		p := plans[in.function]
		note := func(v *ir.Value) {
			if f := in.facts[v.ID]; f.taint != 0 && p.isSecret[v] == nil {
				if p.isSecret[v] = f.why; isBranch(v) && p.branchesIn == nil {
					p.branchesIn = in
				}
			}
		}
		for _, v := range in.function.Params {
			note(v)
		}
		for v := range in.function.Instructions() {
			if isPrivate, isKnown := p.isPrivate[v]; v.Op == ir.OpStore && (isPrivate || !isKnown) {
				to := in.operand(v, 1)
				p.isPrivate[v] = len(to.targets) > 0 && !to.anywhere && !slices.ContainsFunc(to.targets, func(t target) bool { return escaped[t.object] })
			}
			if note(v); v.Op == ir.OpCall && v.Callee() == nil {
				for _, callee := range in.targetsOf(v) {
					if !slices.Contains(p.callees[v], callee) {
						p.callees[v] = append(p.callees[v], callee)
					}
				}
			}
		}
	}
	return plans
}

// hardener linearizes each function that has a secret branch, and makes a guarded version of each that is called under one.
type hardener struct {
	module             *ir.Module
	symbols            *ir.Symbols
	plans              map[*ir.Global]*plan
	pristine           map[*ir.Global]*ir.Global // bodies as they were before linearization
	versions           map[*ir.Global]*ir.Global
	inProgress         map[*ir.Global]bool
	opaque, pageRights *ir.Global
	errors             []*diag.Error
	touched            map[*ir.Global]bool
	hasAtomics         bool // the target has them, and threads
	sharesMemory       bool // the program does, with other threads or processes
}

// callChain is an instruction, and the calls by which a secret condition reached it.
type callChain struct {
	at     *ir.Value
	plan   *plan
	caller *callChain
}

func newHardener(m *ir.Module, plans map[*ir.Global]*plan) *hardener {
	symbols := m.Symbols()
	return &hardener{
		module: m, symbols: symbols, plans: plans, pristine: map[*ir.Global]*ir.Global{}, versions: map[*ir.Global]*ir.Global{},
		inProgress: map[*ir.Global]bool{}, touched: map[*ir.Global]bool{},
		opaque:     symbols.Declare(abi.Opaque, ir.Func(ir.I32, ir.I32)),
		pageRights: symbols.Declare(abi.PageRights, ir.Func(ir.I32, ir.Ptr)),
	}
}

func (p *plan) branchesOnSecrets() bool { return p.branchesIn != nil }

func (h *hardener) linearizeAll() {
	var branching []*ir.Global
	for _, f := range h.module.Functions() {
		if p := h.plans[f]; p != nil && p.branchesOnSecrets() {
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
	p := newPlan()
	if original := h.plans[f]; original != nil {
		p.branchesIn = original.branchesIn
		for v, why := range original.isSecret {
			p.isSecret[values[v.ID]] = why
		}
		for v, isPrivate := range original.isPrivate {
			p.isPrivate[values[v.ID]] = isPrivate
		}
		for v, callees := range original.callees {
			p.callees[values[v.ID]] = callees
		}
	}
	h.plans[made] = p
	return made
}

// guarded is the version of f that takes, last, whether the call counts.
func (h *hardener) guarded(f *ir.Global, call *callChain) *ir.Global {
	t := ir.Func(f.Type.Elem, append(slices.Clip(f.Type.Fields), ir.I32)...)
	switch {
	case f.Name == abi.IntrinsicSetUnwinding:
		h.refuse(call, "a throw or a longjmp depends on a secret condition", "return a status instead")
	case f.IsDeclaration():
		h.refuse(call, outputHazard.what, outputHazard.wayOut)
	case slices.Contains(allocators, f.Name):
		h.refuse(call, "an allocation depends on a secret condition", "allocate outside the condition")
	case h.inProgress[f] && call.dependsOnSecretSince(f, h):
		h.refuse(call, "a secret decides how deep this recursion goes", "use a loop with a public bound")
	case h.versions[f] != nil:
		return h.versions[f]
	default:
		source := f
		if h.pristine[f] != nil {
			source = h.pristine[f]
		}
		made := h.module.Add(h.clone(source, t))
		made.Name, made.Linkage, h.versions[f] = f.Name+".guarded", ir.Internal, made
		for h.symbols.Find(made.Name) != nil {
			made.Name += "_"
		}
		counts := &ir.Value{Op: ir.OpICmp, Pred: ir.NE, Type: ir.I1, Args: []*ir.Value{made.Params[len(f.Params)], ir.Const32(0)}}
		made.Blocks[0].Insert(0, counts)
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
	plan := h.plans[f]
	p := &predicator{hardener: h, function: f, guard: guard, plan: plan, caller: caller, combined: map[conjunction]*ir.Value{}}
	h.touched[f] = true
	if !plan.branchesOnSecrets() {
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
	c := newControl(shapeOf(f))
	for _, b := range c.dom.Order {
		if branch := b.Terminator(); plan.isSecret[branch] != nil && isBranch(branch) {
			c.addBranch(b, secrecy{lasting, plan.isSecret[branch]})
		}
	}
	for _, b := range f.Blocks {
		plan.branches[b] = c.blocks[b.ID].why
	}
	if h.canLinearize(c, plan, caller) {
		linearize(p, c, plan.isSecret)
	}
}

func (h *hardener) canLinearize(c *control, p *plan, caller *callChain) bool {
	before := len(h.errors)
	refuse := func(why *step, what, wayOut string) { h.refuse(&callChain{why.at, p, caller}, what, wayOut) }
	for _, b := range c.dom.Order {
		if why := p.isSecret[b.Terminator()]; c.irreducible && why != nil {
			refuse(why, "a secret decides this branch, in a function that jumps into the middle of a loop", "enter each loop at its top")
		}
	}
	for _, l := range c.loops {
		if why := c.divergent[l]; why.taint != 0 && !hasPublicEnd(c, p, l) {
			p.branches[why.why.at.Block] = why.why
			refuse(why.why, loopHazard.what, "give the loop a public bound that every round tests"+orDeclassify)
		}
	}
	return len(h.errors) == before
}

// hasPublicEnd looks for a test that every round makes, and that can end the loop whatever the secrets are.
func hasPublicEnd(c *control, p *plan, l *loop) bool {
	return slices.ContainsFunc(l.blocks, func(b *ir.Block) bool {
		branch := b.Terminator()
		isPublic := func(v *ir.Value) bool { return p.isSecret[v] == nil && c.escapes(v, b).taint == 0 }
		leaves := func(to *ir.Block) bool { return c.ends(l, to) }
		switch {
		case !slices.ContainsFunc(branch.Targets, leaves), slices.ContainsFunc(l.latches, func(latch *ir.Block) bool { return !c.dom.Dominates(b, latch) }):
			return false
		case branch.Op == ir.OpSwitch:
			return isPublic(branch.Args[0])
		}
		return len(impliedParts(branch.Args[0], leaves(branch.Targets[1]), isPublic)) > 0
	})
}

// refuse reports at the innermost place that has a line, and names the branch that made it depend on a secret.
func (h *hardener) refuse(chain *callChain, what, wayOut string) {
	var why *step
	for c := chain; c != nil && why == nil; c = c.caller {
		why = c.plan.branches[c.at.Block]
	}
	for chain.at.Pos().File == "" && chain.caller != nil {
		chain = chain.caller
	}
	at := place{Pos: chain.at.Pos()}
	if chain.plan.branchesIn != nil {
		at = chain.plan.branchesIn.placeOf(chain.at, why)
	}
	e := at.report(&hazard{what, wayOut}, why)
	if !slices.ContainsFunc(h.errors, func(earlier *diag.Error) bool { return earlier.Pos == e.Pos }) {
		h.errors = append(h.errors, e)
	}
}
