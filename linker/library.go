package linker

// A library is linked as a program is, with one more object that the linker makes. That object has the entry points,
// the table of exports, and a stand-in for each import. So exports fetch members of archives, and imports replace
// libc's functions, by the usual rules. docs/modules.md specifies the result.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/linker/internal/headers"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// libraryStart is libc's part of _start.
const libraryStart = "__pnacl_start_library"

// library is the state of a library's link.
type library struct {
	declared         *headers.Declarations
	glue             *object // the linker's own
	exports, imports []*crossing
	json             []byte
}

// A crossing is an export or an import.
type crossing struct {
	name string
	// globals are in the linker's object. An import with C++ linkage has a second, for the C that includes its header.
	globals  []*ir.Global
	declared *headers.Declaration // or nil
}

func isLibrary(l *link) bool { return l.Library }

func (c *Config) checkLibraryOptions() error {
	switch {
	case c.Library && c.Relocatable:
		return errors.New("--library cannot be used with -r; give it to the final link")
	case !c.Library && len(c.Exports)+len(c.Imports)+len(c.ExportHeaders)+len(c.ImportHeaders) > 0:
		return errors.New("only a library has exports and imports; add --library")
	}
	for _, name := range slices.Concat(c.Exports, c.Imports) {
		switch {
		case !cdecl.IsIdentifier(name):
			return fmt.Errorf("%q cannot be exported or imported, since it is not one C identifier", name)
		case slices.Contains(c.Exports, name) && slices.Contains(c.Imports, name):
			return fmt.Errorf("%s is named by both --export and --import", name)
		case isReserved(name), slices.Contains(c.Imports, name) && slices.Contains(abi.FixedExports, name):
			return fmt.Errorf("%s belongs to the toolchain, and cannot be exported or imported; wrap it in a function of your own", name)
		}
	}
	return nil
}

func isReserved(name string) bool {
	return legalize.Provides(name) || slices.Contains(abi.Entries(true), name) || name == libraryStart || name == abi.ExportUnwound
}

// isOnOffer reports whether an object or an archive defines a name.
func (l *link) isOnOffer(name string) bool {
	s := l.symbols.lookup(name)
	return s.strength > spare || s.first != nil
}

// symbolOf is the name by which the link knows a declaration. A C library's header need not say extern "C".
func (l *link) symbolOf(d *headers.Declaration) string {
	s := l.symbols.lookup(d.Name)
	outsideLibc := s.strength > spare && !s.object.libc || s.first != nil && !s.first.libc
	if d.HasCXXLinkage() && !l.isOnOffer(d.Global.Name) && outsideLibc {
		return d.Name
	}
	return d.Global.Name
}

// addGlue chooses the exports and imports, and adds the linker's object. The objects of the command line are in.
func (l *link) addGlue() error {
	lib := &l.library
	lib.glue = &object{name: "<library>", position: len(l.Inputs)}
	g := &glue{Module: &ir.Module{}, byName: map[string]*ir.Global{}}
	g.addEntryPoints()
	if err := l.chooseImports(g); err != nil {
		return err
	}
	if err := l.chooseExports(g); err != nil {
		return err
	}
	var addresses []*ir.Value
	for _, name := range abi.FixedExports {
		addresses = append(addresses, g.declare(name).Ref())
	}
	for _, e := range lib.exports {
		addresses = append(addresses, e.globals[0].Ref())
	}
	table := g.Add(ir.NewGlobal(ir.Variable, abi.ExportTable, ir.Array(uint64(len(addresses)), ir.Ptr)))
	table.Init, table.Constant, table.Align = ir.Aggregate(table.Type, addresses...), true, 4
	if err := lib.glue.accept(g.Module, nil); err != nil {
		return err
	}
	l.objects = append(l.objects, lib.glue)
	l.symbols.addObject(lib.glue)
	if main := l.symbols.lookup("main"); !main.needed { // only libc's own _start will ask for it
		main.first = nil
	}
	return nil
}

