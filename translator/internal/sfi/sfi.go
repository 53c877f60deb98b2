// Package sfi confines a pexe by software fault isolation. It is the Machine for which package lower makes native code.
//
// Every address is a 32-bit number that is extended or masked, and then added to the sandbox's base. Guards on both
// sides catch what an addressing mode adds. Return addresses, tables of functions and the thread's words lie outside,
// where no such address reaches. The load of an i32 through the pointer %p becomes:
//
//	in a nexe, and on a 32-bit ISA    load i32, ptr (inttoptr %confined)
//	in a module for x86-64            load i32, ptr addrspace(256) (inttoptr %confined), which llc prefixes with %gs
//	in any other module               load i32, ptr (gep i8, (the base register), %confined)
//
// Nothing here is trusted: package ircheck checks the result.
package sfi

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// machine implements lower.Machine.
type machine struct {
	runtimeAccess
	target *isa.Target
	word   *ir.Type
	out    *ir.Module

	symbols *ir.Symbols
	taken   map[string]int           // how often each symbol has been asked for
	bases   map[*ir.Global]*ir.Value // the base register, in each function that has read it
}

// Apply translates the functions of pexe that can run, into a module that holds a descriptor for the runtime.
func Apply(pexe *ir.Module, layout *lower.Layout, target *isa.Target) *ir.Module {
	out := &ir.Module{Source: "pexe", Triple: target.Triple, DataLayout: target.DataLayout}
	m := &machine{
		target: target, word: ir.Int(target.Bits), out: out, symbols: out.Symbols(),
		taken: map[string]int{}, bases: map[*ir.Global]*ir.Value{},
	}
	if target.IsModule {
		m.runtimeAccess = hostedRuntime{m}
	} else {
		m.runtimeAccess = linkRuntime(m)
	}
	program := lower.NewProgram(pexe, layout, target, m, out)
	program.DescribeVariables(m.describe(pexe, layout, program))
	if m.usesSegment() {
		for _, f := range out.Functions() {
			hideAtomicResults(f)
			fenceStores(f)
		}
	}
	return out
}
