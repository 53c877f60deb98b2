package linker

import (
	"maps"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// suggest adds to the error for an undefined symbol what the user most likely meant.
func (l *link) suggest(err *diag.Error, s *symbol) {
	for _, o := range l.objects {
		if g := o.module.Find(s.name); g != nil && g.Linkage.IsLocal() && !o.libc {
			err.Note("%s defines it, but as static", o.name)
			return
		}
	}
	homes := l.definedNames()
	names := slices.Sorted(maps.Keys(homes))
	base := baseName(s.name)
	// Most names can be ruled out without demangling them.
	last := base[strings.LastIndex(base, ":")+1:]
	for _, name := range names {
		if !strings.Contains(name, last) || baseName(name) != base {
			continue
		}
		err.Note("did you mean %s? defined in %s", readable(name), homes[name])
		if name == base || s.name == base {
			err.Note(`one of them is C and the other C++: declare it extern "C"`)
		}
		return
	}
	switch near := diag.Nearest(s.name, names); {
	case near != "":
		err.Note("did you mean %s? defined in %s", readable(near), homes[near])
	case isCxxRuntime(s.name):
		err.Note("it belongs to the C++ library: link with pnacl c++")
	case strings.HasPrefix(s.name, "_ZTV"):
		err.Note("a vtable comes with the first virtual function of its class that is not inline: define that one")
	}
}

// definedNames maps each name that an input defines to that input.
func (l *link) definedNames() map[string]string {
	homes := map[string]string{}
	for name, s := range l.symbols.byName {
		if s.strength > undefined {
			homes[name] = s.object.name
		} else if s.first != nil && s.first.module == nil {
			homes[name] = s.first.name
		}
	}
	return homes
}

// baseName is a name without the parameters that C++ adds to it.
func baseName(name string) string {
	return demangle.Filter(name, demangle.NoParams, demangle.MaxLength(12))
}

func isCxxRuntime(name string) bool {
	prefixes := []string{"_ZSt", "_ZNSt", "_ZNKSt", "_Znw", "_Zna", "_Zdl", "_Zda", "_ZTVN10__cxxabiv", "__cxa_", "__gxx_"}
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}