func (l *link) chooseImports(g *glue) error {
	lib := &l.library
	add := func(name, symbol string, d *headers.Declaration) {
		if g.byName[symbol] == nil {
			standIns := []*ir.Global{g.standIn(symbol)}
			if d != nil && d.HasCXXLinkage() && !l.isOnOffer(name) {
				standIns = append(standIns, g.standIn(name))
			}
			lib.imports = append(lib.imports, &crossing{name, standIns, d})
		}
	}
	for _, d := range lib.declared.Symbols {
		wanted := d.Imported && d.IsFunction() && d.Global.IsDeclaration() && !l.isOnOffer(l.symbolOf(d)) && !isReserved(d.Global.Name)
		if wanted && !slices.Contains(l.Exports, d.Name) || slices.Contains(l.Imports, d.Name) {
			add(d.Name, d.Global.Name, d)
		}
	}
	for _, name := range l.Imports {
		if lib.declared.Find(name) == nil {
			add(name, name, nil)
		}
	}
	for _, i := range lib.imports {
		if s := l.symbols.lookup(i.globals[0].Name); s.strength >= common && !s.object.libc {
			return diag.Errorf(diag.Pos{}, "%s is named by --import, but %s defines it", i.name, s.object.name).
				Note("remove one of the two, or make the definition weak")
		}
	}
	return nil
}

func (l *link) chooseExports(g *glue) error {
	lib := &l.library
	imported, exported := map[string]bool{}, map[string]bool{}
	for _, i := range lib.imports {
		imported[i.globals[0].Name] = true
	}
	available := func(name string) bool { return imported[name] || l.isOnOffer(name) || legalize.Provides(name) }
	wanted := func(d *headers.Declaration) bool { return d.Exported || slices.Contains(l.Exports, d.Name) }
	inlines := lib.declared.TakeInlines(wanted, available)
	for _, d := range lib.declared.Symbols {
		symbol := l.symbolOf(d)
		defined := d.Inline || d.Global.Linkage != ir.Internal && l.isOnOffer(symbol) && !isReserved(symbol)
		if !imported[symbol] && (d.Exported && defined || slices.Contains(l.Exports, d.Name)) {
			lib.exports = append(lib.exports, &crossing{d.Name, []*ir.Global{g.declare(symbol)}, d})
			exported[d.Name] = true
		}
	}
	for _, name := range l.Exports {
		if !exported[name] {
			lib.exports, exported[name] = append(lib.exports, &crossing{name, []*ir.Global{g.declare(name)}, nil}), true
		}
	}
	if len(lib.exports) == 0 {
		l.warn("the library exports only malloc and free; name its functions with --export-header=FILE or -Wl,--export=SYMBOL")
	}
	for _, s := range lib.declared.Skipped {
		if l.isOnOffer(s.Symbol) {
			l.warn("%s is not exported, since %s", readable(s.Symbol), s.Why)
		}
	}
	if inlines == nil {
		return nil
	}
	o := &object{name: "<inline functions>", position: len(l.Inputs)}
	if err := o.accept(inlines, nil); err != nil {
		return err
	}
	l.objects = append(l.objects, o)
	l.symbols.addObject(o)
	return nil
}

// glue is the module of the linker's object.
type glue struct {
	*ir.Module
	byName map[string]*ir.Global
}

// declare needs no real type, since the definition replaces the declaration.
func (g *glue) declare(name string) *ir.Global {
	if g.byName[name] == nil {
		g.byName[name] = g.Add(ir.NewGlobal(ir.Function, name, ir.Func(ir.Void)))
	}
	return g.byName[name]
}

func (g *glue) define(name string, t *ir.Type) *ir.Builder {
	f := g.declare(name)
	f.Type = t
	return &ir.Builder{Block: f.Define()}
}

func (g *glue) standIn(name string) *ir.Global {
	g.define(name, ir.Func(ir.Void)).Unreachable()
	return g.byName[name]
}

// addEntryPoints leaves two of them empty. Package legalize fills them in, when it knows the final code.
func (g *glue) addEntryPoints() {
	start := g.define(abi.EntryStart, ir.Func(ir.Void))
	start.Call(g.declare(libraryStart))
	start.Return(nil)
	g.define(abi.EntryCall, ir.Func(ir.Void, ir.Ptr)).Return(nil)
	g.define(abi.ExportUnwound, ir.Func(ir.Void)).Return(nil)
}

// pointImportsAtHost makes each import the host's pointer. The optimizer then knows nothing of what a call of one does.
func (l *link) pointImportsAtHost(context.Context) error {
	standIns := map[*ir.Global]bool{}
	for i, c := range l.library.imports {
		for _, g := range c.globals {
			g.ReplaceWith(ir.ConstCast(ir.OpIntToPtr, ir.Const32(abi.HostFunctions+int64(i)), ir.Ptr))
			standIns[g] = true
		}
	}
	l.module.Remove(func(g *ir.Global) bool { return standIns[g] })
	return nil
}

func (l *link) attachInterface(context.Context) error {
	l.module.SetNamed(abi.InterfaceMetadata, ir.Tuple(ir.Text(string(l.library.json))))
	return nil
}
