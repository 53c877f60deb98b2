package sandbox

import (
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// threadWord is the offset of a field in the runtime's pnacl_thread, which lies outside the sandbox.
type threadWord int64

const (
	stackPointer threadWord = 4 * iota
	stackLimit
	threadPointer
	unwinding
)

func (p *program) declareRuntime() {
	p.thread = p.out.Add(ir.NewGlobal(ir.Variable, "pnacl_thread", ir.Array(4, ir.I32)))
	p.thread.ThreadLocal, p.thread.Align, p.thread.DSOLocal = ir.LocalExec, 4, true

	p.slots = p.out.Add(ir.NewGlobal(ir.Variable, "pnacl_services", ir.Array(uint64(len(abi.Services)), ir.Ptr)))
	p.slots.Constant, p.slots.DSOLocal = true, true
	for slot, s := range abi.Services {
		p.services[s.Name] = slot
	}
}

func (p *program) loadThread(b *ir.Builder, w threadWord) *ir.Value {
	return b.Load(ir.I32, ir.ConstOffset(p.thread.Ref(), int64(w)), 4)
}

func (p *program) storeThread(b *ir.Builder, w threadWord, v *ir.Value) {
	b.Store(v, ir.ConstOffset(p.thread.Ref(), int64(w)), 4)
}

// stop ends the block with a call of one of the runtime's functions that never return.
func (p *program) stop(b *ir.Builder, name string, args ...*ir.Value) {
	f := p.symbols.Declare(name, ir.Func(ir.Void, typesOf(args)...))
	f.DSOLocal = true
	f.Attrs = p.passing(f.Type).WithFunc(ir.AttrSet{{Kind: ir.AttrNoReturn}, {Kind: ir.AttrNoUnwind}, {Kind: ir.AttrCold}})
	b.Call(f, args...).Attrs = p.passing(f.Type)
	b.Unreachable()
}

func (p *program) callService(b *ir.Builder, slot int, args []*ir.Value) *ir.Value {
	t := signature(abi.Services[slot].Type)
	entry := b.GEP(ir.Ptr, p.slots.Ref(), ir.Const32(int64(slot)))
	call := b.CallPointer(t, b.Load(ir.Ptr, entry, p.word.Size()), args...)
	call.Attrs = p.passing(t)
	return call
}

// entry lets the runtime call one of the pexe's entry points with the C convention. A missing one traps.
func (p *program) entry(pexe *ir.Module, name string, params ...*ir.Type) *ir.Global {
	wrapper := p.out.Add(p.newFunction("pnacl.enter."+name, ir.Func(ir.Void, params...), nil))
	wrapper.CallConv = ir.CallC
	b := &ir.Builder{Block: wrapper.Define()}
	if f := pexe.Find(name); f != nil {
		b.Return(p.call(b, p.function(f).Ref(), wrapper.Type, wrapper.Params))
	} else {
		p.stop(b, "pnacl_trap", ir.Const32(int64(abi.TrapNotAFunction)))
	}
	return wrapper
}

// describe defines pnacl_program, from which the runtime loads and starts the program, and names its functions.
func (p *program) describe(entries, functions []*ir.Global) *ir.Global {
	var names []byte
	offsets := make([]int, len(functions))
	for i, f := range functions {
		offsets[i], names = len(names), append(append(names, displayName(f.Name)...), 0)
	}
	text := p.constant("pnacl.names", ir.Bytes(names))
	pair := ir.Struct(ir.Ptr, ir.Ptr)
	pairs := make([]*ir.Value, len(functions))
	for i, f := range functions {
		pairs[i] = ir.Aggregate(pair, p.native[f].Ref(), ir.ConstOffset(text.Ref(), int64(offsets[i])))
	}
	image := p.layout.image()
	return p.constant("pnacl_program", ir.Aggregate(
		ir.Struct(ir.I32, ir.I32, ir.I32, ir.I32, ir.I32, ir.I32, ir.Ptr, ir.Ptr, ir.Ptr, ir.Ptr, ir.Ptr),
		ir.Const32(1), ir.Const32(int64(len(pairs))), ir.Const32(int64(len(image))),
		ir.Const32(int64(p.layout.readOnlyEnd)), ir.Const32(int64(p.layout.dataEnd)), ir.Const32(0),
		entries[0].Ref(), entries[1].Ref(), ir.Zero(ir.Ptr),
		p.constant("pnacl.data", ir.Bytes(image)).Ref(),
		p.constant("pnacl.functions", ir.Aggregate(ir.Array(uint64(len(pairs)), pair), pairs...)).Ref(),
	))
}

func (p *program) constant(name string, init *ir.Value) *ir.Global {
	g := p.out.Add(ir.NewGlobal(ir.Variable, name, init.Type))
	g.Init, g.Constant, g.Visibility, g.DSOLocal, g.Align = init, true, ir.Hidden, true, p.word.Size()
	return g
}

// displayName is how a trap names a function: demangled, and with nothing that a terminal would obey.
func displayName(name string) string {
	const longestLog2 = 10
	if len(name) < 1<<longestLog2 {
		name = demangle.Filter(name, demangle.NoRust, demangle.MaxLength(longestLog2))
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, name[:min(len(name), 1<<longestLog2)])
}
