package linker

import (
	"context"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

func wrapping(l *link) bool { return len(l.Wrap) > 0 && !l.Relocatable }

// wrapBuiltins makes a function refer by name to the wrapped or intercepted functions that clang took for its own.
func (l *link) wrapBuiltins(p placed) {
	wrapped := l.Wrap
	for _, name := range [...]string{"memcpy", "memmove", "memset"} {
		if l.symbols.intercepts[name] != "" {
			wrapped = append(slices.Clip(wrapped), name)
		}
	}
	if len(wrapped) == 0 || p.object.libc {
		return
	}
	legalize.CallWrapped(p.global, wrapped, func(name string, t *ir.Type) *ir.Global {
		g := p.object.module.Add(ir.NewGlobal(ir.Function, name, t))
		g.Origin = p.object.name
		l.symbols.addReference(p.object, g)
		return g
	})
}

// withWrappers adds to a list of helpers the wrappers that lowering calls in their place.
func (l *link) withWrappers(helpers []string) []string {
	for _, name := range helpers {
		if legalize.IsSupportFunction(name) && slices.Contains(l.Wrap, name) {
			helpers = append(helpers, legalize.WrapperPrefix+name)
		}
	}
	return helpers
}

// forgetWrappedEffects keeps the optimizer from treating a wrapper as the function that it stands in for.
func (l *link) forgetWrappedEffects(context.Context) error {
	symbols := l.module.Symbols()
	var wrappers []*ir.Global
	for _, name := range slices.Compact(slices.Sorted(slices.Values(l.Wrap))) {
		if g := symbols.Find(legalize.WrapperPrefix + name); g != nil {
			wrappers = append(wrappers, g)
		}
		if short, isLong := strings.CutSuffix(name, "l"); isLong && symbols.Find("llvm."+short+".f64") != nil {
			l.warn("--wrap=%s may miss calls, which clang compiles as calls of %s; compile with -fno-builtin-%[1]s", name, short)
		}
	}
	legalize.ForgetEffects(l.module, wrappers)
	return nil
}
