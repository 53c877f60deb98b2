package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// planRegions plans the points of the annotated statements in a function, and of the function itself.
func (b *body) planRegions() error {
	var leaves []func() error
	for _, h := range b.hooks {
		if h.point != abi.PointEnter || h.site.kind == annotation.Variable {
			continue
		}
		in := b.newInstance(h.site, h.site.label, b.name())
		if in.kind == annotation.Function {
			in.Name, in.Function = in.Function, ""
		}
		result := b.bindResult(in)
		for _, other := range b.hooks {
			if other.site == h.site {
				b.bind(in, other)
				b.before[other.call] = append(b.before[other.call], func(to *ir.Builder) { b.reach(to, in, other.point) })
			}
		}
		if err := b.finish(in); err != nil {
			return err
		}
		leaves = append(leaves, func() error { return b.planLeaving(in, h, result) })
	}
	for _, plan := range slices.Backward(leaves) { // what was entered last is left first
		if err := plan(); err != nil {
			return err
		}
	}
	for _, h := range b.hooks {
		if end := h.call.Block.Terminator(); b.guardsStatement(h) {
			end.Args, end.Targets = nil, end.Targets[1:]
		}
	}
	return nil
}

func (f *File) jumpInto(s *site) error {
	return f.fault(s, -1, "a goto or a case leads into the annotated statement", "annotate a statement that holds both the jump and its label")
}

// prune drops the blocks that cannot run. It refuses a statement that is only ever entered by a jump past its hook,
// which would lose the annotation and keep the code.
func (u *unit) prune(function *ir.Global) error {
	var hooks []*ir.Value
	for v := range function.Instructions() {
		if v.CalleeName() == hookFunction && abi.Point(v.Args[2].Int) == abi.PointEnter && v.Loc != nil {
			hooks = append(hooks, v)
		}
	}
	function.Prune()
	runs := map[*ir.Block]bool{}
	for _, block := range function.Blocks {
		runs[block] = true
	}
	for _, hook := range hooks {
		isInside := func(block *ir.Block) bool {
			inScope, _ := liesIn(block, withoutFile(hook.Loc.Scope))
			return inScope && !isLandingPad(block)
		}
		if s := u.sites[hook.Args[1].Int]; s.kind == annotation.Statement && !runs[hook.Block] && slices.ContainsFunc(function.Blocks, isInside) {
			return u.jumpInto(s)
		}
	}
	return nil
}

// guardsStatement reports whether a hook is the condition of "if (hook) {} else STATEMENT".
func (b *body) guardsStatement(h *hook) bool {
	end := h.call.Block.Terminator()
	return end.Op == ir.OpBr && len(end.Args) == 1 && end.Args[0].Op == ir.OpICmp && end.Args[0].Args[0] == h.call
}

func (b *body) reach(to *ir.Builder, in *instance, p abi.Point) {
	if p == abi.PointEnter && !in.contract.LooksBack() && len(in.contract.Tests(acsl.Requires, acsl.Assert)) == 0 {
		b.point(to, in, p|abi.PointQuiet)
	} else {
		b.captureAll(to, in, in.names[p])
		b.point(to, in, p)
	}
	if p == abi.PointEnter {
		b.testInvariants(to, in)
	}
}

// testInvariants serves all but loops, whose invariants have a hook.
func (u *unit) testInvariants(to *ir.Builder, in *instance) {
	if !u.isLoop(in.site) && len(in.contract.Tests(acsl.Invariant)) > 0 {
		u.captureAll(to, in, in.names[abi.PointEnter])
		u.point(to, in, abi.PointTest)
	}
}

// leave ends a region. What cannot have changed, the run remembers from the entry.
func (b *body) leave(to *ir.Builder, in *instance, captureResult func()) {
	if b.testInvariants(to, in); !in.contract.LooksBack() {
		b.point(to, in, abi.PointLeave|abi.PointQuiet)
		return
	}
	b.captureAll(to, in, slices.DeleteFunc(slices.Clone(in.names[abi.PointEnter]), func(name *binding) bool { return !name.byValue || name.atEntry }))
	captureResult()
	b.point(to, in, abi.PointLeave)
}

// bindResult returns what captures \result at a return.
func (b *body) bindResult(in *instance) func(*ir.Builder, *ir.Value) {
	written := b.function.DebugNode().Get(ir.FieldType).Get(ir.FieldTypes).Ref(0)
	if !in.contract.Has(acsl.OpResult) || bare(written) == nil {
		return func(*ir.Builder, *ir.Value) {}
	}
	t, slot := typeOf(written), len(in.Variables)
	if isReference(written) {
		t = t.Elem
	}
	in.Variables = append(in.Variables, &annotation.Name{Name: acsl.OpResult, Type: t})
	return func(to *ir.Builder, ret *ir.Value) {
		switch {
		case len(ret.Args) == 0: // the caller has passed the place
			b.capture(to, in, slot, b.function.Params[0], false)
		case isReference(written) || t.IsScalar():
			b.capture(to, in, slot, ret.Args[0], !isReference(written))
		default: // a record of one member travels as that member
			place := to.Alloca(ret.Args[0].Type, ir.Const32(1), ret.Args[0].Type.Align())
			to.Store(ret.Args[0], place, place.Align())
			b.capture(to, in, slot, place, false)
		}
	}
}

