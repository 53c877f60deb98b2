// Package ir is LLVM IR as Go data: one struct for every operation, interned types, floats as bits, and debug
// information as generic records. Use lists and predecessors are computed on demand, so a pass changes fields freely.
package ir

import (
	"slices"
	"strings"
)

// Module is an object, a linked program, or a part of a translation.
type Module struct {
	Source     string // source_filename
	Triple     string
	DataLayout string
	Asm        string    // module-level assembly
	Globals    []*Global // functions, variables and aliases, in one order
	Named      []*NamedMD
}

// GlobalKind tells functions, variables and aliases apart.
type GlobalKind uint8

// The kinds of global.
const (
	Function GlobalKind = iota
	Variable
	Alias
)

// Linkage says how a symbol takes part in linking.
type Linkage uint8

// The linkages.
const (
	External Linkage = iota
	Internal
	Private
	WeakAny
	WeakODR
	LinkOnceAny
	LinkOnceODR
	Common
	Appending
	ExternWeak
	AvailableExternally
)

// IsLocal reports whether other modules cannot see the symbol.
func (l Linkage) IsLocal() bool { return l == Internal || l == Private }

// The visibilities, thread-local models and kinds of unnamed_addr, numbered as in bitcode.
const (
	Hidden    = 1
	Protected = 2

	GeneralDynamic = 1
	LocalExec      = 4

	GlobalUnnamedAddr = 1
	LocalUnnamedAddr  = 2
)

// Comdat is a group of globals that a link keeps or drops together.
type Comdat struct {
	Name      string
	Selection uint8 // numbered as in bitcode
}

// Global is a function, a variable or an alias.
type Global struct {
	Kind        GlobalKind
	Name        string
	Type        *Type // of the function or of the contents; the address is a Ptr
	Linkage     Linkage
	Visibility  uint8
	ThreadLocal uint8
	UnnamedAddr uint8
	DSOLocal    bool
	Align       uint64 // or 0
	Section     string
	Comdat      *Comdat
	Attrs       *AttrList
	Meta        []Attachment // !dbg too
	Origin      string       // the object that it came from, for messages

	AddrSpace             int // of a variable
	Constant              bool
	ExternallyInitialized bool
	Init                  *Value // a variable's initializer, or an alias's target; nil in a declaration

	CallConv    uint64
	Personality *Value
	Params      []*Value
	Blocks      []*Block            // the entry is first; none in a declaration, or before Load
	Lazy        func(*Global) error // decodes the body

	NumValues, NumBlocks int32 // bound the IDs in the body

	refs []*Value
}

// NewGlobal makes a declaration with external linkage.
func NewGlobal(kind GlobalKind, name string, t *Type) *Global {
	g := &Global{Kind: kind, Name: name, Type: t}
	g.refs = []*Value{{Op: OpGlobal, Type: Ptr, Global: g}}
	return g
}

// MoveTo puts a variable that nothing uses yet in another address space. Only the writer of bitcode knows those.
func (g *Global) MoveTo(addrSpace int) {
	g.AddrSpace, g.Ref().Type = addrSpace, Intern(Type{Kind: PtrKind, AddrSpace: addrSpace})
}

// Ref is g's address as an operand.
func (g *Global) Ref() *Value { return g.refs[0] }

// ReplaceWith turns every use of g, in bodies that are not yet decoded too, into a use of a constant pointer.
// It does not take g out of its module.
func (g *Global) ReplaceWith(to *Value) {
	if to.Global == g {
		return
	}
	replacement := *to
	for _, ref := range g.refs {
		*ref = replacement
	}
	if replacement.Op == OpGlobal {
		replacement.Global.refs = append(replacement.Global.refs, g.refs...)
	}
	g.refs = g.refs[:1:1]
}

// IsDeclaration reports whether g is defined elsewhere.
func (g *Global) IsDeclaration() bool { return g.Init == nil && len(g.Blocks) == 0 && g.Lazy == nil }

// IsIntrinsic reports whether g is one of LLVM's own names.
func (g *Global) IsIntrinsic() bool { return strings.HasPrefix(g.Name, "llvm.") }

// Load decodes a function's body, if it is still waiting.
func (g *Global) Load() error {
	decode := g.Lazy
	if decode == nil {
		return nil
	}
	g.Lazy = nil
	return decode(g)
}

// Load decodes every body that is still waiting.
func (m *Module) Load() error {
	for _, g := range m.Globals {
		if err := g.Load(); err != nil {
			return err
		}
	}
	return nil
}

// References calls visit for each global that g's initializer or loaded body names, perhaps several times.
// Debug records and metadata do not count.
func (g *Global) References(visit func(*Global)) {
	seen := map[*Value]bool{}
	leaf := func(v *Value) {
		if v.Op == OpGlobal {
			visit(v.Global)
		}
	}
	for _, v := range [...]*Value{g.Init, g.Personality} {
		if v != nil {
			v.Leaves(seen, leaf)
		}
	}
	for v := range g.Instructions() {
		for _, a := range v.Args {
			if !a.IsLocal() && !v.Op.IsDebug() {
				a.Leaves(seen, leaf)
			}
		}
	}
}

// Add appends g, and returns it.
func (m *Module) Add(g *Global) *Global {
	m.Globals = append(m.Globals, g)
	return g
}

// Find searches for a global by name, in linear time. For many searches use Symbols.
func (m *Module) Find(name string) *Global {
	for _, g := range m.Globals {
		if g.Name == name {
			return g
		}
	}
	return nil
}

// Remove takes out the globals for which drop is true.
func (m *Module) Remove(drop func(*Global) bool) { m.Globals = slices.DeleteFunc(m.Globals, drop) }

// Functions lists the functions whose bodies are loaded. The list is the caller's, so a pass may add more.
func (m *Module) Functions() []*Global {
	var defined []*Global
	for _, g := range m.Globals {
		if len(g.Blocks) > 0 {
			defined = append(defined, g)
		}
	}
	return defined
}

// Symbols is an index of a module by name, for the length of one pass.
type Symbols struct {
	module *Module
	byName map[string]*Global
}

// Symbols indexes the module as it is now.
func (m *Module) Symbols() *Symbols {
	s := &Symbols{m, make(map[string]*Global, len(m.Globals))}
	for _, g := range m.Globals {
		s.byName[g.Name] = g
	}
	return s
}

// Find returns the global of that name, or nil.
func (s *Symbols) Find(name string) *Global { return s.byName[name] }

// Declare returns the global of that name, after adding a function declaration if there is none.
func (s *Symbols) Declare(name string, t *Type) *Global {
	if s.byName[name] == nil {
		s.byName[name] = s.module.Add(NewGlobal(Function, name, t))
	}
	return s.byName[name]
}
