package linker

// By default an undefined symbol is an error. Options make it null, as if it were weak, or an import of a library.

import (
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// isOptional reports whether a link can do without a symbol at all.
func (l *link) isOptional(s *symbol, uses []use) bool {
	return s.name != "main" && len(uses) > 0 && !slices.Contains(l.entryPoints(), s.name) &&
		!slices.ContainsFunc(uses, func(u use) bool { return u.object == l.library.glue })
}

// excuseMissing drops the symbols that may stay undefined, and warns of them if that is asked for.
func (l *link) excuseMissing(missing []*symbol, uses map[*symbol][]use) []*symbol {
	warnings := 0
	missing = slices.DeleteFunc(missing, func(s *symbol) bool {
		switch {
		case !l.isOptional(s, uses[s]):
			return false
		case l.Unresolved == Ignore || slices.Contains(l.AllowUndefined, s.name):
			return true
		case l.Unresolved == Warn:
			if warnings++; warnings <= maxErrors {
				l.warn("%v", l.undefinedError(s, uses[s]))
			}
			return true
		}
		return false
	})
	if warnings > maxErrors {
		l.warn("%d more symbols are undefined", warnings-maxErrors)
	}
	return missing
}

// undefinedFunctions lists what a library would have to import. Imports are chosen before symbols are resolved, so
// this takes a trial link.
func undefinedFunctions(ctx context.Context, config Config) (names []string, err error) {
	config.Log = nil
	l := &link{Config: config, exported: map[string]bool{}}
	marked := slices.IndexFunc(phases, func(p phase) bool { return p.Name == "mark live" })
	if err := pass.Run(pass.Within(ctx, "find imports"), l, phases[:marked+1]); err != nil {
		return nil, err
	}
	missing, uses, err := l.findMissing()
	for _, s := range missing {
		wanted := l.ImportUndefined || slices.Contains(l.AllowUndefined, s.name)
		if wanted && s.live && l.isOptional(s, uses[s]) && s.global.Kind == ir.Function && cdecl.IsIdentifier(s.name) {
			names = append(names, s.name)
		}
	}
	return names, err
}
