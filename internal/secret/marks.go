package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A mark is a call that returns its first argument. The optimizer cannot see through it, so it survives
// to the pexe, where the analysis starts from it.

func markOf(v *ir.Value) (kind abi.Mark, ok bool) {
	if callee := v.Callee(); callee != nil && abi.IsMark(callee.Name) && len(v.Args) == 3 {
		return abi.Mark(v.Args[2].Int), true
	}
	return 0, false
}

// Mark wraps a scalar in a mark, in a function that is not yet optimized.
func Mark(symbols *ir.Symbols, b *ir.Builder, v *ir.Value, kind abi.Mark) *ir.Value {
	return abi.Through(b, v, func(v *ir.Value) *ir.Value {
		f := symbols.Declare(abi.MarkPrefix+v.Type.Suffix(), ir.Func(v.Type, v.Type, ir.I32))
		f.Attrs = abi.OpaqueCall
		return b.Call(f, v, ir.Const32(int64(kind)))
	})
}

func isScoped(v *ir.Value) bool {
	kind, ok := markOf(v)
	return ok && kind&abi.MarkScoped != 0
}

// keepCalls is for a function with a secret parameter. Its result is public, so the call must stay one, and a result
// that goes through memory must be told from what else it stores.
func keepCalls(symbols *ir.Symbols, f *ir.Global) {
	var result *ir.Value
	isStarted := false
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isStarted && v.Op != ir.OpAlloca {
			isStarted = true
			b.CompilerFence() // or a read by another pointer could move to the caller
			if f.Attrs.OfParam(0).Has(ir.AttrSRet) {
				result = Mark(symbols, b, f.Params[0], abi.MarkResult)
			}
		}
		for i, a := range v.Args {
			if result != nil && a == f.Params[0] && !v.Op.IsDebug() {
				v.Args[i] = result
			}
		}
		return v
	})
	if hints := f.Attrs.OfFunc(); !hints.Has(ir.AttrAlwaysInline) && !hints.Has(ir.AttrNoInline) {
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoInline}))
	}
}

// dropEntryFence takes out the fence of keepCalls.
func dropEntryFence(f *ir.Global) {
	code := f.Blocks[0].Values
	i := slices.IndexFunc(code, func(v *ir.Value) bool { return v.Op == ir.OpFence || isScoped(v) })
	if i >= 0 && code[i].Flags&ir.SingleThread != 0 && slices.ContainsFunc(code[i:], isScoped) {
		fence := code[i]
		f.RemoveValues(func(v *ir.Value) bool { return v == fence })
	}
}

// Prepare readies an unoptimized file that has secrets for the optimizer.
func Prepare(m *ir.Module) {
	markReads(m)
	symbols := m.Symbols()
	for _, f := range m.Functions() {
		if slices.ContainsFunc(slices.Collect(f.Instructions()), isScoped) {
			keepCalls(symbols, f)
		}
		// A switch must not become a table, since a secret would then choose an address.
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(f.Attrs.OfFunc()), ir.StringAttr("no-jump-tables", "true")))
		// What is reported must not depend on which branches the optimizer happens to flatten.
		f.Prune()
		s, isLoopTest := shapeOf(f), map[*ir.Value]bool{}
		for _, l := range s.loops {
			for _, b := range append(l.latches, l.header) {
				isLoopTest[b.Terminator()] = slices.ContainsFunc(b.Succs(), func(to *ir.Block) bool { return !s.contains(l, to) })
			}
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			isWritten := ownPos(v).Line != 0 // clang has branches of its own, after the end of a scope
			if (isBranch(v) || v.Op == ir.OpSelect) && isWritten && !isLoopTest[v] && v.Args[0].IsLocal() && abi.CanCarry(v.Args[0].Type) {
				Mark(symbols, b, v.Args[0], abi.MarkCondition)
			}
			return v
		})
	}
}

func declaresMarks(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return abi.IsMark(g.Name) })
}

// dropMarks replaces the marks for which drop is true by their arguments.
func dropMarks(m *ir.Module, drop func(abi.Mark) bool) {
	if !declaresMarks(m) {
		return
	}
	for _, f := range m.Functions() {
		same := map[*ir.Value]*ir.Value{}
		for v := range f.Instructions() {
			if kind, ok := markOf(v); ok && drop(kind) {
				same[v] = v.Args[1]
			}
		}
		if len(same) > 0 {
			f.Replace(same)
			f.RemoveDeadValues(func(v *ir.Value) bool { return same[v] != nil || v.Op.IsPure() && !v.Op.IsDivision() })
		}
	}
}
