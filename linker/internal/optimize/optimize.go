// Package optimize holds the passes that need the whole program. They run before LLVM's optimizer, and instead of it
// at level 0.
package optimize

import (
	"fmt"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/fold"
)

// Options describe one run.
type Options struct {
	Exported map[string]bool // the names that are used from outside the module
	Level    int
}

type pass struct {
	name     string
	minLevel int
	run      func(*program)
}

// passes run in this order. Each says why it stands where it does.
var passes = []pass{
	// First: only what is internal has all its uses in view.
	{"internalize", 0, internalize},
	// Before constants: libc tests for its optional parts this way.
	{"null-absent", 1, nullAbsent},
	{"constant-propagation", 1, eachFunction(fold.Constants)},
	// It acts on the constants just found.
	{"branch-folding", 1, eachFunction(fold.Branches)},
	// Folded branches leave their conditions unused.
	{"dead-code", 1, eachFunction(fold.DeadCode)},
	// Last: the others remove references.
	{"dead-strip", 0, deadStrip},
}

type program struct {
	*ir.Module
	exported map[string]bool
	labelled map[*ir.Global]bool // the functions with a label whose address is taken
}

// Run optimizes m, whose bodies must all be loaded. Under test it checks m after each pass.
func Run(m *ir.Module, o Options) error {
	p := &program{Module: m, exported: o.Exported}
	for _, pass := range passes {
		if o.Level < pass.minLevel {
			continue
		}
		pass.run(p)
		if !testing.Testing() {
			continue
		}
		if err := ir.Check(m); err != nil {
			return fmt.Errorf("after the pass %s: %w", pass.name, err)
		}
	}
	return nil
}

// eachFunction applies a pass to the functions that may be optimized.
func eachFunction(run func(*ir.Global)) func(*program) {
	return func(p *program) {
		if p.labelled == nil {
			p.labelled = findLabelled(p.Module)
		}
		for _, f := range p.Functions() {
			if !f.Attrs.OfFunc().Has(ir.AttrOptNone) && !p.labelled[f] {
				run(f)
			}
		}
	}
}

func findLabelled(m *ir.Module) map[*ir.Global]bool {
	labelled, seen := map[*ir.Global]bool{}, map[*ir.Value]bool{}
	visit := func(v *ir.Value) {
		if v.Op == ir.OpBlockAddress {
			labelled[v.Args[0].Global] = true
		}
	}
	for _, g := range m.Globals {
		if g.Init != nil {
			g.Init.Leaves(seen, visit)
		}
		for v := range g.Instructions() {
			for _, a := range v.Args {
				if len(a.Args) > 0 && !a.IsLocal() {
					a.Leaves(seen, visit)
				}
			}
		}
	}
	return labelled
}
