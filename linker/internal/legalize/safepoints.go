package legalize

// A signal handler is the program's own code, so only the program can call it. For a signal to interrupt a thread
// that only computes, every endless path must pass a safepoint, which polls libc's count of alerted threads:
//
//	loop:                          loop:
//	  work                           if (__pnacl_alerts) __pnacl_safepoint()
//	  br loop                        work
//	                                 br loop
//
// An endless path goes round a cycle of blocks or of calls. So there is a safepoint at the target of each retreating
// edge, before each call that closes a cycle of direct calls, and before each indirect call. The pass runs after the
// optimizer, so it costs no vectorization, and only in a program that handlers.go finds may have a handler.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// What toolchain/libc/src/interrupt.c defines.
const (
	safepointHelper = "__pnacl_safepoint"
	handlerHelper   = "__pnacl_call_handler"
)

var safepointHelpers = []string{safepointHelper, handlerHelper, abi.AlertsVariable}

func insertSafepoints(p *program) {
	helper, alerts := p.symbols[safepointHelper], p.symbols[abi.AlertsVariable]
	if helper == nil || helper.Linkage.IsLocal() || alerts == nil {
		return
	}
	before := recursiveCalls(p)
	for f := range p.EachFunction() {
		if f == helper { // it would call itself for as long as another thread is alerted
			continue
		}
		for _, header := range endlessLoops(f) {
			before[firstOrdinary(header)] = true
		}
		needsOne := func(v *ir.Value) bool { return before[v] || v.Op.IsCall() && v.Args[0].IsLocal() }
		rewriteFunction(f, needsOne, func(b *ir.Builder, v *ir.Value) *ir.Value {
			count := b.Load(ir.I32, alerts.Ref(), 4)
			count.Flags = ir.Volatile
			slow, next := &ir.Builder{Block: b.NewBlock(), Loc: b.Loc}, b.NewBlock()
			b.BranchRarely(b.Compare(ir.NE, count, ir.Const32(0)), slow.Block, next)
			p.callHelper(slow, safepointHelper, ir.Void)
			slow.Jump(next)
			b.Block = next
			return v
		})
	}
}

// firstOrdinary is the first instruction before which a block may be split.
func firstOrdinary(block *ir.Block) *ir.Value {
	return block.Values[slices.IndexFunc(block.Values, func(v *ir.Value) bool {
		return v.Op != ir.OpPhi && v.Op != ir.OpLandingPad && !v.Op.IsDebug()
	})]
}

// recursiveCalls finds the back edges of a depth-first search of the direct calls.
func recursiveCalls(p *program) map[*ir.Value]bool {
	const active, done = 1, 2
	found, state := map[*ir.Value]bool{}, map[*ir.Global]int{}
	var search func(f *ir.Global)
	search = func(f *ir.Global) {
		state[f] = active
		for v := range f.Instructions() {
			switch callee := v.Callee(); {
			case callee == nil:
			case state[callee] == active:
				found[v] = true
			case state[callee] != done:
				search(callee)
			}
		}
		state[f] = done
	}
	for f := range p.EachFunction() {
		if state[f] != done {
			search(f)
		}
	}
	return found
}

// endlessLoops lists the headers of the loops that may run for long.
func endlessLoops(f *ir.Global) (headers []*ir.Block) {
	f.Prune()
	order := f.BlockOrder()
	for _, latch := range order.Order {
		for _, header := range latch.Succs() {
			if order.IsBackEdge(latch, header) && !walksMemory(order, latch, header) {
				headers = append(headers, header)
			}
		}
	}
	return headers
}

// walksMemory reports whether a small innermost loop, without calls, moves an address by a constant in each
// iteration. Such a loop ends within the machine's 1 GiB, and is the kind in which a safepoint costs most.
func walksMemory(order *ir.BlockOrder, latch, header *ir.Block) bool {
	const mostBlocks = 16
	l := loop{order.SimpleLoop(latch, header, mostBlocks)}
	if l.Loop == nil || slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, callsCode) }) {
		return false
	}
	return slices.ContainsFunc(slices.Concat(header.Values, latch.Values), func(v *ir.Value) bool {
		return v.PointerIndex() >= 0 && l.advances(v.Args[v.PointerIndex()], 0)
	})
}

func callsCode(v *ir.Value) bool {
	callee := v.Callee()
	return v.Op.IsCall() && (callee == nil || !callee.IsIntrinsic() || strings.HasPrefix(callee.Name, "llvm.mem"))
}

type loop struct{ *ir.Loop }

func (l loop) isInvariant(v *ir.Value) bool {
	return !v.IsLocal() || !slices.Contains(l.Blocks, v.Block)
}

// advances reports whether v is an induction variable with a constant step, perhaps scaled and offset.
func (l loop) advances(v *ir.Value, depth int) bool {
	const deepest = 4
	if l.isInvariant(v) || depth > deepest || v.Type.Size() < 4 {
		return false
	}
	switch {
	case v.Op == ir.OpPhi:
		next := v.Incoming(l.Latches[0])
		return v.Block == l.Header && (next.Op == ir.OpAdd || next.Op == ir.OpGEP) && len(next.Args) == 2 &&
			next.Args[0] == v && isSmallStep(next.Args[1])
	case v.Op == ir.OpShl:
		return v.Args[1].Op == ir.OpConst && v.Args[1].Int < 16 && l.advances(v.Args[0], depth+1)
	case v.Op == ir.OpGEP, v.Op == ir.OpAdd, v.Op == ir.OpOr && v.Flags&ir.Disjoint != 0:
		varying := slices.DeleteFunc(slices.Clone(v.Args), l.isInvariant)
		return len(varying) == 1 && l.advances(varying[0], depth+1)
	}
	return false
}

func isSmallStep(v *ir.Value) bool {
	return v.Op == ir.OpConst && v.Int != 0 && int32(v.Int) == int32(int16(v.Int))
}
