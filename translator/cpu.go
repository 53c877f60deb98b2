package translator

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// fitCPU adapts the target to a CPU that is not the baseline.
func (u *unit) fitCPU(ctx context.Context) error {
	if u.Target.IsBaseline() {
		return nil
	}
	features, err := u.cpuFeatures(ctx)
	// No kernel need serve a misaligned vector access, so with vectors llc must not believe what a pexe claims.
	if u.Target.StrictAlign && (slices.Contains(features, isa.UnalignedScalars) || slices.Contains(features, "zve32x")) {
		lenient := *u.Target
		lenient.StrictAlign, lenient.Required = false, append(slices.Clip(lenient.Required), "+"+isa.UnalignedScalars)
		u.Target, u.features = &lenient, append(features, isa.UnalignedScalars)
	}
	return err
}

var targetFeatures = regexp.MustCompile(`"target-features"="([^"]*)"`)

// cpuFeatures asks clang what the target's CPU has: only LLVM knows every CPU, and what each attribute implies.
func (u *unit) cpuFeatures(ctx context.Context) ([]string, error) {
	if u.features != nil {
		return u.features, nil
	}
	args := append(u.Target.CPUFlags(), "-S", "-emit-llvm", "-w", "-x", "c", "-", "-o", "-")
	for f := range strings.SplitSeq(u.Target.LLVMFeatures(), ",") {
		args = append(args, "-Xclang", "-target-feature", "-Xclang", f)
	}
	text, err := llvm.At(u.Toolchain.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args}, []byte("void f(void) {}"))
	if err != nil {
		return nil, err
	}
	if match := targetFeatures.FindSubmatch(text); match != nil {
		for f := range strings.SplitSeq(string(match[1]), ",") {
			if name, has := strings.CutPrefix(f, "+"); has {
				u.features = append(u.features, name)
			}
		}
	}
	return u.features, nil
}
