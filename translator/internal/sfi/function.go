package sfi

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// A native frame that is not probed must be smaller than the guard below the native stack.
const largestUnprobedFrame = 8 << 20

// asynchronous is the kind of unwind table that holds at every instruction.
const asynchronous = 2

func (m *machine) NewFunction(name string, t *ir.Type, hints ir.AttrSet) *ir.Global {
	f := ir.NewGlobal(ir.Function, name, t)
	f.CallConv, f.Section, f.Visibility, f.DSOLocal = ir.CallFast, nexe.Section, ir.Hidden, true
	hints = append(hints, ir.Attr{Kind: ir.AttrNoUnwind}, ir.Attr{Kind: ir.AttrNullPointerIsValid})
	if m.target.ProbesStack {
		hints = append(hints, ir.StringAttr("probe-stack", "inline-asm"))
	} else { // llc's warning fails the translation
		hints = append(hints, ir.StringAttr("warn-stack-size", fmt.Sprint(largestUnprobedFrame)))
	}
	if m.target.IsModule {
		hints = append(hints, ir.Attr{Form: ir.FormInt, Kind: ir.AttrUWTable, Int: asynchronous}) // for backtraces
	}
	if m.usesSegment() { // or llc may take the word at %gs:0 for the segment's own address
		hints = append(hints, ir.StringAttr("indirect-tls-seg-refs", ""))
	}
	f.Attrs = m.passing(t).WithFunc(hints)
	return f
}

// passing says how the values of a call travel: where 32-bit values live sign-extended, they travel so.
func (m *machine) passing(t *ir.Type) *ir.AttrList {
	if m.target.Confinement != isa.SignExtend {
		return nil
	}
	extension := func(t *ir.Type) ir.AttrSet {
		if t != ir.I32 {
			return nil
		}
		return ir.AttrSet{{Kind: ir.AttrSExt}}
	}
	list := &ir.AttrList{Result: extension(t.Elem)}
	for _, param := range t.Fields {
		list.Params = append(list.Params, extension(param))
	}
	return list
}

// Symbol makes a unique symbol that means nothing to LLVM, the assembler or the linker.
func (m *machine) Symbol(name string) string {
	const longest = 1024
	name = strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, name[:min(len(name), longest)])
	if name == "" || name[0] <= '9' || name == "llvm" {
		name = "_" + name
	}
	m.taken[name]++
	if n := m.taken[name]; n > 1 {
		return fmt.Sprint(name, ".", n, nexe.Suffix)
	}
	return name + nexe.Suffix
}

func (m *machine) Call(b *ir.Builder, callee *ir.Value, t *ir.Type, args []*ir.Value) *ir.Value {
	call := b.CallPointer(t, callee, args...)
	call.Int, call.Attrs = ir.CallFast, m.passing(t)
	return call
}

func (m *machine) NewTable(symbol string, functions []*ir.Value) lower.Table {
	table := m.constant(symbol, ir.Aggregate(ir.Array(uint64(len(functions)), ir.Ptr), functions...))
	return func(b *ir.Builder, index *ir.Value) *ir.Value {
		return b.Load(ir.Ptr, b.GEP(ir.Ptr, table.Ref(), b.Cast(ir.OpZExt, index, m.word)), m.word.Size())
	}
}
