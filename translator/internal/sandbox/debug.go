package sandbox

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The DWARF operations that locate a variable in the sandbox.
const (
	dwDeref      = 0x06
	dwConstU     = 0x10
	dwAnd        = 0x1a
	dwPlusUConst = 0x23
	dwStackValue = 0x9f
	dwFragment   = 0x1000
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
	if len(v.Args) == 1 && len(v.Extra.MD) == 2 && v.Flags&ir.ArgList == 0 {
		var prefix []uint64
		switch at, inFrame := f.frame.offsets[v.Args[0]]; {
		case inFrame && v.Op == ir.OpDbgDeclare:
			record.Args[0], prefix = f.frame.slot, []uint64{dwDeref, dwPlusUConst, uint64(at)}
		case inFrame:
			record.Args[0], prefix = f.frame.base, []uint64{dwPlusUConst, uint64(at)}
		}
		if where := v.Extra.MD[1].ExpressionOps(); prefix != nil {
			if v.Op == ir.OpDbgValue && (len(where) == 0 || where[0] == dwFragment) { // the address is itself the value
				prefix = append(prefix, dwStackValue)
			}
			record.Extra = &ir.Extra{MD: []*ir.MD{v.Extra.MD[0], ir.NewExpression(append(prefix, where...)...)}}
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

// describeVariables carries over the debug information. LLVM locates a global only by a symbol, and the
// program's variables have none: so each hangs on the descriptor, with an expression that ignores its address.
func (p *program) describeVariables(pexe *ir.Module, descriptor *ir.Global) {
	units := pexe.NamedNodes("llvm.dbg.cu")
	if len(units) == 0 {
		return
	}
	p.out.SetDebugUnits(units...)
	for _, g := range p.layout.variables {
		for _, a := range g.Meta {
			if a.Kind == "dbg" {
				variable, expression := a.MD.Get(ir.FieldVar), a.MD.Get(ir.FieldExpr)
				where := slices.Concat([]uint64{dwConstU, 0, dwAnd, dwPlusUConst, uint64(p.layout.address[g])}, expression.ExpressionOps())
				descriptor.Meta = append(descriptor.Meta, ir.Attachment{Kind: "dbg", MD: ir.NewDI(ir.DIGlobalExpression, ir.DI{ir.FieldVar: variable, ir.FieldExpr: ir.NewExpression(where...)})})
			}
		}
	}
}
