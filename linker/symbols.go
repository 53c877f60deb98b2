package linker

// Each name has one symbol, which holds the strongest definition seen so far. All the objects on the command line
// are added first. Then members of archives follow, as fetch.go says.
//
// libc is static, but programs expect what a shared one does: their own definitions replace its, their weak
// references find its functions, and --wrap leaves its inner calls alone.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// strength orders the definitions of one name.
type strength uint8

const (
	undefined strength = iota
	spare              // a copy that serves if nothing else does: available_externally, or of a discarded comdat
	weak
	common
	strong
)

type symbol struct {
	name          string
	strength      strength
	global        *ir.Global // the definition, or else the first declaration
	object        *object    // that holds global
	first, inLibc *member    // the first that defines it among all archives, and in libc
	requested     *member
	needed        bool   // some reference to it is not weak
	probed        bool   // it has a stand-in, which a probe must not find
	align         uint64 // the largest among its commons
	live          bool
	liveFor       reason
}

type symbolTable struct {
	byName     map[string]*symbol
	of         map[*ir.Global]*symbol // for each global that is not local
	comdats    map[string]*object     // whose group of that name is kept
	wraps      map[string]string
	intercepts map[string]string
	defsym     map[string]string
	pending    requests
	duplicates []duplicate
}

type duplicate struct {
	symbol *symbol
	global *ir.Global
	object *object
}

// symbolName undoes clang's renaming of a main that has two parameters, and of fork under --coverage.
func symbolName(name string) string {
	switch name {
	case "__main_argc_argv":
		return "main"
	case "__gcov_fork":
		return "fork"
	}
	return name
}

func (t *symbolTable) lookup(name string) *symbol {
	name = symbolName(name)
	if target, ok := t.defsym[name]; ok {
		name = target
	}
	s := t.byName[name]
	if s == nil {
		s = &symbol{name: name}
		t.byName[name] = s
	}
	return s
}

func (l *link) resolve(context.Context) error {
	defsym, err := l.followDefsyms()
	if err != nil {
		return err
	}
	t := &symbolTable{
		byName: map[string]*symbol{}, of: map[*ir.Global]*symbol{}, comdats: map[string]*object{},
		wraps: map[string]string{}, intercepts: l.interceptors(), defsym: defsym,
	}
	l.symbols = t
	for _, name := range l.Wrap {
		t.wraps[name], t.wraps["__real_"+name] = "__wrap_"+name, name
	}
	for _, m := range l.members {
		for _, name := range m.defines {
			if s := t.lookup(name); s.name == symbolName(name) {
				s.offer(m)
			}
		}
	}
	for _, o := range l.objects {
		t.addObject(o)
	}
	if l.Library {
		if err := l.addGlue(); err != nil {
			return err
		}
	}
	for _, name := range append(l.entryPoints(), l.Undefined...) {
		t.need(t.lookup(name), nil)
	}
	return l.fetchMembers()
}

func (l *link) entryPoints() []string {
	if l.Relocatable {
		return nil
	}
	if l.Library {
		return append(abi.Entries(true), abi.ExportUnwound)
	}
	return abi.Entries(false)
}

// followDefsyms maps each name of --defsym to the end of its chain.
func (l *link) followDefsyms() (map[string]string, error) {
	if len(l.Defsym) > 0 && l.Relocatable {
		return nil, errors.New("--defsym cannot be used with -r; give it to the final link")
	}
	ends := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(l.Defsym)) {
		end := name
		for steps := 0; l.Defsym[end] != ""; steps++ {
			if steps > len(l.Defsym) {
				return nil, fmt.Errorf("--defsym defines %s in terms of itself", end)
			}
			end = l.Defsym[end]
		}
		ends[name] = end
	}
	return ends, nil
}

func (t *symbolTable) addObject(o *object) {
	for _, g := range o.module.Globals {
		if g.Comdat != nil && t.comdats[g.Comdat.Name] == nil {
			t.comdats[g.Comdat.Name] = o
		}
	}
	for _, g := range o.module.Globals {
		switch {
		case g.Linkage.IsLocal() || g.Linkage == ir.Appending:
		case g.IsDeclaration() || t.defsym[symbolName(g.Name)] != "":
			t.addReference(o, g)
		default:
			t.addDefinition(o, g)
		}
	}
}

func (t *symbolTable) addReference(o *object, g *ir.Global) {
	name := symbolName(g.Name)
	if wrapped, ok := t.wraps[name]; ok && (!o.libc || name == "main") {
		name = wrapped
	}
	if interceptor, ok := t.intercepts[name]; ok && !o.libc && g.Kind == ir.Function {
		name = interceptor
	}
	s := t.lookup(name)
	t.of[g] = s
	if s.global == nil && g.IsDeclaration() {
		s.global, s.object = g, o
	}
	if g.Linkage != ir.ExternWeak || !o.libc && s.first != nil && s.first.libc {
		t.need(s, o)
	}
}

func (t *symbolTable) addDefinition(o *object, g *ir.Global) {
	s, strength := t.lookup(g.Name), t.strengthOf(o, g)
	t.of[g] = s
	if strength == spare || strength == common && s.first != nil && s.first.libc {
		t.need(s, o)
	}
	wins := strength > s.strength
	switch {
	case min(strength, s.strength) > spare && o.libc != s.object.libc:
		wins = o.libc && yieldsToLibc(s.global, g) || !o.libc && !yieldsToLibc(g, s.global)
	case strength == weak && s.strength == weak:
		wins = s.object.shared && (!o.shared || o.position < s.object.position)
	case strength == common && s.strength == common:
		wins = g.Type.Size() > s.global.Type.Size()
	case strength == strong && s.strength == strong:
		t.duplicates = append(t.duplicates, duplicate{s, g, o})
	}
	if strength == common {
		s.align = max(s.align, g.Align, g.Type.Align())
	}
	if wins {
		s.strength, s.global, s.object = strength, g, o
	}
}

// yieldsToLibc reports whether a program's definition only declares libc's, as "char **environ;" does in old C.
func yieldsToLibc(own, libcs *ir.Global) bool {
	return own.Linkage == ir.Common && libcs.Type.Kind != ir.FuncKind
}

func (t *symbolTable) strengthOf(o *object, g *ir.Global) strength {
	switch {
	case g.Linkage == ir.AvailableExternally || t.discarded(o, g):
		return spare
	case g.Linkage == ir.Common:
		return common
	case g.Linkage == ir.External && g.Name != "__main_void": // clang's alias of main: one error is enough
		return strong
	}
	return weak
}

// noDeduplicate is the kind of comdat of which a link keeps every copy.
const noDeduplicate = 4

// discarded reports whether g belongs to a comdat that an earlier object supplied.
func (t *symbolTable) discarded(o *object, g *ir.Global) bool {
	return g.Comdat != nil && g.Comdat.Selection != noDeduplicate && t.comdats[g.Comdat.Name] != o
}

// prevails reports whether g stands for its name in the output.
func (t *symbolTable) prevails(g *ir.Global) bool {
	s := t.of[g]
	return s == nil || s.global == g
}
