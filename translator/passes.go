package translator

import (
	"context"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
	"github.com/rules-pnacl/pnacl/translator/internal/mimicry"
	"github.com/rules-pnacl/pnacl/translator/internal/sfi"
	"github.com/rules-pnacl/pnacl/translator/internal/wasm"
	"github.com/rules-pnacl/pnacl/translator/internal/widen"
)

// unit is one pexe on its way to one ISA.
type unit struct {
	Config
	Target *isa.Target // passes replace it with one that fits the pexe
	pexe   []byte
	module *ir.Module // the pexe's, until the sandbox pass; then the native one
	layout *lower.Layout

	image            *sfi.Image
	wasm             *wasm.Program  // in place of the image
	features         []string       // what the code may use beyond the ISA's baseline
	libraryInterface string         // "" in a program
	annotations      *dwarf.Tracker // nil if there are none
	coverage         []string       // the mapping, if there is one
}

func (u *unit) IR() *ir.Module { return u.module }

// passes lead from a pexe to the IR that llc gets. No opt runs here: the pexe is optimized already.
var passes = []pass.Pass[*unit]{
	{Name: "read and verify", Run: (*unit).read},
	{Name: "lay out", Run: (*unit).layOut}, // before anything that depends on the ISA, so that addresses do not
	{Name: "fit a library", Run: (*unit).fitLibrary, When: func(u *unit) bool { return abi.IsLibrary(u.module) }},
	{Name: "fit the CPU", Run: (*unit).fitCPU},
	{Name: "harden", Run: (*unit).harden}, // on the very IR that the link checked
	{Name: "fold features", Run: (*unit).foldFeatures},
	{Name: "widen vectors", Run: (*unit).widenVectors, When: (*unit).mayWiden},
	{Name: "track annotations", Run: (*unit).trackAnnotations}, // once the control flow is final
	{Name: "keep frame pointers", Run: (*unit).keepFramePointers},
	{Name: "sandbox", Run: (*unit).sandbox},
	{Name: "form mimicry regions", Run: (*unit).formRegions}, // on confined addresses
}

// Passes lists the names of the passes that have IR to show, as the driver's --print-after takes them.
func Passes() []string { return pass.Names(passes) }

func (u *unit) read(context.Context) (err error) {
	if u.module, err = abi.ReadPexe(u.pexe); err == nil {
		u.coverage = abi.CoverageMapping(u.module)
	}
	return err
}

func (u *unit) layOut(context.Context) error {
	u.layout = lower.LayOut(u.module)
	// The assembler, the linker and the validator each hold several copies.
	const memoryPerByte = 16
	size := u.layout.ImageSize()
	if err := llvm.CheckMemory(size * memoryPerByte); err != nil {
		return fmt.Errorf("cannot translate %d MB of initialized data: %w\n  an array that is all zeros, or is filled at run time, costs nothing", size>>20, err)
	}
	return nil
}

func (u *unit) fitLibrary(context.Context) (err error) {
	u.libraryInterface = abi.InterfaceJSON(u.module)
	u.Target, err = u.Target.ForModule()
	return err
}

func (u *unit) harden(context.Context) error {
	if abi.SecretMode(u.module) != "" {
		hardened := *u.Target
		hardened.CodeFlags = slices.Concat(hardened.CodeFlags, hardened.SecretFlags)
		u.Target = &hardened
	}
	defer u.layout.Extend(u.module) // by the same variables on every ISA
	return secret.Harden(u.module, u.Target)
}

// mayWiden leaves a hardened program as the link has checked it.
func (u *unit) mayWiden() bool {
	return u.OptLevel > 0 && u.hasFeature("simd256") && abi.SecretMode(u.module) == ""
}

func (u *unit) widenVectors(context.Context) error {
	for _, f := range u.module.Functions() {
		widen.Function(f)
	}
	return nil
}

func (u *unit) trackAnnotations(context.Context) (err error) {
	if u.annotations, err = dwarf.Track(u.module); u.annotations != nil {
		// A checker tells the calls of a function apart by the stack pointer, which must so be the same in all its body.
		tracked := *u.Target
		tracked.CodeFlags = append(slices.Clip(tracked.CodeFlags), "-enable-shrink-wrap=false")
		u.Target = &tracked
	}
	return err
}

func (u *unit) sandbox(context.Context) error {
	if u.Target.IsWasm() {
		var err error
		u.module, u.wasm, err = wasm.Lower(u.module, u.layout, u.Target, u.annotations != nil)
		return err
	}
	// Like the garbage collector's, these threads are too short-lived to ask for slots.
	options := lower.Options{Threads: u.Jobs.limit}
	// Symbols would slow llc's fast selector down, and the checks for leaks and the simulated ISA know only numbers.
	options.Relocate = u.OptLevel > 0 && !u.EmitBitcode && abi.SecretMode(u.module) == "" && !u.Target.Simulated
	u.module, u.image = sfi.Apply(u.module, u.layout, u.Target, options)
	return nil
}

func (u *unit) formRegions(context.Context) error {
	if u.Target.Mimicry {
		mimicry.Apply(u.module)
	}
	return nil
}
