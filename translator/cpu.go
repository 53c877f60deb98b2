package translator

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// fitCPU leaves of a CPU that is not the baseline only what the validator knows.
func (u *unit) fitCPU(ctx context.Context) error {
	if u.Target.IsBaseline() || u.Target.IsWasm() {
		return nil
	}
	features, err := u.cpuFeatures(ctx)
	if err != nil {
		return err
	}
	u.Target, u.features = u.Target.Using(features)
	u.Target.StrictAlign = u.Target.StrictAlign && !slices.Contains(u.features, isa.UnalignedScalars)
	return nil
}

var targetFeatures = regexp.MustCompile(`"target-features"="([^"]*)"`)

// cpuFeatures asks clang what the target's CPU has: only LLVM knows every CPU, and what each attribute implies.
func (u *unit) cpuFeatures(ctx context.Context) (features []string, err error) {
	args := append(u.Target.CPUFlags(), "-S", "-emit-llvm", "-w", "-x", "c", "-", "-o", "-")
	for f := range strings.SplitSeq(u.Target.LLVMFeatures(), ",") {
		args = append(args, "-Xclang", "-target-feature", "-Xclang", f)
	}
	var messages strings.Builder
	text, err := llvm.At(u.Toolchain.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args, Stderr: &messages}, []byte("void f(void) {}"))
	// Of an attribute that it does not know, LLVM only warns.
	if first, _, _ := strings.Cut(messages.String(), "\n"); ctx.Err() == nil && first != "" {
		first, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(first, "clang: "), "error: "), " for this target")
		return nil, fmt.Errorf("%s for %s\n  list them with: llc -mtriple=%s -mcpu=help", first, u.Target.Name, u.Target.Triple)
	} else if err != nil {
		return nil, err
	}
	if match := targetFeatures.FindSubmatch(text); match != nil {
		for f := range strings.SplitSeq(string(match[1]), ",") {
			if name, has := strings.CutPrefix(f, "+"); has {
				features = append(features, name)
			}
		}
	}
	return features, nil
}