func (b *body) planLeaving(in *instance, entry *hook, result func(*ir.Builder, *ir.Value)) error {
	blocks := b.function.Blocks
	if in.contract.Has(acsl.OpExempt) {
		b.exempt = append(b.exempt, b.function)
	}
	if in.kind == annotation.Statement {
		var err error
		if blocks, err = b.planExits(in, entry); err != nil {
			return err
		}
	}
	for _, block := range blocks {
		if in.kind == annotation.Statement || in.contract.Has(acsl.OpSensitive) {
			b.isolated[block] = true
		}
		if slices.ContainsFunc(block.Values, func(v *ir.Value) bool {
			return v.Op == ir.OpCall && v.Flags&ir.MustTail != 0 || strings.HasPrefix(v.CalleeName(), "llvm.coro.suspend")
		}) {
			return b.fault(in.site, -1, "annotated code cannot suspend a coroutine, or end in a musttail call", "annotate the statements before and after that")
		}
		if end := block.Terminator(); end.Op == ir.OpRet {
			b.before[end] = append(b.before[end], func(to *ir.Builder) { b.leave(to, in, func() { result(to, end) }) })
		}
	}
	return nil
}

// planExits gives each edge out of a statement a block that leaves it, and returns the statement's blocks.
// Those are the ones in the scope of the hook's "if".
func (b *body) planExits(in *instance, entry *hook) ([]*ir.Block, error) {
	if !b.guardsStatement(entry) || entry.call.Loc == nil {
		return nil, b.fault(in.site, -1, "the statement has no debug information, by which its end is found", "take the function's nodebug attribute away")
	}
	targets, dominators := entry.call.Block.Terminator().Targets, b.function.Dominators()
	join, head, scope := targets[0].Succs()[0], targets[1], withoutFile(entry.call.Loc.Scope)
	blocks, inside := []*ir.Block{head}, map[*ir.Block]bool{head: true}
	for i := 0; i < len(blocks); i++ { // the list grows
		for _, next := range blocks[i].Succs() {
			switch inScope, isKnown := liesIn(next, scope); {
			case inside[next] || next == join || isKnown && !inScope:
			case dominators.Dominates(head, next):
				blocks, inside[next] = append(blocks, next), true
			case inScope && !isLandingPad(next):
				return nil, b.jumpInto(in.site)
			}
		}
	}
	for _, variable := range b.variables {
		if withoutFile(variable.Get(ir.FieldScope)) == scope && !b.isAny(in.statement, "while do switch") { // clang gives these no scope
			return nil, b.labelledDeclaration(in.site)
		}
	}
	withoutThrow := reachedWithoutThrow(entry.call.Block)
	for _, from := range blocks {
		end, exits := from.Terminator(), map[*ir.Block]*ir.Block{}
		for i, next := range end.Targets {
			if inside[next] || !withoutThrow[next] || next.Values[0].Op == ir.OpUnreachable {
				continue
			} else if end.Op == ir.OpIndirectBr {
				return nil, b.fault(in.site, -1, "a computed goto may leave the annotated statement", "annotate the function, or a statement without one")
			}
			if exits[next] == nil {
				exits[next] = b.function.NewBlock()
				jump := (&ir.Builder{Block: exits[next], Loc: entry.call.Loc}).Jump(next)
				b.before[jump] = append(b.before[jump], func(to *ir.Builder) { b.leave(to, in, func() {}) })
				next.RenamePred(from, exits[next])
			}
			end.Targets[i] = exits[next]
		}
	}
	return blocks, nil
}

// withoutFile is the scope in the source, of which a line marker may have made a part.
func withoutFile(scope *ir.MD) *ir.MD {
	for scope.Is(ir.DILexicalBlockFile) {
		scope = scope.Get(ir.FieldScope)
	}
	return scope
}

// liesIn goes by the first instruction that has a place in the source.
func liesIn(block *ir.Block, scope *ir.MD) (inScope, isKnown bool) {
	for _, v := range block.Values {
		if v.Loc == nil {
			continue
		}
		for s := v.Loc.Scope; s != nil; s = s.Get(ir.FieldScope) {
			if s == scope {
				return true, true
			}
		}
		return false, true
	}
	return false, false
}

func isLandingPad(block *ir.Block) bool { return block.Values[len(block.Phis())].Op == ir.OpLandingPad }

func reachedWithoutThrow(from *ir.Block) map[*ir.Block]bool {
	reached := map[*ir.Block]bool{from: true}
	for work := []*ir.Block{from}; len(work) > 0; work = work[1:] {
		for _, next := range work[0].Succs() {
			if !reached[next] && !isLandingPad(next) {
				reached[next], work = true, append(work, next)
			}
		}
	}
	return reached
}
