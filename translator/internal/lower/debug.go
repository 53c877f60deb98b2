package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// This file carries the places of variables over to native code.

// debugSlots are fixed places on the native stack. Through them a debugger finds variables at every instruction, whatever the
// register allocator does.
type debugSlots struct {
	base       *ir.Value               // holds the frame's base
	addresses  map[*ir.Value]*ir.Value // by record: each holds the address of a variable outside the frame
	inPrologue bool
}

// describeParameters repeats their records before the check of the stack, since llc knows where one arrives only in the entry block.
func (f *function) describeParameters() {
	described := map[*ir.MD]bool{}
	for _, v := range f.source.Blocks[0].Values {
		if v.Op != ir.OpAlloca && !v.Op.IsDebug() {
			break
		}
		if v.Op != ir.OpDbgValue {
			continue
		}
		if variable := v.Extra.MD[0]; len(v.Args) != 1 || v.Args[0].Op != ir.OpParam {
			described[variable] = true // a later record must stay later
		} else if !described[variable] {
			f.Loc = v.Loc
			f.debugRecord(v)
			f.Loc = nil
		}
	}
}

func (f *function) reserveDebugSlots() {
	newSlot := func() *ir.Value { return f.Alloca(f.word, ir.Const32(1), f.word.Size()) }
	if f.source.DebugNode() == nil {
		return
	}
	f.debug.addresses = map[*ir.Value]*ir.Value{}
	for v := range f.source.Instructions() {
		f.debug.inPrologue = f.debug.inPrologue || v.Op.IsDebug() && len(f.frame.offsets) > 0
		if v.Op != ir.OpDbgDeclare || len(v.Args) != 1 {
			continue
		}
		if f.debug.base == nil && len(f.frame.offsets) > 0 {
			f.debug.base = newSlot()
		}
		if v.Args[0].IsLocal() && !isStatic(v.Args[0]) && f.source.Attrs.OfFunc().Has(ir.AttrOptNone) {
			f.debug.addresses[v], f.debug.inPrologue = newSlot(), true
		}
	}
}

func (f *function) fillDebugSlot(slot, address *ir.Value) {
	if slot != nil {
		f.Store(address, slot, f.word.Size()).Flags = ir.Volatile
	}
}

// ownLine is where the function's body starts. It is nil without debug information.
func (f *function) ownLine() *ir.Loc {
	if subprogram := f.source.DebugNode(); subprogram != nil {
		return &ir.Loc{Scope: subprogram, Line: uint32(subprogram.Uint(ir.FieldScopeLine))}
	}
	return nil
}

// markPrologueEnd comes before the first statement. llc itself looks for that only up to the check of the stack.
func (f *function) markPrologueEnd(next *ir.Value) {
	if !f.debug.inPrologue || next.Op.IsDebug() || f.target.IsWasm() { // its code has no labels
		return
	}
	at := f.Builder
	switch hasLine := next.Loc != nil && next.Loc.Line != 0; {
	case hasLine && (!next.Op.IsPure() || next.Loc.InlinedAt != nil):
	case next.Op.IsTerminator(): // no later place is on every path
		at.Loc = f.ownLine()
	default:
		return
	}
	Assembly(&at, ir.Void, &ir.Asm{Text: nexe.PrologueEnd + "${:uid}:", Constraints: "~{memory}", SideEffect: true})
	f.debug.inPrologue = false
}

func (f *function) debugRecord(v *ir.Value) {
	record := &ir.Value{Op: v.Op, Type: ir.Void, Flags: v.Flags & ir.ArgList, Extra: v.Extra}
	record.Args = f.each(v.Args, f.debugValue)
	if len(v.Extra.MD) == 2 {
		var prefix []uint64
		where := v.Extra.MD[1].ExpressionOps()
		if v.Op == ir.OpDbgValue && len(v.Args) == 1 && v.Args[0].Op == ir.OpParam && len(where) == 0 { // a pointer, before it is widened
			record.Args[0] = f.native[f.source].Params[slices.Index(f.source.Params, v.Args[0])]
		}
		if len(v.Args) == 1 && v.Flags&ir.ArgList == 0 {
			switch at, inFrame := f.frame.offsets[v.Args[0]]; {
			case inFrame && v.Op == ir.OpDbgDeclare && f.debug.base != nil:
				record.Args[0], prefix = f.debug.base, []uint64{ir.DWOpDeref, ir.DWOpPlusUConst, uint64(at)}
			case inFrame && v.Op == ir.OpDbgValue:
				record.Args[0], prefix = f.frame.base, []uint64{ir.DWOpPlusUConst, uint64(at)}
				if len(where) == 0 || where[0] == ir.DWOpFragment { // the address is itself the value
					prefix = append(prefix, ir.DWOpStackValue)
				}
			case f.debug.addresses[v] != nil && record.Args[0].Type == f.word:
				f.Loc = nil // the record's is the declaration's, where no step should stop
				f.fillDebugSlot(f.debug.addresses[v], record.Args[0])
				f.Loc, record.Args[0], prefix = v.Loc, f.debug.addresses[v], []uint64{ir.DWOpDeref, ir.DWOpPlusUConst, 0}
			}
		}
		ops := slices.Concat(prefix, f.inSandbox(where, v.Op == ir.OpDbgDeclare))
		record.Extra = &ir.Extra{MD: []*ir.MD{v.Extra.MD[0], ir.NewExpression(ops...)}}
	}
	f.Emit(record)
}

