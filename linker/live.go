package linker

// Marking starts from the roots and follows references, decoding each function as it is reached, so most of a large
// library is never decoded. What it reaches may need helpers from libc, and those may bring new roots and stronger
// definitions, so marking and fetching take turns until neither finds anything new.

import (
	"context"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// A reason says why something is live: another global refers to it, or it is a root of some kind.
type reason struct {
	user *ir.Global
	root string
}

type liveness struct {
	why      map[*ir.Global]reason
	globals  []placed // in the order reached
	symbols  []*symbol
	scanned  int // of globals
	rooted   int // of link.objects
	sections map[string]bool
	// pinned holds what is reached only through its section, which LLVM cannot see.
	pinned map[*ir.Global]bool
}

// placed is a global and the object that holds it.
type placed struct {
	global *ir.Global
	object *object
}

func (v *liveness) has(g *ir.Global) bool {
	_, ok := v.why[g]
	return ok
}

func (l *link) markLive(context.Context) error {
	v := &liveness{why: map[*ir.Global]reason{}, sections: map[string]bool{}, pinned: map[*ir.Global]bool{}}
	l.live = v
	l.export(l.entryPoints(), "an entry point")
	l.export(l.Undefined, "named by -u")
	for {
		if err := l.fetchMembers(); err != nil {
			return err
		}
		l.markRoots()
		if v.scanned == len(v.globals) {
			if bound, err := l.bindStandIns(); !bound {
				return err
			}
			continue
		}
		if err := l.scanReached(); err != nil {
			return err
		}
		if !l.Relocatable {
			l.export(l.withWrappers(legalize.Helpers(v.view())), "a helper that lowering may call")
		}
	}
}

// view is what is live so far, as a module that is only fit to be looked at.
func (v *liveness) view() *ir.Module {
	m := &ir.Module{Globals: make([]*ir.Global, len(v.globals))}
	for i, p := range v.globals {
		m.Globals[i] = p.global
	}
	return m
}

func (l *link) export(names []string, why string) {
	for _, name := range names {
		s := l.symbols.lookup(name)
		l.exported[s.name] = true
		l.symbols.need(s, nil)
		l.markSymbol(s, reason{root: why})
	}
}

func (l *link) markRoots() {
	v := l.live
	for _, s := range v.symbols { // a member may have brought a stronger definition
		l.markGlobal(placed{s.global, s.object}, s.liveFor)
	}
	for _, o := range l.objects[v.rooted:] {
		for _, g := range o.module.Globals {
			s := l.symbols.of[g]
			switch {
			case g.Linkage == ir.Appending:
				l.dropDiscardedEntries(o, g)
				l.markGlobal(placed{g, o}, reason{root: "a list that every link keeps"})
			case l.Relocatable && s != nil && !g.IsDeclaration():
				l.markSymbol(s, reason{root: "visible to later links"})
			}
		}
	}
	v.rooted = len(l.objects)
	for _, o := range l.objects {
		for _, g := range o.module.Globals {
			if g.Section != "" && l.keepsSection(g.Section) && l.keptDefinition(o, g) {
				v.pinned[g] = true
				l.markGlobal(placed{g, o}, reason{root: "in section " + g.Section})
			}
		}
	}
}

func (l *link) keepsSection(name string) bool {
	for _, section := range hookSections {
		if strings.HasPrefix(name, section.name) {
			return true
		}
	}
	return l.Relocatable || l.live.sections[name]
}

// keptDefinition reports whether g is a definition that no other has replaced.
func (l *link) keptDefinition(o *object, g *ir.Global) bool {
	return !g.IsDeclaration() && l.symbols.prevails(g) && !l.symbols.discarded(o, g)
}

func (l *link) markSymbol(s *symbol, why reason) {
	if s.live {
		return
	}
	s.live, s.liveFor = true, why
	l.live.symbols = append(l.live.symbols, s)
	for _, prefix := range [...]string{"__start_", "__stop_"} {
		if section, ok := strings.CutPrefix(s.name, prefix); ok {
			l.live.sections[section] = true
		}
	}
	l.markGlobal(placed{s.global, s.object}, why)
}

func (l *link) markGlobal(p placed, why reason) {
	if p.global != nil && !l.live.has(p.global) {
		l.live.why[p.global] = why
		l.live.globals = append(l.live.globals, p)
	}
}

// scanReached scans breadth first, and decodes each layer in parallel.
func (l *link) scanReached() error {
	for v := l.live; v.scanned < len(v.globals); {
		layer := v.globals[v.scanned:]
		v.scanned = len(v.globals)
		if err := inParallel(layer, placed.decode); err != nil {
			return err
		}
		for _, p := range layer {
			if err := l.scan(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p placed) decode() error {
	if err := p.global.Load(); err != nil {
		return diag.Errorf(diag.Pos{File: p.object.name}, "%v", err)
	}
	return nil
}

// scan marks what a live global refers to.
func (l *link) scan(p placed) error {
	if err := l.load(p); err != nil {
		return err
	}
	why := reason{user: p.global}
	p.global.References(func(g *ir.Global) {
		// An alias names the definition beside it, even if another one has taken that one's name.
		if s := l.symbols.of[g]; s != nil && p.global.Kind != ir.Alias {
			l.markSymbol(s, why)
		} else {
			l.markGlobal(placed{g, p.object}, why)
		}
	})
	return nil
}

// load decodes a function's body, and compiles the asm expressions in it, which may name further symbols.
func (l *link) load(p placed) error {
	if err := p.decode(); err != nil {
		return err
	}
	m := p.object.module
	known := len(m.Globals)
	if err := p.object.asm.Expand(p.global); err != nil {
		return err
	}
	l.needsVerifier = l.needsVerifier || len(m.Globals) > known || p.object.imported
	for _, g := range m.Globals[known:] {
		if g.IsDeclaration() {
			l.symbols.addReference(p.object, g)
		}
	}
	l.wrapBuiltins(p)
	return nil
}
