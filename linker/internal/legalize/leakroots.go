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
	calls := newCallers(p, func(v *ir.Value) bool { return !isCheckOfSanitizer(v) })
	may, directly := calls.leadingTo(check, true), calls.leadingTo(check, false)
	hasThreads := p.library || p.symbols[createThread] != nil && len(calls.of[p.symbols[createThread]]) > 0
	return scanTimes{
		isForLeaks: true,
		during:     func(v *ir.Value) bool { return mayScan(v) && !isCheckOfSanitizer(v) && (hasThreads || may[v.Callee()]) },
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
		if v.Type != ir.Ptr {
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

// derivedFrom is the one value whose block v points into, if v points into any, or nil. Such a v needs no slot of its
// own: the leak check finds a block by any address in it.
func derivedFrom(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		if v.Args[1].IsLocal() {
			return nil
		}
	case ir.OpGEP, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpZExt, ir.OpSExt, ir.OpTrunc:
	default:
		return nil
	}
	return v.Args[0]
}

// mayLeadToBlock leaves out what is derived, and arithmetic that does not keep an address, such as that of the shadow.
func mayLeadToBlock(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLShr, ir.OpAShr, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return false
	case ir.OpGEP: // an offset from null may be a whole address
		return v.Args[0].IsZero()
	}
	return mayHoldPointer(v) && derivedFrom(v) == nil
}

// withDerived lists v and all that is derived from it.
func withDerived(v *ir.Value, uses [][]*ir.Value) []*ir.Value {
	family := []*ir.Value{v}
	for i := 0; i < len(family); i++ {
		for _, user := range uses[family[i].ID] {
			if derivedFrom(user) == family[i] && user != family[len(family)-1] {
				family = append(family, user)
			}
		}
	}
	return family
}