// inSandbox makes an expression read the sandbox's memory, where a pointer has four bytes. isAddress says that its result is
// the address of a variable.
func (p *Program) inSandbox(where []uint64, isAddress bool) (ops []uint64) {
	steps := ir.SplitExpression(where)
	var fragment []uint64
	if n := len(steps); n > 0 && steps[n-1][0] == ir.DWOpFragment {
		steps, fragment = steps[:n-1], steps[n-1]
	}
	for i, step := range steps {
		if step[0] == ir.DWOpDeref || step[0] == ir.DWOpDerefSize {
			ops = append(ops, p.machine.DebugBase()...)
		}
		readsAgain := func(later []uint64) bool { return later[0] == ir.DWOpDeref || later[0] == ir.DWOpDerefSize }
		if step[0] == ir.DWOpDeref && (isAddress || slices.ContainsFunc(steps[i+1:], readsAgain)) {
			step = []uint64{ir.DWOpDerefSize, 4}
		}
		ops = append(ops, step...)
	}
	if isAddress {
		ops = append(ops, p.machine.DebugBase()...)
	}
	return append(ops, fragment...)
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

// VariablesHolder names the global on which the places of all variables hang.
const VariablesHolder = "pnacl.variables"

// DescribeVariables carries over the debug information. LLVM locates a global only by a symbol, and the
// program's variables have none: so all hang on one byte, with an expression that ignores its address.
// threadPointer is the operations that push the thread pointer; without any, thread-locals get no place.
func (p *Program) DescribeVariables(threadPointer []uint64) (holder *ir.Global) {
	units := p.pexe.NamedNodes("llvm.dbg.cu")
	p.out.SetDebugUnits(units...)
	holder = p.out.Add(ir.NewGlobal(ir.Variable, VariablesHolder, ir.I8))
	holder.Init, holder.Constant, holder.Visibility, holder.DSOLocal = ir.Zero(ir.I8), true, ir.Hidden, true
	locate := func(global *ir.MD, start, rest []uint64) {
		where := ir.NewExpression(slices.Concat([]uint64{ir.DWOpConstU, 0, ir.DWOpAnd}, start, p.inSandbox(rest, true))...)
		holder.Meta = append(holder.Meta, ir.Attachment{Kind: "dbg", MD: ir.NewDI(ir.DIGlobalExpression, ir.DI{ir.FieldVar: global.Get(ir.FieldVar), ir.FieldExpr: where})})
	}
	for _, g := range p.layout.variables {
		for _, a := range g.Meta {
			if a.Kind == "dbg" {
				locate(a.MD, []uint64{ir.DWOpPlusUConst, uint64(p.layout.address[g])}, a.MD.Get(ir.FieldExpr).ExpressionOps())
			}
		}
	}
	for _, unit := range units {
		for _, global := range unit.Get(ir.FieldGlobals).Members() {
			if where := global.Get(ir.FieldExpr).ExpressionOps(); threadPointer != nil && len(where) > 0 && where[0] == abi.DebugThreadPointer {
				locate(global, append(slices.Clip(threadPointer), ir.DWOpPlus), where[1:])
			}
		}
	}
	return holder
}

// FunctionPointers has the pointer of each translated function that has one, by its symbol.
func (p *Program) FunctionPointers() map[string]uint64 {
	pointers := map[string]uint64{}
	for f, native := range p.native {
		if pointer := p.layout.address[f]; pointer != 0 {
			pointers[native.Name] = uint64(pointer)
		}
	}
	return pointers
}
