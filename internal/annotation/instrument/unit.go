package instrument

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A unit is the unoptimized IR of the rewritten file. Its annotations first plan what to add to each body,
// and then each body is changed once.
type unit struct {
	*File
	module   *ir.Module
	symbols  *ir.Symbols
	bodies   map[*ir.Global]*body
	order    []*body
	volatile map[*ir.Global]bool // the globals that protected code reads
	atStart  []func(*ir.Builder) // what a constructor does for the annotated globals
	list     []*annotation.Annotation
	hasCode  map[*site]bool
	exempt   []*ir.Global
}

// An instance is a site in one function, or on one variable. A template has several.
type instance struct {
	*site
	*annotation.Annotation
	contract *acsl.Contract // its own, since checking types it
	names    map[abi.Point][]*binding
}

func newUnit(f *File, m *ir.Module) *unit {
	return &unit{File: f, module: m, symbols: m.Symbols(), bodies: map[*ir.Global]*body{}, volatile: map[*ir.Global]bool{}, hasCode: map[*site]bool{}}
}

func (u *unit) instrument() ([]*annotation.Annotation, error) {
	for _, function := range u.module.Functions() {
		if err := u.prune(function); err != nil {
			return nil, err
		}
		b := u.newBody(function)
		u.bodies[function], u.order = b, append(u.order, b)
		if err := b.readHooks(); err != nil {
			return nil, err
		}
	}
	for _, b := range u.order {
		if err := b.planRegions(); err != nil {
			return nil, err
		}
	}
	for _, t := range u.targets(u.module) {
		if err := u.planVariable(t); err != nil {
			return nil, err
		}
	}
	for _, b := range u.order {
		b.chooseProtected()
	}
	for _, b := range u.order {
		b.apply()
	}
	for _, s := range u.sites {
		if !u.hasCode[s] {
			a, err := u.withoutCode(s)
			if err != nil {
				return nil, err
			}
			u.list = append(u.list, a)
		}
	}
	for _, function := range u.exempt {
		marks.Exempt(u.symbols, function)
	}
	u.markVariables()
	u.addConstructor()
	u.dropHooks()
	slices.SortStableFunc(u.list, func(a, b *annotation.Annotation) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return u.list, nil
}

func (u *unit) describe(s *site, name, function string) *annotation.Annotation {
	pos := u.position(u.tokens[s.first].At)
	return &annotation.Annotation{
		Kind: s.kind, Name: name, Function: function, File: u.MapPath(pos.File), Line: pos.Line, Predicate: s.predicate, Expression: s.expression,
	}
}

func (u *unit) newInstance(s *site, name, function string) *instance {
	return &instance{site: s, Annotation: u.describe(s, name, function), contract: s.contract.Clone(), names: map[abi.Point][]*binding{}}
}

// finish checks an instance whose names are all bound, and lists it.
func (u *unit) finish(in *instance) error {
	if err := in.contract.Check(in.Scope()); err != nil {
		return u.fault(in.site, err.At, err.Message, err.Hint)
	}
	in.Seal()
	if !slices.ContainsFunc(u.list, func(a *annotation.Annotation) bool { return a.ID == in.ID }) {
		u.list = append(u.list, in.Annotation)
	}
	u.hasCode[in.site] = true
	return nil
}

// withoutCode describes an annotation on something that this file does not define, or never uses. Only the tokens
// tell its name.
func (u *unit) withoutCode(s *site) (*annotation.Annotation, error) {
	a := u.describe(s, s.label, "")
	if s.kind != annotation.Statement {
		isParameter := u.at(u.parent[s.first]) == "("
		a.Name, a.Kind = u.declaredName(s.first)
		symbol := a.Name
		if isParameter {
			a.Kind = annotation.Variable
			a.Function, _ = u.declaredName(u.parent[s.first])
			symbol = a.Function
		}
		outer := u.parent[s.first]
		if isParameter {
			outer = u.parent[outer]
		}
		if g := u.symbols.Find(symbol); outer < 0 && !u.CXX && g != nil && !g.IsDeclaration() && g.Linkage != ir.AvailableExternally {
			return nil, u.fault(s, -1, "this annotation cannot reach the definition of "+symbol, "put it on the definition, or on a declaration before that")
		}
		for _, g := range u.module.Globals {
			if g.IsDeclaration() && (g.Name == symbol || u.CXX && strings.Contains(g.Name, fmt.Sprint(len(symbol), symbol))) {
				a.Awaits = g.Name
				u.planExtern(s, g)
			}
		}
	}
	a.Stripped = true
	a.Seal()
	return a, nil
}

// dropHooks takes away what the rewriting added, and clang's own record of the annotations. Those of other tools stay.
func (u *unit) dropHooks() {
	isHolder := func(g *ir.Global) bool { return g != nil && strings.Contains(g.Name, holderPrefix) }
	for _, name := range []string{globalAnnotations, "llvm.used", "llvm.compiler.used"} {
		list := u.symbols.Find(name)
		if list == nil {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(list.Init.Args), func(entry *ir.Value) bool {
			return isHolder(entry.Global) || name == globalAnnotations && u.siteOf(entry.Args[1]) != nil
		})
		list.Type = ir.Array(uint64(len(kept)), list.Type.Elem)
		list.Init = ir.Aggregate(list.Type, kept...)
		u.module.Remove(func(g *ir.Global) bool { return g == list && len(kept) == 0 })
	}
	u.module.Remove(func(g *ir.Global) bool { return g.Name == hookFunction || isHolder(g) })
}

func (u *unit) addConstructor() {
	const list, firstPriority = "llvm.global_ctors", 1
	if len(u.atStart) == 0 {
		return
	}
	f := u.module.Add(ir.NewGlobal(ir.Function, "pnacl.annotated.globals", ir.Func(ir.Void)))
	f.Linkage = ir.Internal
	b := &ir.Builder{Block: f.Define()}
	for _, add := range u.atStart {
		add(b)
	}
	b.Return(nil)
	entries := []*ir.Value{ir.Aggregate(ir.Struct(ir.I32, ir.Ptr, ir.Ptr), ir.Const32(firstPriority), f.Ref(), ir.Zero(ir.Ptr))}
	all := u.symbols.Find(list)
	if all == nil {
		all = u.module.Add(ir.NewGlobal(ir.Variable, list, nil))
		all.Linkage = ir.Appending
	} else {
		entries = append(entries, all.Init.Args...)
	}
	all.Type = ir.Array(uint64(len(entries)), entries[0].Type)
	all.Init = ir.Aggregate(all.Type, entries...)
}
