// Package linker turns bitcode objects, archives and LLVM IR into a portable executable.
//
// Symbols resolve as in a static ELF link, but that archives may come in any order. Only the functions that the
// program can reach are decoded. They are merged into one module, optimized as a whole, and simplified to the ABI.
package linker

import (
	"context"
	"errors"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/linker/internal/irimport"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
	"github.com/rules-pnacl/pnacl/linker/internal/optimize"
)

type phase struct {
	name string
	when func(*link) bool
	run  func(*link, context.Context) error
}

// phases is the whole link, in order. Up to "merge" a phase works on objects and symbols, then on link.module.
var phases = []phase{
	{"read", always, (*link).readInputs},
	{"resolve", always, (*link).resolve},
	{"mark live", always, (*link).markLive},
	{"check symbols", always, (*link).checkSymbols},
	{"explain", always, (*link).explain},
	{"merge", always, (*link).merge},
	{"strip debug", stripping(StripDebug), edit((*ir.Module).StripDebug)},
	{"check", executable, onModule(ir.Check)},

	// A pass that must see the whole program as its source wrote it goes here.
	{"check attributes", executable, (*link).checkAttributes},
	{"match annotations", executable, (*link).matchAnnotations},
	{"rank constructors", executable, (*link).rankConstructors},
	{"distrust wrapped", wrapping, (*link).distrustWrapped},
	{"stack roots", keepingRoots, edit(legalize.KeepStackRoots)},
	{"optimize", executable, (*link).optimize},
	{"prepare", executable, onModule(legalize.Prepare)}, // with aliases gone, it sees every direct call
	{"prepare secrets", executable, (*link).prepareSecrets},
	{"trap at canaries", linearizing, edit(legalize.TrapAtCanaries)},
	{"opt", needsOpt, (*link).runOpt},
	{"lower barriers", executable, onModule(irimport.LowerBarriers)},
	{"lift veils", executable, edit(annotation.Unveil)},
	{"keep secrets apart", executable, edit(secret.AfterOpt)},

	// A pass that must see the final code, with LLVM's types and intrinsics still in it, goes here.
	{"simplify", executable, onModule(legalize.Run)},
	{"track secrets", executable, (*link).trackSecrets}, // on the code that the translator will see
	{"settle annotations", executable, onModule(annotation.Settle)},
	{"strip names", stripping(StripAll), edit(stripNames)},
	{"verify", executable, onModule(abi.Verify)},
	{"write", always, (*link).write},
}

func always(*link) bool         { return true }
func executable(l *link) bool   { return !l.Relocatable }
func keepingRoots(l *link) bool { return l.StackRoots }
func needsOpt(l *link) bool     { return !l.Relocatable && (l.OptLevel > 0 || l.unvetted) }

func linearizing(l *link) bool {
	return !l.Relocatable && l.Secret == secret.Linearize && secret.Present(l.module)
}

func stripping(level Strip) func(*link) bool {
	return func(l *link) bool { return l.Strip >= level }
}

func onModule(pass func(*ir.Module) error) func(*link, context.Context) error {
	return func(l *link, _ context.Context) error { return pass(l.module) }
}

func edit(pass func(*ir.Module)) func(*link, context.Context) error {
	return onModule(func(m *ir.Module) error {
		pass(m)
		return nil
	})
}

// link is the state of one link.
type link struct {
	Config
	objects  []*object
	members  []*member
	symbols  *symbolTable
	live     *liveness
	exported map[string]bool // the names that stay visible through optimization
	// unvetted says that some IR has never been through LLVM, which alone knows the types of its intrinsics.
	unvetted bool
	clashes  []string // the module flags that were warned of
	warned   bool
	module   *ir.Module
	output   []byte
}

// Link returns the portable executable, or the merged object, that config describes. If several things are wrong,
// the error joins them as errors.Join does.
func Link(ctx context.Context, config Config) ([]byte, error) {
	if config.OptLevel < 0 || config.OptLevel > 3 {
		return nil, fmt.Errorf("the optimization level is %d, not one of 0 to 3", config.OptLevel)
	}
	return run(ctx, config, phases)
}

func run(ctx context.Context, config Config, phases []phase) ([]byte, error) {
	l := &link{Config: config, exported: map[string]bool{}}
	for _, phase := range phases {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !phase.when(l) {
			continue
		}
		end := timing.Phase(ctx, "link: "+phase.name)
		err := phase.run(l, ctx)
		end()
		if err != nil {
			return nil, err
		}
	}
	if l.FatalWarnings && l.warned {
		return nil, errors.New("the link has warnings, which --fatal-warnings makes errors")
	}
	return l.output, nil
}

func (l *link) optimize(context.Context) error {
	return optimize.Run(l.module, optimize.Options{Exported: l.exported, Level: l.OptLevel})
}

func (l *link) write(context.Context) (err error) {
	l.output, err = bitcode.Write(l.module)
	return err
}

func (l *link) warn(format string, args ...any) {
	if l.warned = true; l.Log != nil {
		_, _ = fmt.Fprintf(l.Log, "pnacl: warning: "+format+"\n", args...)
	}
}
