package legalize

// This file lowers C++ exceptions and longjmp to checked returns: the scheme of Swift's errors, and of Emscripten's
// setjmp. Nothing walks a stack, so the translator and the runtime need know nothing of either.
//
// Each thread has an unwinding word, which is 0 while all is well. A throw stores the exception, sets the word to 1
// and returns; a longjmp sets it to 2 and returns. After each call that may have done so, the caller tests the word:
//
//	invoke @g() to %next unwind %pad      call @g()
//	                                      br (unwinding != 0), %pad, %next
//	pad:                                pad:
//	  %e = landingpad catch @T            br (unwinding == 2), %exit, %enter   ; only if g may longjmp
//	  ...                               enter:
//	                                      unwinding = 0
//	                                      %selector = __pnacl_eh_select(exception, [catch @T])
//	                                      br (%selector == 0), %unwanted, %rest
//	                                    unwanted:
//	                                      unwinding = 1
//	                                      br %exit
//	                                    exit:
//	                                      ret 0                                ; the caller tests in its turn
//
// The pass has three steps.
//
//  1. mayunwind.go finds the calls that may unwind, by a search up the call graph. Any other invoke becomes a plain
//     call, and its landing pad goes. A program that never throws or jumps so pays nothing.
//  2. Each remaining call gets its test, unless the function returns straight after it. An invoke goes on to its
//     landing pad. A plain call goes to the function's exit block, which returns a zero that nobody reads. A landing
//     pad asks the C++ runtime which of its clauses matches, and a resume throws again.
//  3. Code that can run after a setjmp goes to a dispatch block in place of the exit. That lands at one of the
//     function's own setjmps if the jump is for it (setjmp.go). These are new edges, so SSA form is then repaired.
//
// An entry point has no caller: there an exception is uncaught, and a longjmp traps, as its jmp_buf was stale.
// docs/unwinding.md says what the scheme asks of the C++ runtime.

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// What the C++ runtime leaves to this package, and what it defines.
const (
	throwPrimitive = "__pnacl_throw"

	selectHelper   = "__pnacl_eh_select"
	uncaughtHelper = "__pnacl_eh_uncaught"
)

// The kinds of entry in a clause table, and the selector of a catch (...).
const (
	clauseEnd = iota
	clauseCatch
	clauseAllow
	clauseFilter

	selectAll = 1
)

// unwinder holds what all functions share.
type unwinder struct {
	*program
	calls     map[*ir.Value]unwinding
	returns   map[*ir.Global]bool // whether a function can return other than by unwinding
	exception *ir.Value           // the address of the exception in flight; nil if the program never throws
	tables    map[string]*ir.Value
}

// lowerUnwinding removes invoke, landingpad and resume, and gives setjmp its second return.
func lowerUnwinding(p *program) {
	u := &unwinder{program: p, calls: mayUnwind(p), returns: map[*ir.Global]bool{}, tables: map[string]*ir.Value{}}
	if p.lacks(throwPrimitive) {
		slot := p.define("pnacl.exception", ir.Zero(ir.Ptr), false)
		slot.ThreadLocal = ir.LocalExec
		u.exception = slot.Ref()
	}
	for f := range p.EachFunction() {
		u.returns[f] = contains(f, is(ir.OpRet))
	}
	for f := range p.EachFunction() {
		if contains(f, func(v *ir.Value) bool { return u.calls[v] != 0 || v.Op == ir.OpInvoke || v.Op == ir.OpResume }) {
			u.lower(f)
		}
	}
	u.fillUnwound()
}

func (p *program) setUnwinding(b *ir.Builder, kind unwinding) {
	p.callBuiltin(b, abi.IntrinsicSetUnwinding, ir.Void, ir.Const32(int64(kind)))
}

func (p *program) compareUnwinding(b *ir.Builder, pred ir.Pred, kind unwinding) *ir.Value {
	return b.Compare(pred, p.callBuiltin(b, abi.IntrinsicUnwinding, ir.I32), ir.Const32(int64(kind)))
}

// frame is the lowering of one function.
type frame struct {
	*unwinder
	exit        *ir.Block // passes unwinding on to the caller
	dispatch    *ir.Block // looks for a setjmp first
	afterSetjmp []bool    // by ID: the blocks that need dispatch
	isRoot      bool
	isLast      bool                    // for an exception: it is a root, or the helper that safepoints call
	pads        map[*ir.Block]unwinding // what arrives at each landing pad
}

