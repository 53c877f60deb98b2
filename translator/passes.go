package translator

import (
	"context"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/translator/internal/ircheck"
	"github.com/rules-pnacl/pnacl/translator/internal/mimicry"
	"github.com/rules-pnacl/pnacl/translator/internal/sandbox"
)

// unit is one pexe on its way to one ISA.
type unit struct {
	Options
	llvm        *llvm.Tools
	pexe        []byte
	module      *ir.Module // the pexe's, until the sandbox pass; then the native one
	layout      *sandbox.Layout
	features    []string       // what the CPU has, once cpuFeatures has asked
	annotations *dwarf.Tracker // nil if there are none
}

// passes lead from a pexe to the IR that llc gets. No opt runs here: the pexe is optimized already, and
// without it the checker sees exactly what the sandbox pass wrote.
var passes = []struct {
	name string
	run  func(*unit, context.Context) error
}{
	{"read and verify", (*unit).read},
	{"lay out", (*unit).layOut}, // before anything that depends on the ISA, so that addresses do not
	{"fit the CPU", (*unit).fitCPU},
	{"harden", (*unit).harden}, // on the very IR that the link checked
	{"fold features", (*unit).foldFeatures},
	{"track annotations", (*unit).trackAnnotations}, // once the control flow is final
	{"sandbox", (*unit).sandbox},
	{"form mimicry regions", (*unit).formRegions},   // on confined addresses
	{"check confinement", (*unit).checkConfinement}, // last: nothing may change the IR after it
}

// finishes change the linked nexe. None may touch what is loaded into memory.
var finishes = []struct {
	name string
	run  func(*unit, context.Context, []byte) ([]byte, error)
}{
	{"size pointers in DWARF", (*unit).sizePointers},
	{"describe annotations", (*unit).describeAnnotations},
}

func (u *unit) runPasses(ctx context.Context) error {
	for _, p := range passes {
		end := timing.Phase(ctx, "translate: "+p.name)
		err := p.run(u, ctx)
		end()
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) finish(ctx context.Context, nexe []byte) (_ []byte, err error) {
	for _, f := range finishes {
		end := timing.Phase(ctx, "translate: "+f.name)
		nexe, err = f.run(u, ctx, nexe)
		end()
		if err != nil {
			return nil, err
		}
	}
	return nexe, nil
}

func (u *unit) read(context.Context) (err error) {
	u.module, err = abi.ReadPexe(u.pexe)
	return err
}

func (u *unit) layOut(context.Context) error {
	u.layout = sandbox.LayOut(u.module)
	// llc reads each byte into a word, of an array that grows by doubling.
	const memoryPerByte = 16
	size := u.layout.ImageSize()
	if err := llvm.CheckMemory(size * memoryPerByte); err != nil {
		return fmt.Errorf("cannot translate %d MB of initialized data: %w\n  an array that is all zeros, or is filled at run time, costs nothing", size>>20, err)
	}
	return nil
}

func (u *unit) harden(context.Context) error {
	if abi.SecretMode(u.module) != "" {
		hardened := *u.Target
		hardened.CodeFlags = slices.Concat(hardened.CodeFlags, hardened.SecretFlags)
		u.Target = &hardened
	}
	return secret.Harden(u.module, u.Target)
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

func (u *unit) describeAnnotations(ctx context.Context, nexe []byte) ([]byte, error) {
	if u.annotations == nil {
		return nexe, nil
	}
	return u.annotations.Describe(ctx, u.llvm, nexe)
}

func (u *unit) sandbox(context.Context) error {
	u.module = sandbox.Apply(u.module, u.layout, u.Target)
	return nil
}

func (u *unit) formRegions(context.Context) error {
	if u.Target.Mimicry {
		mimicry.Apply(u.module)
	}
	return nil
}

func (u *unit) checkConfinement(context.Context) error {
	if err := ircheck.Check(u.module, u.Target); err != nil {
		return diag.Errorf(diag.Pos{}, "the translation for %s was refused: %v", u.Target.Name, err).
			Note("this is a fault in the translator; please report it, with the pexe")
	}
	return nil
}
