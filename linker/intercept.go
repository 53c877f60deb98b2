package linker

// A system library may define __interceptor_NAME. The program's references to NAME then lead there, as they would to
// a preloaded library's, and those of libc and the system libraries still lead to the real function. Unlike --wrap,
// this leaves a name alone if the program defines it, since its own function may be a different one.

import (
	"maps"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const interceptorPrefix = "__interceptor_"

// allocationOperator matches C++'s global new and delete.
var allocationOperator = lazy.MustCompile(`^_Z(n[wa]m|d[la]Pv)`)

func (o *object) isLibCXX() bool { return strings.HasPrefix(o.name, "libc++.a(") }

// interceptors gives the interceptor of each name that has one.
func (l *link) interceptors() map[string]string {
	found := map[string]string{}
	for _, m := range l.members {
		for _, name := range m.defines {
			if target, ok := strings.CutPrefix(name, interceptorPrefix); ok && m.libc {
				found[target] = name
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	ownOperators := false
	defined := func(name string) {
		ownOperators = ownOperators || found[name] != "" && allocationOperator.MatchString(name)
		delete(found, name)
	}
	for _, m := range l.members {
		for _, name := range m.defines {
			if !m.libc && !m.isLibCXX() {
				defined(name)
			}
		}
	}
	for _, o := range l.objects {
		for _, g := range o.module.Globals {
			if !o.libc && !g.Linkage.IsLocal() && !g.IsDeclaration() && g.Linkage != ir.AvailableExternally {
				defined(g.Name)
			}
		}
	}
	// libc++'s other operators call those that the program replaces.
	maps.DeleteFunc(found, func(name, _ string) bool { return ownOperators && allocationOperator.MatchString(name) })
	return found
}