func (u *unwinder) lower(f *ir.Global) {
	fr := &frame{unwinder: u, pads: map[*ir.Block]unwinding{}, isRoot: f == u.symbols[abi.EntryStart] || f == u.symbols[abi.EntryThread]}
	fr.isLast = fr.isRoot || f.Name == safepointHelper
	fr.dropIdleInvokes(f)
	marks := u.setjmps[f]
	fr.afterSetjmp = marks.afterSetjmp(f)
	needless := fr.needlessTests(f)

	// Rewrite keeps only blocks that it can reach, so these two join the function after it.
	fr.exit, fr.dispatch = f.NewBlock(), f.NewBlock()
	f.Blocks = f.Blocks[:len(f.Blocks)-2]
	var onward *ir.Block
	oldBlocks := int32(len(fr.afterSetjmp))
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if b.Block.ID < oldBlocks {
			if onward = fr.exit; fr.afterSetjmp[b.Block.ID] {
				onward = fr.dispatch
			}
		}
		switch {
		case v.Op == ir.OpLandingPad:
			return fr.enterPad(b, v, onward)
		case v.Op == ir.OpResume:
			fr.throw(b, b.ExtractValue(v.Args[0], 0))
			b.Jump(fr.exit)
			return nil
		case u.calls[v] != 0 && !needless[v]:
			fr.testCall(b, v, onward)
			return nil
		}
		return v
	})
	f.Blocks = append(f.Blocks, fr.dispatch, fr.exit)
	if marks != nil {
		marks.saveRedefined(f)
	}
	fr.fillDispatch(marks)
	fr.fillExit(f)
	f.Prune()
	if marks != nil {
		f.RepairSSA()
	}
}

// dropIdleInvokes makes a call of each invoke that cannot throw, and so removes the landing pads that none needs.
func (fr *frame) dropIdleInvokes(f *ir.Global) {
	for _, block := range f.Blocks {
		v := block.Terminator()
		if v.Op != ir.OpInvoke {
			continue
		}
		if fr.calls[v]&throwing != 0 {
			fr.pads[v.Targets[1]] |= fr.calls[v]
			continue
		}
		next := v.Targets[0]
		v.Op, v.Targets = ir.OpCall, nil
		(&ir.Builder{Block: block, Loc: v.Loc}).Jump(next)
	}
	f.Prune()
}

// needlessTests finds the calls after which the function returns at once in any case.
func (fr *frame) needlessTests(f *ir.Global) map[*ir.Value]bool {
	needless := map[*ir.Value]bool{}
	for _, block := range f.Blocks {
		for i, v := range block.Values {
			if v.Op == ir.OpCall && fr.calls[v] != 0 && !fr.isLast && !fr.afterSetjmp[block.ID] && !isPrimitive(v) {
				needless[v] = onlyReturns(block.Values[i+1:])
			}
		}
	}
	return needless
}

// onlyReturns reports whether code soon returns, without an effect or a trap on the way.
func onlyReturns(code []*ir.Value) bool {
	const furthest = 8
	for steps := 0; steps < furthest; {
		v := code[0]
		switch {
		case v.Op == ir.OpRet:
			return true
		case v.Op == ir.OpBr && len(v.Targets) == 1:
			code = v.Targets[0].Values
			steps++
		case v.Op.IsDebug():
			code = code[1:]
		case v.Op.IsPure() && !v.Op.IsDivision():
			code = code[1:]
			steps++
		default:
			return false
		}
	}
	return false
}

func isPrimitive(call *ir.Value) bool {
	return call.CalleeName() == jumpPrimitive || call.CalleeName() == throwPrimitive
}

// testCall places a call that may unwind, and the branch after it.
func (fr *frame) testCall(b *ir.Builder, v *ir.Value, onward *ir.Block) {
	targets := v.Targets
	v.Op, v.Targets = ir.OpCall, nil
	callee := v.Callee()
	switch {
	case v.CalleeName() == jumpPrimitive:
		fr.setUnwinding(b, jumping)
	case v.CalleeName() == throwPrimitive && v.Elem == ir.Func(ir.Void, ir.Ptr):
		fr.throw(b, v.Args[1])
	default:
		b.Keep(v)
	}
	if fr.calls[v] == throwing {
		onward = fr.exit
	}
	var next *ir.Block
	if targets != nil {
		next, onward = targets[0], targets[1]
	} else {
		next = b.NewBlock()
	}
	if callee != nil && !fr.returns[callee] {
		b.Jump(onward)
	} else {
		b.BranchRarely(fr.compareUnwinding(b, ir.NE, 0), onward, next)
	}
	if targets == nil {
		b.Block = next
	}
}

