package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// reserveDebugSlot gives the frame's base a fixed place on the native stack, so that a debugger finds the
// variables in the frame at every instruction, whatever the register allocator does.
func (f *function) reserveDebugSlot() {
	for v := range f.source.Instructions() {
		if v.Op == ir.OpDbgDeclare {
			f.frame.slot = f.Alloca(f.word, ir.Const32(1), f.word.Size())
			return
		}
	}
}

func (f *function) fillDebugSlot() {
	if f.frame.slot != nil {
		f.Store(f.frame.base, f.frame.slot, f.word.Size()).Flags = ir.Volatile
	}
}

func (f *function) debugRecord(v *ir.Value) {
	record := &ir.Value{Op: v.Op, Type: ir.Void, Flags: v.Flags & ir.ArgList, Extra: v.Extra}
	record.Args = f.each(v.Args, f.debugValue)
	readsAtBase := false
	if len(v.Args) == 1 && len(v.Extra.MD) == 2 && v.Flags&ir.ArgList == 0 {
		var prefix []uint64
		switch at, inFrame := f.frame.offsets[v.Args[0]]; {
		case inFrame && v.Op == ir.OpDbgDeclare:
			record.Args[0], prefix = f.frame.slot, []uint64{ir.DWOpDeref, ir.DWOpPlusUConst, uint64(at)}
		case inFrame:
			record.Args[0], prefix = f.frame.base, []uint64{ir.DWOpPlusUConst, uint64(at)}
		}
		where := v.Extra.MD[1].ExpressionOps()
		if prefix != nil && v.Op == ir.OpDbgValue && (len(where) == 0 || where[0] == ir.DWOpFragment) { // the address is itself the value
			prefix = append(prefix, ir.DWOpStackValue)
		}
		if v.Op == ir.OpDbgDeclare || len(where) > 0 && where[0] == ir.DWOpDeref {
			prefix = append(prefix, f.machine.DebugBase()...)
			readsAtBase = v.Op == ir.OpDbgValue
		}
		if prefix != nil {
			record.Extra = &ir.Extra{MD: []*ir.MD{v.Extra.MD[0], ir.NewExpression(append(prefix, where...)...)}}
		}
	}
	if f.machine.DebugBase() != nil && len(v.Extra.MD) == 2 {
		// Any other read of memory would miss the base. No location is better than a wrong one.
		where := v.Extra.MD[1].ExpressionOps()
		if readsAtBase {
			where = where[1:]
		}
		if slices.Contains(where, ir.DWOpDeref) {
			record.Args = slices.Repeat([]*ir.Value{ir.Poison(ir.I32)}, len(record.Args))
		}
	}
	f.Emit(record)
}

// debugValue is the translation of a located value. It emits nothing, so that debug records change no code.
func (f *function) debugValue(v *ir.Value) *ir.Value {
	switch {
	case v.IsLocal() && f.values[v.ID] != nil:
		return f.values[v.ID]
	case v.Op == ir.OpConst:
		return v
	case v.Op == ir.OpZero && v.Type == ir.Ptr:
		return ir.Const32(0)
	}
	return ir.Poison(ir.I32)
}

// DescribeVariables carries over the debug information. LLVM locates a global only by a symbol, and the
// program's variables have none: so all hang on one byte, with an expression that ignores its address.
func (p *Program) DescribeVariables() {
	units := p.pexe.NamedNodes("llvm.dbg.cu")
	if len(units) == 0 {
		return
	}
	p.out.SetDebugUnits(units...)
	holder := p.out.Add(ir.NewGlobal(ir.Variable, "pnacl.variables", ir.I8))
	holder.Init, holder.Constant, holder.Visibility, holder.DSOLocal = ir.Zero(ir.I8), true, ir.Hidden, true
	for _, g := range p.layout.variables {
		for _, a := range g.Meta {
			if a.Kind == "dbg" {
				variable, expression := a.MD.Get(ir.FieldVar), a.MD.Get(ir.FieldExpr)
				where := slices.Concat([]uint64{ir.DWOpConstU, 0, ir.DWOpAnd, ir.DWOpPlusUConst, uint64(p.layout.address[g])}, p.machine.DebugBase(), expression.ExpressionOps())
				holder.Meta = append(holder.Meta, ir.Attachment{Kind: "dbg", MD: ir.NewDI(ir.DIGlobalExpression, ir.DI{ir.FieldVar: variable, ir.FieldExpr: ir.NewExpression(where...)})})
			}
		}
	}
}
