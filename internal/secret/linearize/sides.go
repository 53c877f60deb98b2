package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// On a processor with mimicry, a whole side of a secret branch runs behind one activating branch, with its loops and
// calls. The processor's mode then stands for the side's condition: a choice on that needs no test, a choice on a further
// condition tests only that one, and a callee needs no argument that says whether it counts.
//
// The price is that no secret choice takes effect in mimicry mode, even one between data. That matters only where its
// result would go on as a public value. A side in which that can happen keeps to tests at each choice.

// contents is what a side holds.
type contents struct {
	isBarred bool // it cannot run in mimicry mode
	gains    bool // it would test its condition several times, or pass it on
}

func (c contents) with(d contents) contents {
	return contents{c.isBarred || d.isBarred, c.gains || d.gains}
}

func (h *hardener) contentsOf(b *ir.Block, p *plan) (c contents) {
	for _, v := range b.Values {
		kind, isMark := marks.Of(v)
		switch {
		case isMark && kind.Kind() == abi.MarkPublic, v.CalleeName() == abi.PublicBytes:
			c.isBarred = true
		case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp, isCallOnFloats(v):
			c.isBarred = true // they are long routines, with tables of jumps
		case v.Op == ir.OpSwitch && !p.BranchesOnSecrets():
			c.isBarred = true
		case v.Op == ir.OpStore:
			c.gains = true
		case v.Op == ir.OpCall && (v.Callee() == nil || !isHarmless(v.Callee()) && !v.Callee().IsDeclaration()):
			c.gains = true
			for _, callee := range append(slices.Clip(p.Callees[v]), v.Callee()) {
				if callee != nil && (!h.canBeMimicked(callee) || v.Type != ir.Void && p.IsSecret[v] == nil && h.mayChooseResult(callee)) {
					c.isBarred = true
				}
			}
		}
	}
	return c
}

func isCallOnFloats(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Callee() != nil && v.Callee().IsIntrinsic() && v.Type.Scalar().Kind == ir.FloatKind
}

// source is f as it was before linearization, and its plan.
func (h *hardener) source(f *ir.Global) (*ir.Global, *plan) {
	if h.pristine[f] != nil {
		f = h.pristine[f]
	}
	if h.plans[f] == nil {
		return f, newPlan(taint.NewFindings())
	}
	return f, h.plans[f]
}

// canBeMimicked is false for a recursive function, whose sides would be entered again before they have ended.
func (h *hardener) canBeMimicked(f *ir.Global) bool {
	if can, ok := h.isMimickable[f]; ok || f.IsDeclaration() || marks.IsAllocator(f.Name) {
		return can
	}
	h.isMimickable[f] = false
	body, p := h.source(f)
	h.isMimickable[f] = !slices.ContainsFunc(body.Blocks, func(b *ir.Block) bool { return h.contentsOf(b, p).isBarred })
	return h.isMimickable[f]
}

// mayChooseResult reports whether a secret choice leads to f's result in some context.
func (h *hardener) mayChooseResult(f *ir.Global) bool {
	body, p := h.source(f)
	returns := 0
	for _, b := range body.Blocks {
		if end := b.Terminator(); end.Op == ir.OpRet {
			if returns++; p.IsSecret[end.Args[0]] != nil || p.BranchesOnSecrets() && (returns > 1 || end.Args[0].IsLocal()) {
				return true
			}
		}
	}
	return false
}

// surveySides sums up what each block dominates. It must see the function before any of it is emitted.
func (l *linearizer) surveySides() {
	l.within, l.around = make([]contents, len(l.children)), make([]contents, len(l.children))
	for _, b := range slices.Backward(l.control.Order) {
		c := l.hardener.contentsOf(b, l.plan)
		for _, child := range l.children[b.ID] {
			c = c.with(l.around[child.ID]).with(contents{gains: l.control.LoopOf[child.ID] != l.control.LoopOf[b.ID]})
		}
		l.within[b.ID] = c
		for _, child := range l.beyond[b.ID] {
			c = c.with(l.around[child.ID])
		}
		l.around[b.ID] = c
	}
}

// side emits body so that the processor is in standard mode just when isActive holds, if that can be done and is of use.
func (l *linearizer) side(isActive *ir.Value, all []contents, b *ir.Block, body func()) {
	if all == nil || isTrue(isActive) || isActive == l.mode || all[b.ID].isBarred || !all[b.ID].gains {
		body()
		return
	}
	symbols, outer := l.hardener.symbols, l.mode
	l.Loc = b.Values[0].Loc
	l.Call(symbols.Declare(abi.BeginSide, ir.Func(ir.Void, ir.I1)), l.and(isActive, l.guard))
	l.mode = isActive
	body()
	l.mode = outer
	l.Call(symbols.Declare(abi.EndSide, ir.Func(ir.Void)))
}

// byMode says the same as "isActive, in a call that counts". It asks the processor for what its mode tells.
func (p *predicator) byMode(isActive *ir.Value) *ir.Value {
	switch {
	case p.mode == nil:
	case isActive == p.mode:
		return p.isStandardMode()
	case isActive.Op == ir.OpAnd && isActive.Args[0] == p.mode:
		return p.and(p.isStandardMode(), isActive.Args[1])
	case isTrue(p.mode):
		return p.and(p.isStandardMode(), isActive)
	}
	return p.and(isActive, p.guard)
}

func (p *predicator) isStandardMode() *ir.Value { return p.Call(p.hardener.standardMode()) }

func (h *hardener) standardMode() *ir.Global {
	return h.symbols.Declare(abi.IsStandardMode, ir.Func(ir.I1))
}

// mimicked is the version of f that counts if it is called in standard mode.
func (h *hardener) mimicked(f *ir.Global, call *callChain) *ir.Global {
	if h.mimics[f] == nil {
		source, _ := h.source(f)
		made := h.add(h.clone(source, f.Type), f.Name+".mimicked")
		counts := &ir.Value{Op: ir.OpCall, Type: ir.I1, Elem: h.standardMode().Type, Args: []*ir.Value{h.standardMode().Ref()}}
		made.Blocks[0].Insert(0, counts)
		h.mimics[f] = made
		h.transform(made, counts, call)
	}
	return h.mimics[f]
}

// mayDifferByMode reports whether a phi takes a value that only seems the same as another input. Each is computed on its
// own side, and may be wrong if that side is mimicked.
func (l *linearizer) mayDifferByMode(phi, value *ir.Value) bool {
	return l.within != nil && value.IsLocal() && l.isSecret[value] != nil &&
		slices.ContainsFunc(phi.Args, func(other *ir.Value) bool { return other != value && taint.Same(other, value) })
}
