package linearize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

var always, never = ir.Bool(true), ir.Bool(false)

func isTrue(v *ir.Value) bool { return cfg.IsTrue(v) }

// predicator emits instructions so that, when they are not active, they touch the same addresses and have no effect.
type predicator struct {
	ir.Builder
	hardener *hardener
	function *ir.Global
	guard    *ir.Value // whether the call of this function counts
	mode     *ir.Value // if not nil, the processor is in standard mode just when this and guard hold
	plan     *plan
	caller   *callChain
	combined map[conjunction]*ir.Value
}

type conjunction struct {
	x, y *ir.Value
	at   *ir.Block
}

func (p *predicator) and(x, y *ir.Value) *ir.Value {
	switch {
	case isTrue(x):
		return y
	case isTrue(y):
		return x
	}
	key := conjunction{x, y, p.Block}
	if p.combined[key] == nil {
		p.combined[key] = p.Binary(ir.OpAnd, x, y)
	}
	return p.combined[key]
}

// or takes nil as false.
func (p *predicator) or(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil || x.IsZero() || isTrue(y):
		return y
	case isTrue(x):
		return x
	}
	return p.Binary(ir.OpOr, x, y)
}

func (p *predicator) not(x *ir.Value) *ir.Value { return p.Binary(ir.OpXor, x, always) }

func (p *predicator) choose(condition, yes, no *ir.Value) *ir.Value {
	v := p.Select(condition, yes, no)
	p.plan.made[v] = true
	return v
}

// predicate emits v for a block that may not be active, and returns what stands for it.
func (p *predicator) predicate(v, isActive *ir.Value) *ir.Value {
	if v.CalleeName() == abi.IntrinsicPoint && !abi.Point(v.Args[2].Int).IsQuiet() { // a decoy's point does not count
		v.Args[3] = p.Cast(ir.OpZExt, p.and(isActive, p.guard), ir.I32)
	}
	switch v.CalleeName() {
	case countsOp:
		return p.and(isActive, p.guard)
	case trapOp:
		p.trapIf(p.and(isActive, v.Args[1]), p.trap(abi.Trap(v.Args[2].Int)))
		return nil
	case limitOp:
		return nil
	}
	if v.Op == ir.OpCall && v.Callee() != nil && isHarmless(v.Callee()) {
		return p.Keep(v)
	}
	switch {
	case isTrue(isActive) && isTrue(p.guard):
	case v.Op == ir.OpFence && v.Flags&ir.SingleThread != 0: // only the compiler sees it
	case v.Order != ir.NotAtomic:
		p.refuse(v, "an atomic operation or a lock depends on a secret condition", "other threads could see it; move it out of the condition")
	case v.Op == ir.OpLoad, v.Op == ir.OpStore:
		return p.access(v, isActive)
	case v.Op.IsDivision() && v.Args[1].IsLocal() || v.Op.IsDivision() && v.Args[1].IsZero():
		return p.divide(v, isActive)
	case v.Op == ir.OpAlloca && v.Args[0].IsLocal():
		p.refuse(v, "an array of variable length depends on a secret condition", "give it a constant length, or move it out of the condition")
	case cfg.IsTrapCall(v):
		p.trapIf(isActive, v)
		return nil
	case v.Op == ir.OpCall:
		return p.call(v, isActive)
	}
	return p.Keep(v)
}

// standsFor notes that made is as secret as v, and returns it.
func (p *predicator) standsFor(v, made *ir.Value) *ir.Value {
	if p.plan.IsSecret[v] != nil {
		p.plan.made[made] = true
	}
	return made
}

func isHarmless(f *ir.Global) bool {
	return strings.HasPrefix(f.Name, abi.HardeningPrefix) || f.IsDeclaration() && f.Name != "llvm.trap" &&
		(!strings.HasPrefix(f.Name, "__pnacl_") || f.Name == abi.IntrinsicThreadPointer || f.Name == abi.IntrinsicUnwinding)
}

// trapIf branches on a secret, but only ever one way in a run that goes on. call says how to trap; nil is unreachable.
func (p *predicator) trapIf(isActive, call *ir.Value) {
	stop, next := &ir.Builder{Block: p.NewBlock(), Loc: p.Loc}, p.NewBlock()
	p.BranchRarely(p.opaque(p.byMode(isActive)), stop.Block, next)
	if call != nil {
		stop.Call(call.Callee(), call.CallArgs()...)
	}
	stop.Unreachable()
	p.Block = next
}

// opaque keeps the code generator from taking a condition apart into several branches.
func (p *predicator) opaque(condition *ir.Value) *ir.Value {
	if !condition.IsLocal() {
		return condition
	}
	return p.Compare(ir.NE, p.Call(p.hardener.opaque, p.Cast(ir.OpZExt, condition, ir.I32)), ir.Const32(0))
}

func (p *predicator) trap(reason abi.Trap) *ir.Value {
	f := trapFunction(p.hardener.symbols)
	return &ir.Value{Op: ir.OpCall, Args: []*ir.Value{f.Ref(), ir.Const32(int64(reason))}}
}