func (fr *frame) throw(b *ir.Builder, exception *ir.Value) {
	if fr.exception == nil { // a resume that no landing pad leads to
		fr.trap(b, abi.TrapUnreachable)
		return
	}
	b.Store(exception, fr.exception, 4)
	fr.setUnwinding(b, throwing)
}

// catch stops the unwinding of an exception, and returns the exception.
func (fr *frame) catch(b *ir.Builder) *ir.Value {
	fr.setUnwinding(b, 0)
	return b.Load(ir.Ptr, fr.exception, 4)
}

// enterPad computes what a landingpad yields. A longjmp passes it by, and so does an exception that it does not want.
func (fr *frame) enterPad(b *ir.Builder, pad *ir.Value, onward *ir.Block) *ir.Value {
	if pad.Type.Count() != 2 || pad.Type.Member(0) != ir.Ptr || pad.Type.Member(1) != ir.I32 {
		return fr.refuseHere(b, pad, fmt.Sprintf("a landingpad has type %s", pad.Type), "give it the type { ptr, i32 }, as C++ does")
	}
	if fr.pads[b.Block]&jumping != 0 {
		next := b.NewBlock()
		b.Branch(fr.compareUnwinding(b, ir.EQ, jumping), onward, next)
		b.Block = next
	}
	exception, selector := fr.catch(b), ir.Const32(0)
	if len(pad.Args) > 0 {
		selector = fr.callHelper(b, selectHelper, ir.I32, exception, fr.clauseTable(pad.Args))
	}
	if !stopsAll(pad) {
		unwanted, next := &ir.Builder{Block: b.NewBlock(), Loc: b.Loc}, b.NewBlock()
		b.Branch(b.Compare(ir.EQ, selector, ir.Const32(0)), unwanted.Block, next)
		fr.throw(unwanted, exception)
		unwanted.Jump(fr.exit)
		b.Block = next
	}
	return b.InsertValue(b.InsertValue(ir.Zero(pad.Type), exception, 0), selector, 1)
}

// clauseTable returns the address of a constant array of { i32 kind, ptr type }. Equal tables are one.
func (u *unwinder) clauseTable(clauses []*ir.Value) *ir.Value {
	entry := ir.Struct(ir.I32, ir.Ptr)
	var entries []*ir.Value
	var key []byte
	add := func(kind int64, typeInfo *ir.Value) {
		entries = append(entries, ir.Aggregate(entry, ir.Const32(kind), typeInfo))
		a, _ := evaluate(typeInfo)
		key = fmt.Appendf(key, "%d %p %d,", kind, a.base, a.offset)
	}
	for _, clause := range clauses {
		if clause.Type == ir.Ptr {
			add(clauseCatch, clause)
			continue
		}
		for i := range clause.Type.Len {
			add(clauseAllow, clause.Member(i))
		}
		add(clauseFilter, ir.Zero(ir.Ptr))
	}
	add(clauseEnd, ir.Zero(ir.Ptr))
	if u.tables[string(key)] == nil {
		u.tables[string(key)] = u.define("pnacl.clauses", ir.Aggregate(ir.Array(uint64(len(entries)), entry), entries...), true).Ref()
	}
	return u.tables[string(key)]
}

// typeSelector is what llvm.eh.typeid.for yields: the address of the type, as __pnacl_eh_select does on a match.
func typeSelector(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Args[1].IsZero() {
		return ir.Const32(selectAll)
	}
	return b.Cast(ir.OpPtrToInt, v.Args[1], ir.I32)
}

func (fr *frame) fillDispatch(marks *setjmps) {
	b := &ir.Builder{Block: fr.dispatch}
	if marks == nil {
		b.Unreachable()
		return
	}
	if fr.exception != nil {
		next := b.NewBlock()
		b.Branch(fr.compareUnwinding(b, ir.EQ, jumping), next, fr.exit)
		b.Block = next
	}
	marks.dispatch(fr.program, b, fr.exit)
}

// fillExit returns to the caller. An entry point has none: there nothing caught the exception, or the jmp_buf was stale.
func (fr *frame) fillExit(f *ir.Global) {
	b := &ir.Builder{Block: fr.exit}
	if fr.isLast && fr.exception != nil {
		uncaught, stale := &ir.Builder{Block: b.NewBlock()}, b.NewBlock()
		b.Branch(fr.compareUnwinding(b, ir.EQ, throwing), uncaught.Block, stale)
		fr.callHelper(uncaught, uncaughtHelper, ir.Void, fr.catch(uncaught))
		uncaught.Unreachable()
		b.Block = stale
	}
	if !fr.isRoot {
		b.Return(zeroOrNothing(f.Type.Elem))
		return
	}
	fr.trap(b, abi.TrapLongjmp)
	b.Unreachable()
}
