package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
)

// UnwindTables asks for call frame information that holds at every instruction, for backtraces.
var UnwindTables = ir.Attr{Form: ir.FormInt, Kind: ir.AttrUWTable, Int: 2}

func (m *machine) NewFunction(name string, t *ir.Type, hints ir.AttrSet) *ir.Global {
	f := ir.NewGlobal(ir.Function, name, t)
	f.CallConv, f.Section, f.Visibility, f.DSOLocal = ir.CallFast, nexe.Section, ir.Hidden, true
	hints = append(hints, ir.Attr{Kind: ir.AttrNoUnwind}, ir.Attr{Kind: ir.AttrNullPointerIsValid}, UnwindTables)
	hints = append(hints, ir.StringAttr("no-realign-stack", "")) // the validator must know the stack pointer
	if m.target.Tuning != "" {
		hints = append(hints, ir.StringAttr("tune-cpu", m.target.Tuning))
	}
	f.Attrs = m.passing(t).WithFunc(hints)
	return f
}

func (m *machine) Call(b *ir.Builder, callee *ir.Value, t *ir.Type, args []*ir.Value) *ir.Value {
	call := b.CallPointer(t, callee, args...)
	call.Int, call.Attrs = ir.CallFast, m.passing(t)
	if m.target.IsARM() && slices.Contains(t.Fields, ir.Ptr) && !m.indexInR10(t) {
		call.Int = ir.CallAAPCS
	}
	return call
}

// NewTable leaves the look-up to the repair, so that llc cannot move it away from its call.
func (m *machine) NewTable(name string, functions []*ir.Global) lower.Table {
	first := functions[0]
	if len(functions) == 1 {
		return func(b *ir.Builder, _ *ir.Value, args []*ir.Value) *ir.Value {
			return m.Call(b, first.Ref(), first.Type, args)
		}
	}
	table := &repair.Table{Name: name}
	if m.indexInR10(first.Type) {
		table.Name += repair.IndexInR10
	}
	for _, f := range functions {
		table.Functions = append(table.Functions, f.Name)
	}
	m.image.Tables = append(m.image.Tables, table)
	if m.target.IsRISCV() {
		return m.riscvTable(m.declare(table.Symbol(), first.Type))
	}
	stub := m.declare(table.Symbol(), ir.Func(first.Type.Elem, append(slices.Clip(first.Type.Fields), ir.Ptr)...))
	stub.CallConv = ir.CallFast
	return func(b *ir.Builder, index *ir.Value, args []*ir.Value) *ir.Value {
		return m.Call(b, stub.Ref(), stub.Type, append(slices.Clip(args), b.Op(ir.OpIntToPtr, ir.Ptr, b.Cast(ir.OpZExt, index, m.word))))
	}
}

// riscvTable passes the index in a reserved register, since RISC-V's fast convention ignores "nest".
func (m *machine) riscvTable(stub *ir.Global) lower.Table {
	stub.CallConv = ir.CallFast
	write := m.symbols.Declare("llvm.write_register."+m.word.Suffix(), ir.Func(ir.Void, ir.Metadata, m.word))
	return func(b *ir.Builder, index *ir.Value, args []*ir.Value) *ir.Value {
		register := &ir.Value{Op: ir.OpMetadata, Type: ir.Metadata, Extra: &ir.Extra{MD: []*ir.MD{ir.Tuple(ir.Text(repair.RISCVIndex))}}}
		b.Call(write, register, b.Cast(ir.OpSExt, index, m.word))
		return m.Call(b, stub.Ref(), stub.Type, args)
	}
}

// declare is for a function that package repair writes.
func (m *machine) declare(symbol string, t *ir.Type, hints ...ir.Attr) *ir.Global {
	m.declaring.Lock()
	defer m.declaring.Unlock()
	f := m.symbols.Find(symbol)
	if f == nil {
		f = m.symbols.Declare(symbol, t)
		if f.DSOLocal, f.Attrs = true, m.passing(t); hints != nil {
			f.Attrs = f.Attrs.WithFunc(hints)
		}
	}
	return f
}
