// Package sandbox turns a verified pexe into IR for one ISA that can touch nothing but its own memory.
//
// Pointers become integers, variables become a data image, allocas move to a stack inside the sandbox, and
// function pointers become checked table indices. Every operation gets the one meaning that the ABI gives it,
// so the result holds no poison and no undefined behaviour for LLVM to exploit. The pexe is only read.
package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// A native frame that is not probed must be smaller than the guard below the native stack.
const largestUnprobedFrame = 8 << 20

// program is the translation of one pexe for one target.
type program struct {
	target  *isa.Target
	layout  *Layout
	word    *ir.Type // a native address, and a pointer while it is in a register
	out     *ir.Module
	symbols *ir.Symbols

	native   map[*ir.Global]*ir.Global // each function's translation
	queue    []*ir.Global              // the functions that are reached, in the order of discovery
	taken    map[string]int            // how often each symbol has been asked for
	tables   map[*group]*ir.Global
	adapters map[*ir.Type]*ir.Global
	services map[string]int
	thread   *ir.Global
	slots    *ir.Global // the service table
	pages    *ir.Global
}

// Apply translates the functions of pexe that can run. The layout may be from before features were folded.
func Apply(pexe *ir.Module, layout *Layout, target *isa.Target) *ir.Module {
	out := &ir.Module{Source: "pexe", Triple: target.Triple, DataLayout: target.DataLayout}
	p := &program{
		target: target, layout: layout, word: ir.Int(target.Bits), out: out, symbols: out.Symbols(),
		native: map[*ir.Global]*ir.Global{}, taken: map[string]int{}, tables: map[*group]*ir.Global{},
		adapters: map[*ir.Type]*ir.Global{}, services: map[string]int{},
	}
	p.declareRuntime()
	entries := []*ir.Global{p.entry(pexe, abi.EntryStart), p.entry(pexe, abi.EntryThread, ir.I32)}
	for i := 0; i < len(p.queue); i++ { // the queue grows
		translateFunction(p, p.queue[i])
	}
	var reached []*ir.Global
	for _, f := range pexe.Functions() {
		if p.native[f] != nil {
			reached = append(reached, f)
			out.Add(p.native[f])
		}
	}
	descriptor := p.describe(entries, reached)
	p.describeVariables(pexe, descriptor)
	return out
}

// function is the translation of f, whose body is made in its turn.
func (p *program) function(f *ir.Global) *ir.Global {
	if p.native[f] == nil {
		native := p.newFunction(p.symbol(f.Name), signature(f.Type), hints(f))
		native.Meta = ir.SetMeta(nil, "dbg", ir.FindMeta(f.Meta, "dbg"))
		p.native[f], p.queue = native, append(p.queue, f)
	}
	return p.native[f]
}

func hints(f *ir.Global) ir.AttrSet {
	kinds := []ir.AttrKind{ir.AttrNoInline, ir.AttrCold, ir.AttrOptSize, ir.AttrMinSize, ir.AttrOptNone}
	return f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return !slices.Contains(kinds, a.Kind) })
}

func (p *program) newFunction(name string, t *ir.Type, hints ir.AttrSet) *ir.Global {
	f := ir.NewGlobal(ir.Function, name, t)
	f.CallConv, f.Section, f.Visibility, f.DSOLocal = ir.CallFast, nexe.Section, ir.Hidden, true
	hints = append(hints, ir.Attr{Kind: ir.AttrNoUnwind}, ir.Attr{Kind: ir.AttrNullPointerIsValid})
	if p.target.ProbesStack {
		hints = append(hints, ir.StringAttr("probe-stack", "inline-asm"))
	} else { // llc's warning fails the translation
		hints = append(hints, ir.StringAttr("warn-stack-size", fmt.Sprint(largestUnprobedFrame)))
	}
	f.Attrs = p.passing(t).WithFunc(hints)
	return f
}

// passing says how the values of a call travel: where 32-bit values live sign-extended, they travel so.
func (p *program) passing(t *ir.Type) *ir.AttrList {
	if p.target.Confinement != isa.SignExtend {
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

// symbol makes a unique symbol that means nothing to LLVM, the assembler or the linker.
func (p *program) symbol(name string) string {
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
	p.taken[name]++
	if n := p.taken[name]; n > 1 {
		return fmt.Sprint(name, ".", n, nexe.Suffix)
	}
	return name + nexe.Suffix
}

// intrinsic declares one of LLVM's functions, overloaded on the given types.
func (p *program) intrinsic(name string, t *ir.Type, overloads ...*ir.Type) *ir.Global {
	for _, o := range overloads {
		name += "." + o.Suffix()
	}
	return p.symbols.Declare(name, t)
}
