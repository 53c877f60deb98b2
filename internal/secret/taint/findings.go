package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Findings is what is secret in a function, in any of its contexts.
type Findings struct {
	IsSecret   map[*ir.Value]*Step        // for a branch, whether its condition is
	IsPrivate  map[*ir.Value]bool         // the stores to memory that nothing but this thread's own code can reach
	Callees    map[*ir.Value][]*ir.Global // of each indirect call
	branchesIn *leak.Call                 // for messages: the first context in which it has a secret branch
}

// NewFindings says that nothing is secret.
func NewFindings() *Findings {
	return &Findings{map[*ir.Value]*Step{}, map[*ir.Value]bool{}, map[*ir.Value][]*ir.Global{}, nil}
}

// BranchesOnSecrets reports whether the function has a secret branch.
func (p *Findings) BranchesOnSecrets() bool { return p.branchesIn != nil }

// Clone gives the findings for a copy of the function. values are the copy's, by the IDs of the original's.
func (p *Findings) Clone(values []*ir.Value) *Findings {
	return &Findings{rekeyed(p.IsSecret, values), rekeyed(p.IsPrivate, values), rekeyed(p.Callees, values), p.branchesIn}
}

func rekeyed[T any](original map[*ir.Value]T, values []*ir.Value) map[*ir.Value]T {
	copied := make(map[*ir.Value]T, len(original))
	for v, found := range original {
		copied[values[v.ID]] = found
	}
	return copied
}

// Report describes a hazard at one of the function's instructions, to which a secret came by the way why.
func (p *Findings) Report(v *ir.Value, h *Hazard, why *Step) *diag.Error {
	return Leak{Hazard: h, At: v, Why: why, In: p.branchesIn}.Report()
}

// SharesMemory reports whether other threads or processes may see the program's memory.
// Every program has the entry point for threads, but few start one.
func (a *Analysis) SharesMemory() bool {
	return a.module.Find("__pnacl_thread_create") != nil || a.mapsShared || a.host != nil
}

// Findings has an entry for each function that can run.
func (a *Analysis) Findings() map[*ir.Global]*Findings {
	a.refine()
	all, escaped := map[*ir.Global]*Findings{}, a.escaped()
	for _, in := range a.instances {
		if all[in.function] == nil {
			all[in.function] = NewFindings()
		}
		p := all[in.function]
		note := func(v *ir.Value) {
			if f := in.values[v.ID]; f.Taint != 0 && p.IsSecret[v] == nil && !in.isExcused() && in.confirms(v) {
				if p.IsSecret[v] = f.Why; cfg.IsBranch(v) && p.branchesIn == nil {
					p.branchesIn = in.chain
				}
			}
		}
		for _, v := range in.function.Params {
			note(v)
		}
		for v := range in.function.Instructions() {
			if isPrivate, isKnown := p.IsPrivate[v]; v.Op == ir.OpStore && (isPrivate || !isKnown) {
				to := in.operand(v, 1)
				p.IsPrivate[v] = len(to.pointees) > 0 && !to.anywhere && !slices.ContainsFunc(to.pointees, func(t pointee) bool { return escaped[t.object] })
			}
			if note(v); v.Op == ir.OpCall && v.Callee() == nil {
				for _, callee := range in.calleesOf(v) {
					if !slices.Contains(p.Callees[v], callee) {
						p.Callees[v] = append(p.Callees[v], callee)
					}
				}
			}
		}
	}
	return all
}

// escaped finds the objects that a thread can reach without having made them.
func (a *Analysis) escaped() map[*object]bool {
	found, work := map[*object]bool{}, []*object{&a.unknown, &a.held, &a.unknownStores}
	for _, o := range a.globals {
		work = append(work, o)
	}
	for _, o := range a.sites {
		if o.isCollapsed {
			work = append(work, o)
		}
	}
	follow := func(f abstractValue) {
		for _, t := range f.pointees {
			work = append(work, t.object)
		}
	}
	if a.host != nil {
		work = slices.Concat(work, a.host.buffers, a.host.given, []*object{a.host.heap})
	}
	if follow(a.threadArguments); a.thread != nil {
		follow(a.thread.values[a.thread.function.Params[0].ID])
	}
	for i := 0; i < len(work); i++ { // the list grows
		if o := work[i]; !found[o] {
			found[o] = true
			for _, c := range o.cells {
				follow(c.abstractValue)
			}
		}
	}
	return found
}

// GuardedBlocks finds the blocks of which a secret may decide whether they run, also in the functions that are modelled.
func (a *Analysis) GuardedBlocks() map[*ir.Block]bool {
	guarded := map[*ir.Block]bool{}
	var addAll func(f *ir.Global)
	addAll = func(f *ir.Global) {
		for _, b := range f.Blocks {
			if guarded[b] {
				continue
			}
			guarded[b] = true
			for _, v := range b.Values {
				if callee := v.Callee(); callee != nil {
					addAll(callee)
				}
			}
		}
	}
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if v.Op == ir.OpCall && in.dependence(v).Taint != 0 {
				for _, callee := range in.calleesOf(v) {
					if marks.IsCopier(callee.Name) {
						addAll(callee)
					}
				}
			}
		}
	}
	for _, in := range a.instances {
		for _, b := range in.function.Blocks {
			guarded[b] = guarded[b] || in.dependence(b.Terminator()).Taint != 0 && !in.isExcused()
		}
	}
	return guarded
}
