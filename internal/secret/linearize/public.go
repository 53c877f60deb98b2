package linearize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// copyForPublicCalls lets each call that involves no secret go to a copy of its callee that stays as it is. Such a call
// then pays for no repair, and no loop of it is held to a bound that was meant for secrets.
func (h *hardener) copyForPublicCalls(a *taint.Analysis, leaks []taint.Leak) {
	instructions, calls := a.Touching(true)
	functions, callers := h.module.Functions(), map[*ir.Global][]*ir.Global{}
	for _, f := range functions {
		for v := range f.Instructions() {
			if callee := v.Callee(); callee != nil {
				callers[callee] = append(callers[callee], f)
			}
		}
	}
	var work []*ir.Global
	for _, l := range leaks {
		work = append(work, l.Function())
	}
	changes := map[*ir.Global]bool{} // it, or something that it calls
	for i := 0; i < len(work); i++ { // the list grows
		if f := work[i]; !changes[f] {
			changes[f], work = true, append(work, callers[f]...)
		}
	}
	var redirect func(call *ir.Value)
	redirect = func(call *ir.Value) {
		f := call.Callee()
		if !changes[f] || marks.IsModelled(f.Name) && !marks.IsOfCXXLibrary(f.Name) {
			return
		}
		if h.copies[f] == nil {
			made, _ := f.Clone(f.Type)
			h.copies[f] = h.add(made, f.Name+".public")
			for v := range made.Instructions() {
				redirect(v)
			}
		}
		call.Args[0] = h.copies[f].Ref()
	}
	for _, f := range functions {
		for v := range f.Instructions() {
			if h.plans[f] != nil && !instructions[v] && !calls[v] {
				redirect(v)
			}
		}
	}
}

// add puts a version of a function in the module.
func (h *hardener) add(f *ir.Global, name string) *ir.Global {
	for f.Name, f.Linkage = name, ir.Internal; h.symbols.Find(f.Name) != nil; {
		f.Name += "_"
	}
	return h.module.Add(f)
}
