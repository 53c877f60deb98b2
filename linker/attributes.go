package linker

// Attributes and pragmas that clang leaves to a code generator or a native linker.

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// placeBySectionPragma gives a variable the section that "#pragma clang section" names for its kind.
func placeBySectionPragma(g *ir.Global) {
	if g.Kind != ir.Variable || g.Attrs == nil || g.Init == nil || g.Section != "" || g.ThreadLocal != 0 {
		return
	}
	kind := "data"
	if g.Constant {
		kind = "rodata" // as in a static link, where no constant is relocated at run time
	} else if g.Init.IsZero() {
		kind = "bss"
	}
	g.Section, _ = g.Attrs.OfFunc().Lookup(kind + "-section")
}

// unhonoured lists the attributes that ask for a protection which no translation gives.
var unhonoured = []struct {
	name, consequence string
	is                func(ir.Attr) bool
}{
	{"zero_call_used_regs", "registers keep their values when it returns", func(a ir.Attr) bool {
		return a.Key == "zero-call-used-regs" && a.Value != "skip"
	}},
	{"speculative_load_hardening", "its loads may run speculatively", func(a ir.Attr) bool {
		return a.Kind == ir.AttrSpeculativeLoadHardening
	}},
}

// checkAttributes reports what the merged program asks for in vain.
func (l *link) checkAttributes(context.Context) error {
	var errs []error
	warned, bounded := map[string]bool{}, map[string]bool{}
	for _, g := range l.module.Globals {
		for _, prefix := range [...]string{"__start_", "__stop_"} {
			if section, found := strings.CutPrefix(g.Name, prefix); found && section != "" && g.IsDeclaration() {
				bounded[section] = true
			}
		}
	}
	for _, f := range l.module.Functions() {
		for _, u := range unhonoured {
			if !warned[u.name] && slices.ContainsFunc(f.Attrs.OfFunc(), u.is) {
				warned[u.name] = true
				l.warn("%v", diag.Errorf(f.Pos(), "the attribute %s has no effect on %s (%s): %s", u.name, demangle.Filter(f.Name), f.Origin, u.consequence))
			}
		}
		if bounded[f.Section] {
			delete(bounded, f.Section)
			errs = append(errs, diag.Errorf(f.Pos(), "the program names the bounds of section %s, which holds the function %s (%s)", f.Section, demangle.Filter(f.Name), f.Origin).
				Note("code lies outside the program's memory; put pointers to the functions in the section"))
		}
	}
	return errors.Join(errs...)
}
