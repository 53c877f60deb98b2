// Package linker turns bitcode objects, archives and LLVM IR into a portable executable.
//
// Symbols resolve as in a static ELF link, but that archives may come in any order. Only the functions that the
// program can reach are decoded. They are merged into one module, optimized as a whole, and legalized: lowered to the ABI.
package linker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/linker/internal/irimport"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
	"github.com/rules-pnacl/pnacl/linker/internal/optimize"
)

type phase = pass.Pass[*link]

// phases is the whole link, in order. Up to "merge" a phase works on objects and symbols, then on link.module.
var phases = []phase{
	{Name: "read", Run: (*link).readInputs},
	{Name: "read headers", When: isLibrary, Run: (*link).readHeaders},
	{Name: "resolve", Run: (*link).resolve},
	{Name: "mark live", Run: (*link).markLive},
	{Name: "check exports", When: isLibrary, Run: (*link).checkExportKinds},
	{Name: "check symbols", Run: (*link).checkSymbols},
	{Name: "describe interface", When: isLibrary, Run: (*link).describeInterface},
	{Name: "explain", Run: (*link).explain},
	{Name: "check marked functions", When: executable, Run: (*link).checkMarkedFunctions},
	{Name: "merge", Run: (*link).merge},
	{Name: "point imports at host", When: isLibrary, Run: (*link).pointImportsAtHost},
	{Name: "strip debug", When: stripping(StripDebug), Run: edit((*ir.Module).StripDebug)},
	{Name: "describe edges", When: executable, Run: edit(describeEdges)}, // some may be those of a function that was replaced
	{Name: "check", When: executable, Run: onModule(ir.Check)},

	// A pass that must see the whole program as its source wrote it goes here.
	{Name: "check attributes", When: executable, Run: (*link).checkAttributes},
	{Name: "match annotations", When: executable, Run: (*link).matchAnnotations},
	{Name: "rank constructors", When: executable, Run: (*link).rankConstructors},
	{Name: "forget wrapped effects", When: wrapping, Run: (*link).forgetWrappedEffects},
	{Name: "stack roots", When: keepingRoots, Run: edit(legalize.KeepStackRoots)},
	{Name: "keep thread starter", When: executable, Run: (*link).keepThreadStarter},
	{Name: "note public names", When: executable, Run: (*link).notePublicNames},
	{Name: "optimize", When: executable, Run: (*link).optimize},
	{Name: "check signatures", When: executable, Run: (*link).checkSignatures},
	{Name: "prepare", When: executable, Run: (*link).prepare}, // with aliases gone, it sees every direct call
	{Name: "prepare secrets", When: executable, Run: (*link).prepareSecrets},
	{Name: "trap at canaries", When: linearizing, Run: edit(legalize.TrapAtCanaries)},
	{Name: "keep debuggable", When: executable, Run: (*link).keepDebuggable},
	{Name: "opt", When: needsOpt, Run: (*link).runOpt},
	{Name: "hide exposed", When: executable, Run: (*link).hideExposed},
	{Name: "lower barriers", When: executable, Run: onModule(irimport.LowerBarriers)},
	{Name: "remove optimization barriers", When: executable, Run: edit(annotation.RemoveOptimizationBarriers)},
	{Name: "keep secrets apart", When: executable, Run: edit(marks.AfterOpt)},
	{Name: "mark arrays", When: executable, Run: edit(marks.Arrays)},

	// A pass that must see the final code, with LLVM's types and intrinsics still in it, goes here.
	{Name: "simplify", When: executable, Run: (*link).legalize},
	{Name: "track secrets", When: executable, Run: (*link).trackSecrets}, // on the code that the translator will see
	{Name: "list annotations", When: executable, Run: onModule(annotation.ListOnce)},
	{Name: "use public names", When: executable, Run: (*link).usePublicNames},
	{Name: "strip names", When: stripping(StripAll), Run: edit(stripNames)},
	{Name: "attach interface", When: isLibrary, Run: (*link).attachInterface},
	{Name: "verify", When: executable, Run: onModule(abi.Verify)},
	{Name: "write", Run: (*link).write},
}

func executable(l *link) bool   { return !l.Relocatable }
func keepingRoots(l *link) bool { return l.StackRoots }
func needsOpt(l *link) bool     { return !l.Relocatable && (l.OptLevel > 0 || l.needsVerifier) }

func linearizing(l *link) bool {
	return !l.Relocatable && l.Secret == secret.Linearize && marks.Present(l.module)
}

func stripping(level Strip) func(*link) bool {
	return func(l *link) bool { return l.Strip >= level }
}

func onModule(run func(*ir.Module) error) func(*link, context.Context) error {
	return func(l *link, _ context.Context) error { return run(l.module) }
}

func edit(run func(*ir.Module)) func(*link, context.Context) error {
	return onModule(func(m *ir.Module) error {
		run(m)
		return nil
	})
}

// link is the state of one link.
type link struct {
	Config
	objects   []*object
	members   []*member
	symbols   *symbolTable
	live      *liveness
	standIns  []*symbol // that libc lacks, and has a stand-in for
	library   library
	debugging debugging
	exported  map[string]bool // the names that stay visible through optimization
	// needsVerifier says that some IR has never been through LLVM, which alone knows the types of its intrinsics.
	needsVerifier  bool
	clashes        []string // the module flags that were warned of
	warned         bool
	secretWarnings []*diag.Error
	module         *ir.Module
	output         []byte
}

// IR is the program, once the objects are merged.
func (l *link) IR() *ir.Module { return l.module }

// Passes lists the names of the link's passes that have IR to show, as the driver's --print-after takes them.
func Passes() []string {
	names := pass.Names(phases)
	return slices.Concat(names[slices.Index(names, "merge"):], optimize.Passes(), legalize.Passes())
}

// Link returns the portable executable, or the merged object, that config describes. If several things are wrong,
// the error joins them as errors.Join does.
func Link(ctx context.Context, config Config) ([]byte, error) {
	if config.OptLevel < 0 || config.OptLevel > 3 {
		return nil, fmt.Errorf("the optimization level is %d, not one of 0 to 3", config.OptLevel)
	}
	if err := config.checkLibraryOptions(); err != nil {
		return nil, err
	}
	if config.Library && (config.ImportUndefined || len(config.AllowUndefined) > 0) {
		more, err := undefinedFunctions(ctx, config)
		if err != nil {
			return nil, err
		}
		config.Imports = slices.Concat(config.Imports, more)
	}
	return run(ctx, config, phases)
}

func run(ctx context.Context, config Config, phases []phase) ([]byte, error) {
	l := &link{Config: config, exported: map[string]bool{}}
	if err := pass.Run(pass.Within(ctx, "link"), l, phases); err != nil {
		return nil, err
	}
	if l.FatalWarnings && l.warned {
		return nil, errors.New("the link has warnings, which --fatal-warnings makes errors")
	}
	return l.output, nil
}

func (l *link) prepare(ctx context.Context) error  { return legalize.Prepare(ctx, l.module) }
func (l *link) legalize(ctx context.Context) error { return legalize.Run(ctx, l.module) }

func (l *link) optimize(ctx context.Context) error {
	return optimize.Run(ctx, l.module, optimize.Options{Exported: l.exported, Level: l.OptLevel})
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
