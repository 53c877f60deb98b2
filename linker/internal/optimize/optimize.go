// Package optimize holds the passes that need the whole program. They run before LLVM's optimizer, and instead of it
// at level 0.
package optimize

import (
	"context"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/fold"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
)

// Options describe one run.
type Options struct {
	Exported map[string]bool // the names that are used from outside the module
	Level    int
}

// newPass makes a pass that runs at minLevel and above.
func newPass(name string, minLevel int, run func(*program)) pass.Pass[*program] {
	return pass.Pass[*program]{
		Name: name,
		When: func(p *program) bool { return p.level >= minLevel },
		Run: func(p *program, _ context.Context) error {
			run(p)
			return nil
		},
	}
}

// passes run in this order. Each says why it stands where it does.
var passes = []pass.Pass[*program]{
	// First: only what is internal has all its uses in view.
	newPass("internalize", 0, internalize),
	// Before constants: libc tests for its optional parts this way.
	newPass("null-absent", 1, nullAbsent),
	// Before constants too, which act on the answers.
	newPass("answer-questions", 0, answerQuestions),
	newPass("constant-propagation", 1, eachFunction(fold.Constants)),
	// It acts on the constants just found.
	newPass("branch-folding", 1, eachFunction(fold.Branches)),
	// Folded branches leave their conditions unused.
	newPass("dead-code", 1, eachFunction(fold.DeadCode)),
	// Anywhere: it only needs to see that nothing starts a thread.
	newPass("plain-counters", 0, plainCounters),
	// Last: the others remove references.
	newPass("dead-strip", 0, deadStrip),
}

type program struct {
	*ir.Module
	level    int
	exported map[string]bool
	labelled map[*ir.Global]bool // the functions with a label whose address is taken
}

// IR is the module, for the pass runner.
func (p *program) IR() *ir.Module { return p.Module }

// Run optimizes m, whose bodies must all be loaded.
func Run(ctx context.Context, m *ir.Module, o Options) error {
	return pass.Run(ctx, &program{Module: m, exported: o.Exported, level: o.Level}, passes)
}

// Passes lists the names of the passes.
func Passes() []string { return pass.Names(passes) }

// eachFunction applies a pass to the functions that may be optimized.
func eachFunction(run func(*ir.Global)) func(*program) {
	return func(p *program) {
		if p.labelled == nil {
			p.labelled = findLabelled(p.Module)
		}
		for f := range p.EachFunction() {
			if !f.Attrs.OfFunc().Has(ir.AttrOptNone) && !p.labelled[f] {
				run(f)
			}
		}
	}
}

func findLabelled(m *ir.Module) map[*ir.Global]bool {
	labelled := map[*ir.Global]bool{}
	m.EachConstant(func(v *ir.Value) {
		if v.Op == ir.OpBlockAddress {
			labelled[v.Args[0].Global] = true
		}
	})
	return labelled
}
