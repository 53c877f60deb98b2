package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
)

// Code reaches its runtime through the thread block alone. The validator must see each way there whole, so llc gets it as one
// statement of assembly, or as the call of a stub.

func (m *machine) ReadThread(b *ir.Builder, w nexe.ThreadWord) *ir.Value {
	if at := m.threadAddress(w); at != nil {
		read := b.Load(ir.I32, at, 4)
		read.Flags = ir.Volatile // or llc may choose between its address and another
		return read
	}
	read := lower.Assembly(b, m.word, m.statement(repair.ReadThread(m.target, int64(w)), "=&r"))
	return b.Cast(ir.OpTrunc, read, ir.I32)
}

func (m *machine) WriteThread(b *ir.Builder, w nexe.ThreadWord, v *ir.Value) {
	if at := m.threadAddress(w); at != nil {
		b.Store(v, at, 4).Flags = ir.Volatile
		return
	}
	lower.Assembly(b, m.word, m.statement(repair.WriteThread(m.target, int64(w)), "=&r,r"), v)
}

// threadAddress is nil unless the block can stand in the IR as a variable.
func (m *machine) threadAddress(w nexe.ThreadWord) *ir.Value {
	if !repair.HasThreadSymbol(m.target) {
		return nil
	}
	m.declaring.Lock()
	defer m.declaring.Unlock()
	if m.thread == nil {
		m.thread = m.out.Add(ir.NewGlobal(ir.Variable, repair.ThreadSymbol, ir.Array(0, ir.I32)))
		m.thread.DSOLocal, m.thread.Align = true, 4
	}
	return ir.ConstOffset(m.thread.Ref(), int64(w))
}

func (m *machine) statement(text, constraints string) *ir.Asm {
	if m.target.IsX86() {
		constraints += ",~{flags}"
	}
	return &ir.Asm{Text: text, Constraints: constraints, SideEffect: true}
}

func (m *machine) PageRights(b *ir.Builder, pointer *ir.Value) *ir.Value {
	results := lower.Assembly(b, ir.Struct(m.word, ir.I32), m.statement(repair.ReadPages(m.target), "=&r,=r,1"), pointer)
	return b.Cast(ir.OpTrunc, b.ExtractValue(results, 0), ir.I32)
}

func (m *machine) CallService(b *ir.Builder, slot int, args []*ir.Value) *ir.Value {
	m.declaring.Lock()
	if at, known := slices.BinarySearch(m.image.Services, slot); !known {
		m.image.Services = slices.Insert(m.image.Services, at, slot)
	}
	m.declaring.Unlock()
	// The validator wants room on the stack for the arguments of any service.
	const wordsOfAnyService = 8
	own := abi.Signature(abi.Services[slot].Type)
	params, words := slices.Clone(own.Fields), uint64(0)
	for _, param := range params {
		words += param.Size() / 4
	}
	for args = slices.Clip(args); m.target.Bits == 32 && words < wordsOfAnyService; words++ {
		params, args = append(params, ir.I32), append(args, ir.Poison(ir.I32))
	}
	return m.callStub(b, m.declare(repair.ServiceSymbol(slot), ir.Func(own.Elem, params...)), args...)
}

func (m *machine) callStub(b *ir.Builder, stub *ir.Global, args ...*ir.Value) *ir.Value {
	call := b.Call(stub, args...)
	call.Attrs = m.passing(stub.Type)
	return call
}

func (m *machine) Trap(b *ir.Builder, reason *ir.Value) {
	m.trap(b, nexe.TrapSymbol, ir.Func(ir.Void, ir.I32), reason)
}

func (m *machine) TrapInCaller(b *ir.Builder, reason *ir.Value) {
	caller := b.Call(m.symbols.Declare("llvm.returnaddress", ir.Func(ir.Ptr, ir.I32)), ir.Const32(0))
	m.trap(b, repair.TrapFromSymbol, ir.Func(ir.Void, ir.I32, m.word), reason, b.Op(ir.OpPtrToInt, m.word, caller))
}

func (m *machine) trap(b *ir.Builder, symbol string, t *ir.Type, args ...*ir.Value) {
	stub := m.declare(symbol, t, ir.Attr{Kind: ir.AttrNoReturn}, ir.Attr{Kind: ir.AttrNoUnwind}, ir.Attr{Kind: ir.AttrCold})
	lower.KeepLine(m.callStub(b, stub, args...))
	b.Unreachable()
}
