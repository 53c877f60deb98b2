package translator

import (
	"context"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/fold"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func (u *unit) hasFeature(name string) bool {
	needs, known := u.Target.Features[name]
	return known && (needs == "" || slices.Contains(u.features, needs))
}

// foldFeatures answers each pnacl_has_feature, and removes the side that is dead.
// A name that this translator does not know is absent, so a newer pexe takes its plain path.
func (u *unit) foldFeatures(context.Context) error {
	present := map[string]bool{}
	for _, g := range u.module.Globals {
		name, isFeature := strings.CutPrefix(g.Name, abi.FeaturePrefix)
		if !isFeature {
			continue
		}
		present[name] = u.hasFeature(name)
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
