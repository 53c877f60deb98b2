package wasm

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// A linear memory has no unmapped page, so a null pointer needs help to trap. Each address is lowered by nullRange, which
// makes those below it wrap to the end of the 4 GiB, and out of bounds. That is one addition for each pointer, and it
// leaves loops. A debugger would follow pointers to the wrong bytes, so code that has DWARF compares and branches instead.
//
// The rest of the first page lets an access add an offset to a pointer that lies before the first variable.
const nullRange = abi.DataStart / 2

// globalSpace is where LLVM keeps WebAssembly's globals. Each thread has its own, and no pointer reaches them.
const globalSpace = 1

// machine implements lower.Machine.
type machine struct {
	*Program
	out     *ir.Module
	symbols *ir.Symbols
	bias    int64 // nullRange or 0
	words   []*ir.Global
}

func (m *machine) Widen(_ *ir.Builder, pointer *ir.Value) *ir.Value { return pointer }

func (m *machine) Confine(_ *ir.Builder, pointer *ir.Value) *ir.Value { return pointer }

func (m *machine) Address(b *ir.Builder, pointer *ir.Value) *ir.Value {
	switch {
	case pointer.Op == ir.OpConst && (m.bias != 0 || pointer.Int >= nullRange):
		pointer = ir.Const32(pointer.Signed() - m.bias)
	case m.bias != 0:
		pointer = b.BinaryConst(ir.OpAdd, pointer, -m.bias)
	default:
		null, next := b.NewBlock(), b.NewBlock()
		b.BranchRarely(b.Compare(ir.ULT, pointer, ir.Const32(nullRange)), null, next)
		m.Trap(&ir.Builder{Block: null, Loc: b.Loc}, ir.Const32(int64(abi.TrapMemory)))
		b.Block = next
	}
	return b.Op(ir.OpIntToPtr, ir.Ptr, pointer)
}

func (m *machine) Reach() lower.Reach {
	return lower.Reach{Highest: abi.DataStart - nullRange, Wraps: m.bias != 0, UnsignedOffset: true}
}

func (m *machine) DebugBase() []uint64 { return nil }

func (m *machine) word(w nexe.ThreadWord) *ir.Value { return m.words[w/4].Ref() }

func (m *machine) ReadThread(b *ir.Builder, w nexe.ThreadWord) *ir.Value {
	return b.Load(ir.I32, m.word(w), 4)
}

func (m *machine) WriteThread(b *ir.Builder, w nexe.ThreadWord, v *ir.Value) {
	b.Store(v, m.word(w), 4)
}

func (m *machine) PageRights(*ir.Builder, *ir.Value) *ir.Value {
	return ir.Const32(nexe.PageRead | nexe.PageWrite)
}

func (m *machine) CallService(b *ir.Builder, slot int, args []*ir.Value) *ir.Value {
	const privateZeros = 0x22 // MAP_PRIVATE | MAP_ANONYMOUS
	service := abi.Services[slot]
	// A program that maps no file then lacks the runtime's code for that.
	if service.Name == "__pnacl_map" && args[3].Op == ir.OpConst && args[3].Int == privateZeros {
		return b.Call(m.symbols.Declare("pnacl_map_zeros", ir.Func(ir.I32, ir.I32, ir.I32, ir.I32)), args[:3]...)
	}
	return b.Call(m.symbols.Declare("pnacl_service_"+service.Name[len("__pnacl_"):], abi.Signature(service.Type)), args...)
}

func (m *machine) Trap(b *ir.Builder, reason *ir.Value) {
	trap := m.symbols.Declare("pnacl_trap", ir.Func(ir.Void, ir.I32))
	trap.Attrs = trap.Attrs.WithFunc(ir.AttrSet{{Kind: ir.AttrNoReturn}, {Kind: ir.AttrNoUnwind}, {Kind: ir.AttrCold}})
	lower.KeepLine(b.Call(trap, reason))
	b.Unreachable()
}

// TrapInCaller needs nothing more, since the engine's backtrace has the caller.
func (m *machine) TrapInCaller(b *ir.Builder, reason *ir.Value) { m.Trap(b, reason) }

func (m *machine) NewFunction(symbol string, t *ir.Type, hints ir.AttrSet) *ir.Global {
	f := ir.NewGlobal(ir.Function, symbol, t)
	f.Visibility, f.DSOLocal = ir.Hidden, true
	// Unoptimized, each value takes a local of its own, and engines refuse a function with more than 50,000.
	hints = hints.Without(func(a ir.Attr) bool { return a.Kind == ir.AttrOptNone })
	f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoUnwind}, ir.Attr{Kind: ir.AttrNullPointerIsValid}))
	return f
}

func (m *machine) Call(b *ir.Builder, callee *ir.Value, t *ir.Type, args []*ir.Value) *ir.Value {
	return b.CallPointer(t, callee, args...)
}

// NewTable makes an array of the functions' places in the module's table, since the linker chooses those.
func (m *machine) NewTable(name string, functions []*ir.Global) lower.Table {
	first := functions[0]
	if len(functions) == 1 {
		return func(b *ir.Builder, _ *ir.Value, args []*ir.Value) *ir.Value { return b.Call(first, args...) }
	}
	entries := make([]*ir.Value, len(functions))
	for i, f := range functions {
		entries[i] = f.Ref()
	}
	table := m.constant("pnacl.table."+name, ir.Aggregate(ir.Array(uint64(len(entries)), ir.Ptr), entries...), 4)
	return func(b *ir.Builder, index *ir.Value, args []*ir.Value) *ir.Value {
		entry := b.GEP(ir.Ptr, table.Ref(), index)
		entry.Flags |= ir.NUW
		return b.CallPointer(first.Type, b.Load(ir.Ptr, entry, 4), args...)
	}
}

// constant lies with the runtime's data, above the program's memory.
func (m *machine) constant(symbol string, value *ir.Value, align uint64) *ir.Global {
	g := m.out.Add(ir.NewGlobal(ir.Variable, symbol, value.Type))
	g.Init, g.Constant, g.Align, g.Visibility, g.DSOLocal = value, true, align, ir.Hidden, true
	return g
}
