// Package sfi confines a pexe by software fault isolation. It is the Machine for which package lower makes native code.
//
// Every address is a 32-bit number that is extended or masked. Guards on both sides of the sandbox catch what an addressing
// mode adds. Return addresses, tables of functions and the thread's words lie outside, where no such address reaches.
//
// Nothing here is trusted. The IR is only written so that llc's code for it is easy to validate: package repair mends what is
// left, and adds the sandbox's base in hosted code.
package sfi

import (
	"sync"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// machine implements lower.Machine.
type machine struct {
	target *isa.Target
	word   *ir.Type
	out    *ir.Module
	image  *Image

	declaring sync.Mutex // guards what follows, the module's list of globals, and the image's of services
	thread    *ir.Global // the thread block, once it is used as a variable
	symbols   *ir.Symbols
}

// Apply translates the functions of pexe that can run. It returns them, and what else their image must hold.
func Apply(pexe *ir.Module, layout *lower.Layout, target *isa.Target, options lower.Options) (*ir.Module, *Image) {
	out := &ir.Module{Source: "pexe", Triple: target.Triple, DataLayout: target.DataLayout}
	m := &machine{target: target, word: ir.Int(target.Bits), out: out, image: new(Image), symbols: out.Symbols()}
	lower.AdoptInlinedLines(pexe)
	program := lower.NewProgram(pexe, layout, target, m, out)
	program.Options = options
	m.describe(pexe, layout, program)
	if len(pexe.NamedNodes("llvm.dbg.cu")) > 0 {
		program.DescribeVariables(m.debugThreadPointer())
		correctMetadata(out)
		m.describeCalls()
		m.image.Pointers = program.FunctionPointers()
	}
	functions := out.Functions()
	lower.InParallel(options.Threads, len(functions), func(i int) {
		f := functions[i]
		m.boundSizes(f)
		m.steer(f)
		if target.IsRISCV() && !target.IntegerOnly {
			disguiseDoubles(f)
		}
	})
	m.flattenSignatures()
	joinDebugLines(out)
	return out, m.image
}
