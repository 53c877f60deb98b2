package legalize

// The address sanitizer wants a backtrace at each malloc and free, and walking the stack would take most of their time.
// So the program keeps a 64-bit hash of the calls in progress, and the runtime walks only for a hash that it has not seen.
//
//	                               %mine = mul (load @path), FACTOR
//	call @may_allocate()    =>     store (add %mine, the call's number), @path
//	                               call @may_allocate()
//
// Nothing is undone on return, so unwinding needs no care.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// What toolchain/sanitizer/memory/traces.c defines.
const (
	callPath       = "__sanitizer_call_path"
	callPathReader = "__sanitizer_trace_of_path"
)

func hashCallPaths(p *program) {
	const factor = 0x5851f42d4c957f2d
	path, reader := p.symbols[callPath], p.symbols[callPathReader]
	if path == nil || reader == nil {
		return
	}
	leads := newCallers(p, func(v *ir.Value) bool { return !isSafepoint(v) }).leadingTo(reader, true)
	var number int64
	for f := range p.EachFunction() {
		if !leads[f] || f == reader || p.mayLackThreadPointer(f) {
			continue
		}
		var mine *ir.Value
		atEntry(f, func(b *ir.Builder) {
			if f.Name == safepointHelper {
				mine = freshPath(p, b)
			} else {
				mine = b.Load(ir.I64, path.Ref(), 8)
			}
			mine = b.BinaryConst(ir.OpMul, mine, factor)
		})
		rewriteFunction(f, func(v *ir.Value) bool { return v.Op == ir.OpCall && leads[v.Callee()] && !isSafepoint(v) },
			func(b *ir.Builder, v *ir.Value) *ir.Value {
				number++
				b.Store(b.BinaryConst(ir.OpAdd, mine, number), path.Ref(), 8)
				return v
			})
	}
}

// mayLackThreadPointer is true of the few functions that run before a thread has its variables. Their callees start from
// whatever hash is left, which only makes the runtime walk once more.
func (p *program) mayLackThreadPointer(f *ir.Global) bool {
	return slices.Contains(abi.Entries(p.library), f.Name) ||
		contains(f, func(v *ir.Value) bool { return v.CalleeName() == abi.IntrinsicSetThreadPointer })
}

func isSafepoint(v *ir.Value) bool { return v.CalleeName() == safepointHelper }

// freshPath gives each run of a signal handler a hash of its own, so that the loops that it interrupts need keep none.
func freshPath(p *program, b *ir.Builder) *ir.Value {
	counter := p.define("pnacl.sanitizer.interrupts", ir.Const32(0), false)
	counter.Align = 4
	count := b.BinaryConst(ir.OpAdd, b.Load(ir.I32, counter.Ref(), 4), 1)
	b.Store(count, counter.Ref(), 4)
	return b.BinaryConst(ir.OpXor, b.Cast(ir.OpZExt, count, ir.I64), -1)
}

// callers is the call graph, backwards. Under nil it lists the functions that call through a pointer.
type callers struct {
	of    map[*ir.Global][]*ir.Global
	taken map[*ir.Global]bool
}

func newCallers(p *program, counts func(call *ir.Value) bool) callers {
	c := callers{map[*ir.Global][]*ir.Global{}, p.AddressTaken()}
	for f := range p.EachFunction() {
		for v := range f.Instructions() {
			if v.Op == ir.OpCall && counts(v) {
				c.of[v.Callee()] = append(c.of[v.Callee()], f)
			}
		}
	}
	return c
}

// leadingTo finds the functions from which a chain of calls leads to target. It includes nil if a pointer may.
func (c callers) leadingTo(target *ir.Global, throughPointers bool) map[*ir.Global]bool {
	found := map[*ir.Global]bool{}
	for work := []*ir.Global{target}; len(work) > 0; work = work[1:] {
		if f := work[0]; !found[f] {
			found[f], work = true, append(work, c.of[f]...)
			if throughPointers && c.taken[f] {
				work = append(work, nil)
			}
		}
	}
	return found
}
