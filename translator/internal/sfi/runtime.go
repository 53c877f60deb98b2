package sfi

import (
	"cmp"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// runtimeAccess is how code finds the parts of its runtime, which differs between a nexe and a module.
type runtimeAccess interface {
	Thread(b *ir.Builder) func(nexe.ThreadWord) *ir.Value
	services(b *ir.Builder) *ir.Value
	pages(b *ir.Builder) *ir.Value
	// trap calls the runtime's trap. The return address may be nil.
	trap(b *ir.Builder, reason, returnAddress *ir.Value)
}

func (m *machine) CallService(b *ir.Builder, slot int, args []*ir.Value) *ir.Value {
	entry := b.GEP(ir.Ptr, m.services(b), ir.Const32(int64(slot)))
	return m.callRuntime(b, abi.Signature(abi.Services[slot].Type), b.Load(ir.Ptr, entry, m.word.Size()), args...)
}

func (m *machine) callRuntime(b *ir.Builder, t *ir.Type, callee *ir.Value, args ...*ir.Value) *ir.Value {
	call := b.CallPointer(t, callee, args...)
	call.Attrs = m.passing(t)
	return call
}

func (m *machine) PageRights(b *ir.Builder, pointer *ir.Value) *ir.Value {
	page := b.Cast(ir.OpZExt, b.BinaryConst(ir.OpLShr, pointer, nexe.PageBits), m.word)
	return b.Cast(ir.OpZExt, b.Load(ir.I8, b.GEP(ir.I8, m.pages(b), page), 1), ir.I32)
}

func (m *machine) Trap(b *ir.Builder, reason *ir.Value) {
	m.trap(b, reason, nil)
	b.Unreachable()
}

func (m *machine) TrapInCaller(b *ir.Builder, reason *ir.Value) {
	m.trap(b, reason, b.Call(m.symbols.Declare("llvm.returnaddress", ir.Func(ir.Ptr, ir.I32)), ir.Const32(0)))
	b.Unreachable()
}

// linkedRuntime is a nexe's. It is in the same file as the code, and has symbols.
type linkedRuntime struct {
	m                               *machine
	thread, serviceTable, pageTable *ir.Global
}

func linkRuntime(m *machine) *linkedRuntime {
	r := &linkedRuntime{m: m}
	r.thread = r.declare(nexe.ThreadSymbol, ir.Array(nexe.ThreadWordsSize/4, ir.I32))
	r.thread.ThreadLocal, r.thread.Align = ir.LocalExec, 4
	r.serviceTable = r.declare(nexe.ServicesSymbol, ir.Array(uint64(len(abi.Services)), ir.Ptr))
	r.serviceTable.Constant = true
	return r
}

func (r *linkedRuntime) declare(name string, t *ir.Type) *ir.Global {
	g := r.m.out.Add(ir.NewGlobal(ir.Variable, name, t))
	g.DSOLocal = true
	return g
}

func (r *linkedRuntime) Thread(*ir.Builder) func(nexe.ThreadWord) *ir.Value {
	return func(w nexe.ThreadWord) *ir.Value { return ir.ConstOffset(r.thread.Ref(), int64(w)) }
}

func (r *linkedRuntime) services(*ir.Builder) *ir.Value { return r.serviceTable.Ref() }

func (r *linkedRuntime) pages(*ir.Builder) *ir.Value {
	if r.pageTable == nil {
		r.pageTable = r.declare(nexe.PagesSymbol, ir.Array(nexe.PageCount, ir.I8))
	}
	return r.pageTable.Ref()
}

func (r *linkedRuntime) trap(b *ir.Builder, reason, returnAddress *ir.Value) {
	name, t, args := nexe.TrapSymbol, ir.Func(ir.Void, ir.I32), []*ir.Value{reason}
	if returnAddress != nil {
		name, t, args = nexe.TrapFromSymbol, ir.Func(ir.Void, ir.I32, ir.Ptr), append(args, returnAddress)
	}
	f := r.m.symbols.Declare(name, t)
	f.DSOLocal = true
	f.Attrs = r.m.passing(t).WithFunc(ir.AttrSet{{Kind: ir.AttrNoReturn}, {Kind: ir.AttrNoUnwind}, {Kind: ir.AttrCold}})
	r.m.callRuntime(b, t, f.Ref(), args...)
}

// hostedRuntime is a module's. All that code needs of it is in the thread block, at the top of the native stack.
// That stack is aligned to its size, so setting the stack pointer's low bits gives its last byte, and the block
// costs neither a register nor the host's thread pointer.
type hostedRuntime struct{ m *machine }

// block finds the thread block. The result emits the address of an offset in it.
func (r hostedRuntime) block(b *ir.Builder) func(offset int64) *ir.Value {
	last := b.BinaryConst(ir.OpOr, r.m.readRegister(b, r.m.target.Module.StackPointer), nexe.NativeStackSize-1)
	return func(offset int64) *ir.Value {
		return b.GEP(ir.I8, b.Op(ir.OpIntToPtr, ir.Ptr, last), ir.Const(r.m.word, offset+1-nexe.ThreadBlockSize))
	}
}

func (r hostedRuntime) Thread(b *ir.Builder) func(nexe.ThreadWord) *ir.Value {
	at := r.block(b)
	return func(w nexe.ThreadWord) *ir.Value { return at(int64(w)) }
}

func (r hostedRuntime) load(b *ir.Builder, p nexe.BlockPointer) *ir.Value {
	return b.Load(ir.Ptr, r.block(b)(p.Offset(r.m.target.Bits)), r.m.word.Size())
}

func (r hostedRuntime) services(b *ir.Builder) *ir.Value { return r.load(b, nexe.BlockServices) }

func (r hostedRuntime) pages(b *ir.Builder) *ir.Value { return r.load(b, nexe.BlockPages) }

func (r hostedRuntime) trap(b *ir.Builder, reason, returnAddress *ir.Value) {
	r.m.callRuntime(b, ir.Func(ir.Void, ir.I32, ir.Ptr), r.load(b, nexe.BlockTrap), reason, cmp.Or(returnAddress, ir.Zero(ir.Ptr)))
}
