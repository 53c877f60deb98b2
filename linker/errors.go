package linker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
	"github.com/rules-pnacl/pnacl/toolchain"
)

const (
	maxErrors     = 20
	maxReferences = 3
)

// A use is the first place at which one global refers to a symbol.
type use struct {
	placed
	loc *ir.Loc
}

// checkSymbols reports the symbols that have two definitions, or none, or that objects disagree about.
func (l *link) checkSymbols(context.Context) error {
	missing, uses, err := l.findMissing()
	if err != nil {
		return err
	}
	var problems []func() error // finding near misses is slow, so only those that are shown are made
	if !l.AllowMultipleDefinition {
		for _, d := range l.symbols.duplicates {
			problems = append(problems, d.error)
		}
	}
	for _, s := range l.excuseMissing(missing, uses) {
		problems = append(problems, func() error { return l.undefinedError(s, uses[s]) })
	}
	var errs []error
	for _, problem := range problems[:min(len(problems), maxErrors)] {
		errs = append(errs, problem())
	}
	if len(problems) > maxErrors {
		errs = append(errs, fmt.Errorf("%d more symbols are undefined or defined twice", len(problems)-maxErrors))
	}
	if len(errs) == 0 {
		l.warnOfStandIns()
		return l.checkThreadLocals()
	}
	return errors.Join(errs...)
}

// isMissing is false while a member still offers s, as one may if only unreachable asm names it.
func (s *symbol) isMissing() bool {
	return s != nil && s.strength == undefined && s.needed && (s.first == nil || s.first.module != nil) && !legalize.Provides(s.name)
}

// findMissing lists the undefined symbols that count, and their uses. A use in the program's own objects counts
// even if it is unreachable, as it does for a native linker: a probe must not succeed thanks to the optimizer.
func (l *link) findMissing() (missing []*symbol, uses map[*symbol][]use, err error) {
	if l.Relocatable {
		return nil, nil, nil
	}
	uses = map[*symbol][]use{}
	for _, o := range l.objects {
		all := !o.libc && !o.shared && !l.GCSections
		if !slices.ContainsFunc(o.module.Globals, func(g *ir.Global) bool {
			s := l.symbols.of[g]
			return s.isMissing() && (all || s.live)
		}) {
			continue
		}
		for _, user := range o.module.Globals {
			if !l.live.has(user) && (!all || !l.keptDefinition(o, user) || user.Linkage == ir.AvailableExternally) {
				continue
			}
			if err := l.load(placed{user, o}); err != nil {
				return nil, nil, err
			}
			eachReference(user, func(g *ir.Global, loc *ir.Loc) {
				s := l.symbols.of[g]
				known := uses[s]
				if !s.isMissing() || g.Linkage == ir.ExternWeak || len(known) > 0 && known[len(known)-1].global == user {
					return
				}
				if known == nil {
					missing = append(missing, s)
				}
				uses[s] = append(known, use{placed{user, o}, loc})
			})
		}
	}
	for _, name := range l.entryPoints() {
		if s := l.symbols.lookup(name); s.isMissing() && uses[s] == nil {
			missing = append(missing, s)
		}
	}
	return missing, uses, nil
}

// eachReference is Global.References with the places of instructions, which it visits first.
func eachReference(user *ir.Global, visit func(*ir.Global, *ir.Loc)) {
	seen := map[*ir.Value]bool{}
	for v := range user.Instructions() {
		for _, a := range v.Args {
			a.Leaves(seen, func(leaf *ir.Value) {
				if leaf.Op == ir.OpGlobal && !v.Op.IsDebug() {
					visit(leaf.Global, v.Loc)
				}
			})
		}
	}
	user.References(func(g *ir.Global) { visit(g, nil) })
}

