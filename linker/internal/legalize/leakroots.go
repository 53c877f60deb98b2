package legalize

// The leak check scans the stack as a collector does, so it needs roots too. But it runs only from a few functions,
// such as exit, and a call that cannot lead to those needs none, unless another thread may run the check meanwhile.

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// What toolchain/sanitizer/memory/leaks.c defines, and what libc starts a thread with.
const (
	leakCheck       = "__lsan_check"
	leakCheckAtExit = "__sanitizer_exit"
	createThread    = "__pnacl_thread_create"
)

// leakScans is when the leak check may run.
func leakScans(p *program) scanTimes {
	check := p.symbols[leakCheck]
	if check == nil {
		return scanTimes{}
	}
	callers, taken := map[*ir.Global][]*ir.Global{}, p.AddressTaken() // under nil, those that call through a pointer
	for f := range p.EachFunction() {
		for v := range f.Instructions() {
			if v.Op == ir.OpCall && !isCheckOfSanitizer(v) {
				callers[v.Callee()] = append(callers[v.Callee()], f)
			}
		}
	}
	leadsToCheck := func(throughPointers bool) map[*ir.Global]bool {
		found := map[*ir.Global]bool{}
		for work := []*ir.Global{check}; len(work) > 0; work = work[1:] {
			if f := work[0]; !found[f] {
				found[f], work = true, append(work, callers[f]...)
				if throughPointers && taken[f] {
					work = append(work, nil)
				}
			}
		}
		return found
	}
	may, directly := leadsToCheck(true), leadsToCheck(false)
	hasThreads := p.library || p.symbols[createThread] != nil && len(callers[p.symbols[createThread]]) > 0
	return scanTimes{
		during: func(v *ir.Value) bool { return mayScan(v) && !isCheckOfSanitizer(v) && (hasThreads || may[v.Callee()]) },
		endsProgram: func(v *ir.Value) bool {
			callee := v.Callee()
			return callee != nil && directly[callee] && (callee.Name == leakCheckAtExit || callee.Attrs.OfFunc().Has(ir.AttrNoReturn))
		},
	}
}

// isCheckOfSanitizer reports whether instrumentation has added the call. Those are many, and none waits or calls exit.
func isCheckOfSanitizer(v *ir.Value) bool {
	return strings.HasPrefix(v.CalleeName(), "__asan_") || strings.HasPrefix(v.CalleeName(), "__ubsan_")
}

// heldAtExit returns a function that lists the calls that end the program while a value is in scope. The value is
// dead there, but the variable that it stands for still holds its block. Without optimization, that is in memory anyway.
func heldAtExit(f *ir.Global, endsProgram func(*ir.Value) bool, position []int) func(*ir.Value) []*ir.Value {
	var exits []*ir.Value
	for v := range f.Instructions() {
		if endsProgram != nil && endsProgram(v) && !f.Attrs.OfFunc().Has(ir.AttrOptNone) {
			exits = append(exits, v)
		}
	}
	if exits == nil {
		return func(*ir.Value) []*ir.Value { return nil }
	}
	dominators := f.Dominators()
	return func(v *ir.Value) (found []*ir.Value) {
		if v.Type != ir.Ptr || v.Op == ir.OpGEP || v.Op == ir.OpIntToPtr {
			return nil
		}
		for _, exit := range exits {
			if v.Op == ir.OpParam || v.Block == exit.Block && position[v.ID] < position[exit.ID] ||
				v.Block != exit.Block && dominators.Dominates(v.Block, exit.Block) {
				found = append(found, exit)
			}
		}
		return found
	}
}
