// Package marks records in the IR which values are secret.
//
// A mark is a call that returns its first argument; the second is an abi.Mark. The optimizer cannot see through it,
// so it survives to the pexe, where the taint analysis starts from it:
//
//	%key = load i32, %p          %0 = load i32, %p
//	                             %key = call @pnacl.secret.i32(%0, MarkValue)
//
// Prepare runs on each file that has secrets. BeforeOpt and AfterOpt run in the link, around LLVM's optimizer.
package marks

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Of returns the kind of v, if it is a mark.
func Of(v *ir.Value) (kind abi.Mark, ok bool) {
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

// IsScoped reports whether v marks a parameter, whose secret ends with the call.
func IsScoped(v *ir.Value) bool {
	kind, ok := Of(v)
	return ok && kind&abi.MarkScoped != 0
}

func declaresMarks(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return abi.IsMark(g.Name) || abi.MarksBytes(g.Name) })
}

// Drop replaces the marks for which drop is true by their arguments. Those of bytes count as MarkObject.
func Drop(m *ir.Module, drop func(abi.Mark) bool) {
	if !declaresMarks(m) {
		return
	}
	for _, f := range m.Functions() {
		dropIn(f, drop)
	}
}

func dropIn(f *ir.Global, drop func(abi.Mark) bool) {
	if drop(abi.MarkObject) {
		f.RemoveValues(IsOfBytes)
	}
	same := map[*ir.Value]*ir.Value{}
	for v := range f.Instructions() {
		if kind, ok := Of(v); ok && drop(kind) {
			same[v] = v.Args[1]
		}
	}
	if len(same) > 0 {
		f.Replace(same)
		f.RemoveDeadValues(func(v *ir.Value) bool { return same[v] != nil || v.Op.IsPure() && !v.Op.IsDivision() })
	}
}

// Present reports whether a program has a secret.
func Present(m *ir.Module) bool {
	if !declaresMarks(m) {
		return false
	}
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			if StartsSecret(v) {
				return true
			}
		}
	}
	return false
}

// IsCondition accepts the marks that stand at the branches of the source, for messages.
func IsCondition(kind abi.Mark) bool { return kind == abi.MarkCondition }

// OwnPos is the zero Pos if the optimizer made v from several lines.
func OwnPos(v *ir.Value) diag.Pos {
	for _, frame := range v.Loc.Frames() {
		if frame.Pos.Line != 0 {
			return frame.Pos
		}
	}
	return diag.Pos{}
}