func (l *link) undefinedError(s *symbol, uses []use) error {
	err := diag.Errorf(diag.Pos{}, "undefined symbol: %s", readable(s.name))
	if s.name == "main" && len(uses) > 0 && uses[0].object.libc {
		err.Note("a program starts at main; to compile a file without linking it, use -c").
			Note("to link a library for a host to call, use --library")
		uses = nil
	}
	for _, u := range uses[:min(len(uses), maxReferences)] {
		err.Note("referenced by %s", l.describeUse(u))
	}
	if len(uses) > maxReferences {
		err.Note("and by %d more", len(uses)-maxReferences)
	}
	switch why := toolchain.WhyAbsent(s.name); {
	case why != "":
		if err.Note("%s", why); s.probed && !l.Library {
			err.Note("this program looks like a build's probe for the function; to link it, with calls that fail, add -Wl,--absent=warn")
		}
	case sanitizerOf(s.name) != "" && len(l.symbols.intercepts) == 0:
		err.Note("it belongs to a sanitizer's runtime; give -fsanitize=%s to the link too", sanitizerOf(s.name))
	case l.NoLibc && slices.Contains(l.entryPoints(), s.name):
		err.Note("a program that is linked without libc must define it")
	default:
		l.suggest(err, s)
	}
	if l.Library && len(uses) > 0 && uses[0].object != l.library.glue && s.global.Kind == ir.Function && readable(s.name) == s.name {
		err.Note("if the host is to supply it, add -Wl,--import=%s, or name its header with --import-header", s.name)
	}
	if len(uses) > 0 && !s.live {
		err.Note("the program never reaches that code; -Wl,--gc-sections lets it link")
	}
	return err
}

// sanitizerOf names the sanitizer whose runtime a name belongs to, or is "".
func sanitizerOf(name string) string {
	prefix := name[:min(len(name), len("__asan_"))]
	return map[string]string{"__asan_": "address", "__lsan_": "leak", "__ubsan": "undefined"}[prefix]
}

func (l *link) describeUse(u use) string {
	if u.object == l.library.glue {
		return "the library's exports"
	}
	if u.object.libc { // its source means nothing to the user, but the call that led there does
		entry := u.global
		for user := l.live.why[entry].user; user != nil; user = l.live.why[entry].user {
			if !strings.Contains(user.Origin, libcName+"(") {
				return fmt.Sprintf("libc's %s, which %s in %s uses", entry.Name, readable(user.Name), user.Origin)
			}
			entry = user
		}
	}
	kind := "variable"
	if u.global.Kind == ir.Function {
		kind = "function"
	}
	if pos := u.position(); pos.File != u.object.name {
		return fmt.Sprintf("%s (%s, in %s %s)", pos, u.object.name, kind, readable(u.global.Name))
	}
	return fmt.Sprintf("%s (in %s %s)", u.position(), kind, readable(u.global.Name))
}

// position is the line of the use, or else of the global, or else just the source file.
func (u use) position() diag.Pos {
	pos := u.loc.Pos()
	if pos.Line == 0 {
		pos = u.global.Pos()
	}
	if pos.Line == 0 {
		pos = diag.Pos{File: u.object.sourceFile()}
	}
	pos.Column = 0
	return pos
}

func (d duplicate) error() error {
	err := diag.Errorf(diag.Pos{}, "duplicate symbol: %s", readable(d.symbol.name))
	for _, p := range [...]placed{{d.symbol.global, d.symbol.object}, {d.global, d.object}} {
		_ = p.global.Load() // for its line only; the message stands without one
		err.Note("defined at %s (%s)", use{placed: p}.position(), p.object.name)
	}
	if g := d.global; g.Kind == ir.Variable && !g.Constant && g.Init.IsZero() {
		return err.Note("declare it extern in all files but one, or compile with -fcommon")
	}
	return err.Note("remove one of them, or make it static")
}

// checkThreadLocals refuses a variable that is thread-local in one object and not in another.
func (l *link) checkThreadLocals() error {
	kinds := map[bool]string{true: "thread-local", false: "not thread-local"}
	for _, o := range l.objects {
		for _, g := range o.module.Globals {
			s := l.symbols.of[g]
			if s == nil || !s.live || s.global == nil || (g.ThreadLocal == 0) == (s.global.ThreadLocal == 0) {
				continue
			}
			return diag.Errorf(diag.Pos{}, "objects disagree about symbol: %s", readable(s.name)).
				Note("it is %s in %s", kinds[s.global.ThreadLocal != 0], s.object.name).
				Note("it is %s in %s", kinds[g.ThreadLocal != 0], o.name).
				Note("declare it in one header that both include")
		}
	}
	return nil
}

// readable is a symbol's name as the source spells it.
func readable(name string) string {
	const longestLog2 = 12
	return demangle.Filter(symbolName(name), demangle.LLVMStyle, demangle.MaxLength(longestLog2))
}