// unless emits body on the usual side of a public test. The other side traps if it is active, and else gives zero.
func (p *predicator) unless(fails, isActive *ir.Value, reason abi.Trap, body func() *ir.Value) *ir.Value {
	usual, rare := p.NewBlock(), p.NewBlock()
	p.BranchRarely(fails, rare, usual)
	p.Block = rare
	p.trapIf(isActive, p.trap(reason))
	skipped, join := p.Block, p.NewBlock()
	p.Jump(join)
	p.Block = usual
	value := body()
	finished := p.Jump(join).Block
	if p.Block = join; value.Type == ir.Void {
		return nil
	}
	phi := p.Phi(value.Type)
	phi.AddIncoming(value, finished)
	phi.AddIncoming(ir.Zero(value.Type), skipped)
	return phi
}

func (p *predicator) divide(v, isActive *ir.Value) *ir.Value {
	isZero := p.Compare(ir.EQ, v.Args[1], ir.Zero(v.Type))
	if v.Type.Kind == ir.VectorKind {
		lanes := ir.Int(int(v.Type.Len))
		isZero = p.Compare(ir.NE, p.Cast(ir.OpBitcast, isZero, lanes), ir.Zero(lanes))
	}
	return p.unless(isZero, isActive, abi.TrapDivideByZero, func() *ir.Value { return p.Binary(v.Op, v.Args[0], v.Args[1]) })
}

// access loads whether active or not, and stores back what was there if not. The address is public,
// so it may decide by a real branch that the page is not there.
func (p *predicator) access(v, isActive *ir.Value) *ir.Value {
	pointer, t := v.Args[v.PointerIndex()], v.AccessType()
	emit := func() *ir.Value {
		copied := *v
		copied.Args = slices.Clone(v.Args)
		counts := isActive
		if !taint.InOwnFrame(pointer) {
			counts = p.and(isActive, p.guard)
		}
		if v.Op == ir.OpStore && !isTrue(counts) {
			if p.mayRace(v) {
				p.storeAtomically(v, counts)
				return &ir.Value{Op: ir.OpStore, Type: ir.Void} // it has no uses
			}
			old := p.Load(t, pointer, v.Align())
			copied.Args[0] = p.choose(counts, v.Args[0], old)
		}
		return p.standsFor(v, p.Emit(&copied))
	}
	if p.plan.isMapped[v.ID] || isInside(pointer, t.StoreSize(), v.Op == ir.OpStore) {
		return emit()
	}
	need := int64(nexe.PageRead)
	if v.Op == ir.OpStore {
		need = nexe.PageWrite
	}
	rights := p.Call(p.hardener.pageRights, pointer)
	if v.Align() < t.StoreSize() { // it may lie on two pages
		rights = p.Binary(ir.OpAnd, rights, p.Call(p.hardener.pageRights, p.GEP(ir.I8, pointer, ir.Const32(int64(t.StoreSize()-1)))))
	}
	return p.unless(p.Compare(ir.EQ, p.BinaryConst(ir.OpAnd, rights, need), ir.Const32(0)), isActive, abi.TrapMemory, emit)
}

// isInside shows that an access stays in one variable that allows it.
func isInside(pointer *ir.Value, size uint64, writes bool) bool {
	var low, high int64
	for ; pointer.Op == ir.OpGEP; pointer = pointer.Args[0] {
		from, to := taint.IndexRange(pointer.Args[1], false)
		if scale := int64(pointer.Elem.Size()); max(-from, to, scale) < 1<<24 {
			low, high = low+from*scale, high+to*scale
		} else {
			return false
		}
	}
	switch end := uint64(high) + size; {
	case low < 0:
		return false
	case pointer.Op == ir.OpAlloca:
		return pointer.Args[0].Op == ir.OpConst && end <= pointer.Args[0].Int
	case pointer.Op == ir.OpGlobal:
		g := pointer.Global
		return g.Kind == ir.Variable && (!writes || !g.Constant) && end <= g.Type.Size()
	}
	return false
}

// call calls the version of the callee that takes, last, whether the call counts, or that tells by the mode.
func (p *predicator) call(v, isActive *ir.Value) *ir.Value {
	flag := p.Cast(ir.OpZExt, p.and(isActive, p.guard), ir.I32)
	direct := func(callee *ir.Global) *ir.Value {
		chain := &callChain{v, p.plan, p.caller}
		if p.mode != nil && !callee.IsDeclaration() {
			return p.standsFor(v, callAs(&p.Builder, v, callee, p.hardener.mimicked(callee, chain)))
		}
		return p.standsFor(v, callAs(&p.Builder, v, callee, p.hardener.guarded(callee, chain), flag))
	}
	if callee := v.Callee(); callee != nil {
		return direct(callee)
	}
	// The pointer is public, and the analysis knows where it may lead.
	return dispatch(&p.Builder, v, p.plan.Callees[v], direct, func() bool {
		p.trapIf(isActive, p.trap(abi.TrapNotAFunction))
		return true
	})
}

func (p *predicator) refuse(v *ir.Value, what, wayOut string) {
	p.hardener.refuse(&callChain{v, p.plan, p.caller}, what, wayOut)
}
