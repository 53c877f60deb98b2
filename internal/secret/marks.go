package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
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

// KeepCalls is for a function with a secret parameter. The secret ends when the call does, so the call must stay one.
func KeepCalls(f *ir.Global) {
	if hints := f.Attrs.OfFunc(); !hints.Has(ir.AttrAlwaysInline) && !hints.Has(ir.AttrNoInline) {
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoInline}))
	}
}

// Prepare readies an unoptimized file that has secrets for the optimizer.
func Prepare(m *ir.Module) {
	markReads(m)
	symbols := m.Symbols()
	for _, f := range m.Functions() {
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
