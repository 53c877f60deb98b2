package translate

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/fold"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/isa"
	"github.com/rules-pnacl/pnacl/internal/llvm"
)

// foldFeatures answers each pnacl_has_feature, and removes the side that is dead.
// A name that this translator does not know is absent, so a newer pexe takes its plain path.
func (u *unit) foldFeatures(ctx context.Context) error {
	present := map[string]bool{}
	enabled := sync.OnceValues(func() ([]string, error) { return llvmFeatures(ctx, u.llvm, u.Target) })
	for _, g := range u.module.Globals {
		name, isFeature := strings.CutPrefix(g.Name, abi.FeaturePrefix)
		if !isFeature {
			continue
		}
		needs, known := u.Target.Features[name]
		if present[name] = known; needs != "" {
			all, err := enabled()
			if err != nil {
				return err
			}
			present[name] = slices.Contains(all, "+"+needs)
		}
	}
	if len(present) == 0 {
		return nil
	}
	for _, f := range u.module.Functions() {
		answers := map[*ir.Value]*ir.Value{}
		for v := range f.Instructions() {
			if name, ok := strings.CutPrefix(v.CalleeName(), abi.FeaturePrefix); ok {
				answers[v] = ir.Const32(0)
				if present[name] {
					answers[v] = ir.Const32(1)
				}
			}
		}
		if len(answers) > 0 {
			f.Replace(answers)
			f.RemoveValues(func(v *ir.Value) bool { return answers[v] != nil })
			fold.Function(f)
		}
	}
	return nil
}

var targetFeatures = regexp.MustCompile(`"target-features"="([^"]*)"`)

// llvmFeatures asks clang what the target's CPU has: only LLVM knows every CPU, and what each attribute implies.
func llvmFeatures(ctx context.Context, tools *llvm.Tools, target *isa.Target) ([]string, error) {
	args := append(target.CPUFlags(), "-S", "-emit-llvm", "-w", "-x", "c", "-", "-o", "-")
	for f := range strings.SplitSeq(target.LLVMFeatures(), ",") {
		args = append(args, "-Xclang", "-target-feature", "-Xclang", f)
	}
	text, err := tools.Filter(ctx, llvm.Command{Tool: "clang", Args: args}, []byte("void f(void) {}"))
	if err != nil {
		return nil, err
	}
	match := targetFeatures.FindSubmatch(text)
	if match == nil {
		return nil, nil
	}
	return strings.Split(string(match[1]), ","), nil
}
