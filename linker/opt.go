package linker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/secret"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/linker/internal/irimport"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// Loops are vectorized here, for the portable machine's 128 bits, and not for each ISA: after sandboxing
// LLVM can no longer tell which accesses overlap. The costs are those of a real CPU with 32-bit pointers and
// 128-bit vectors, which suit all five ISAs better than WebAssembly's. Straight code must gain a little more
// than LLVM asks for: ChaCha20 runs slower with the vectors that seem to gain least.
var vectorFlags = []string{"-mtriple=x86_64-unknown-linux-gnux32", "-mcpu=x86-64", "-slp-threshold=1"}

// unrollFlag unrolls as -O3 does, which speeds up short loops of floats and adds a few per cent to the size. A program with
// secrets goes without it, since llc then makes branches of more of its choices.
const unrollFlag = "-unroll-threshold=300"

// runOpt passes the whole program through LLVM's link-time pipeline, or at level 0 only through its verifier
// and the inliner of asm expressions.
func (l *link) runOpt(ctx context.Context) error {
	if l.OptLevel == 0 || !marks.Present(l.module) {
		return l.opt(ctx, append(slices.Clip(vectorFlags), unrollFlag))
	}
	if err := l.notePublicCode(ctx); err != nil {
		return err
	}
	marks.Freeze(l.module, func(f *ir.Global) bool { return !marks.IsPublic(f) })
	if err := l.opt(ctx, vectorFlags); err != nil {
		return err
	}
	marks.Freeze(l.module, marks.IsFinished)
	if err := l.opt(ctx, slices.Concat(vectorFlags, marks.LinkFlags)); err != nil {
		return err
	}
	marks.Freeze(l.module, func(*ir.Global) bool { return false })
	return nil
}

// notePublicCode finds the code that never touches a secret, in a copy of the program that is not optimized.
func (l *link) notePublicCode(ctx context.Context) error {
	defer timing.Phase(ctx, "link: opt: find public code")()
	return secret.NotePublicCode(l.module, l.Secret, func(trial *ir.Module) error {
		if err := irimport.LowerBarriers(trial); err != nil {
			return err
		}
		annotation.RemoveOptimizationBarriers(trial)
		marks.AfterOpt(trial)
		marks.Arrays(trial)
		return legalize.Run(context.Background(), trial) // the user's options for passes are not for this copy
	})
}

func (l *link) opt(ctx context.Context, tuning []string) error {
	tools, err := l.toolchain()
	if err != nil {
		return err
	}
	dropTargetAttributes(l.module)
	input, err := bitcode.Write(l.module)
	if err != nil {
		return err
	}
	origins := make(map[string]string, len(l.module.Globals))
	for _, g := range l.module.Globals {
		origins[g.Name] = g.Origin
	}
	triple := l.module.Triple
	l.module = nil
	pipeline := fmt.Sprintf("lto<O%d>", l.OptLevel)
	if l.OptLevel == 0 {
		pipeline = "always-inline"
	}
	output, err := llvm.At(tools.LLVM).Filter(ctx, llvm.Command{Tool: "opt", Args: append([]string{
		"-passes=" + pipeline,
		// A call that opt invented would find its function already dropped.
		"-disable-simplify-libcalls",
		"-preserve-bc-uselistorder=false",
	}, tuning...)}, input)
	if err != nil {
		return err
	}
	if l.module, err = bitcode.Read(output); err != nil {
		return fmt.Errorf("reading the output of opt: %w", err)
	}
	l.module.Source, l.module.Triple = "", triple
	for _, g := range l.module.Globals {
		g.Origin = origins[g.Name]
	}
	return nil
}

// dropTargetAttributes removes what describes how one object was compiled. LLVM inlines only between functions
// that agree on these, and libc never agrees with a program.
func dropTargetAttributes(m *ir.Module) {
	cleaned := map[*ir.AttrList]*ir.AttrList{nil: nil}
	for _, g := range m.Globals {
		if _, done := cleaned[g.Attrs]; !done {
			cleaned[g.Attrs] = g.Attrs.WithFunc(g.Attrs.Func.Without(func(a ir.Attr) bool {
				return a.Key == "target-cpu" || a.Key == "target-features" || a.Key == "tune-cpu" ||
					strings.HasPrefix(a.Key, "no-builtin")
			}))
		}
		g.Attrs = cleaned[g.Attrs]
	}
}
