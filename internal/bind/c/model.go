package c

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A model is what both headers declare, with its names.
type model struct {
	in                *cdecl.Interface
	namespace, symbol string
	cNames, cxxNames  *scope
	bareNames         map[string]bool // those that a macro of another header could change

	exports, imports []*symbol
	constants        []constant
	numbers          []alias // typedefs of numbers, and enums
	aliases          []alias // the further names of records and of function types
	records          map[*cdecl.Type]*record
	recordOrder      []*record // each after those that it holds
	functions        map[*cdecl.Type]*function
	functionOrder    []*function
	unbound          []bind.Unbound
}

type symbol struct {
	cdecl.Symbol
	name     name
	number   int
	function *function // nil for a variable, and for an import that cannot be bound
}

type constant struct {
	name string
	cdecl.Constant
}

type alias struct {
	name name
	of   *cdecl.Type
}

// A function is a function type. That of an export has no name, and one that no frame can hold has no lowering.
type function struct {
	name name
	*cdecl.Type
	lowered *cdecl.Lowered
	traits  string
}

var functionSuffixes = []string{"_new", "_call", "_run"}

// newModel gives out names in order of worth: functions, constants, typedefs, and then the rest.
func newModel(library string, in *cdecl.Interface) *model {
	m := &model{
		in: in, namespace: library + "_sandbox", symbol: librarySymbol(library, in), bareNames: map[string]bool{},
		cNames: newScope("new", "imports"), cxxNames: newScope(slices.Collect(maps.Keys(members))...),
		records: map[*cdecl.Type]*record{}, functions: map[*cdecl.Type]*function{},
	}
	for i, s := range in.Exports {
		m.addExport(i, s)
	}
	m.addConstants()
	for i := range in.Types {
		if t := &in.Types[i]; t.Kind == cdecl.Typedef {
			m.nameType(t.Name, t.Elem)
		}
	}
	for i := range in.Types {
		if t := &in.Types[i]; t.Name != "" && (t.IsRecord() || t.Kind == cdecl.Enum) {
			m.nameTag(cdecl.TypeID(i))
		}
	}
	m.addImports()
	for _, s := range slices.Concat(in.Exports, in.Imports) {
		m.nameUses(s.Name, s.Type, s.Parameters)
	}
	for i := range in.Types {
		if t := &in.Types[i]; t.IsRecord() {
			m.layOut(cdecl.TypeID(i), fmt.Sprint("unnamed", i))
		}
	}
	for i := range in.Types {
		if t := &in.Types[i]; t.Kind == cdecl.Pointer && in.Underlying(t.Elem).Kind == cdecl.Function && m.functions[in.Underlying(t.Elem)] == nil {
			m.nameType(fmt.Sprint("function", t.Elem), t.Elem)
		}
	}
	return m
}

func (m *model) refuse(what string, reason any) {
	m.unbound = append(m.unbound, bind.Unbound{Name: what, Reason: fmt.Sprint(reason)})
}

// largestAlignment is that of a copy on the library's stack.
const largestAlignment = 16

// lower reports what it cannot lower.
func (m *model) lower(what string, id cdecl.TypeID) *function {
	f := &function{Type: m.in.Underlying(id)}
	lowered, err := m.in.Lower(id)
	if err == nil && slices.ContainsFunc(append([]cdecl.TypeID{f.Elem}, f.Params...), func(part cdecl.TypeID) bool {
		return m.in.Underlying(part).Align > largestAlignment
	}) {
		err = fmt.Errorf("it passes a value that is aligned to more than %d bytes", largestAlignment)
	}
	if err != nil {
		m.refuse(what, err)
	} else {
		f.lowered = lowered
	}
	return f
}

func (m *model) addExport(number int, s cdecl.Symbol) {
	export := &symbol{Symbol: s, number: number}
	if m.in.Underlying(s.Type).Kind == cdecl.Function {
		if export.function = m.lower(s.Name, s.Type); export.function.lowered == nil {
			return
		}
	}
	export.name = m.declare(s.Name)
	m.exports = append(m.exports, export)
}

func (m *model) addImports() {
	fields := newScope("user")
	for i, s := range m.in.Imports {
		imported := &symbol{Symbol: s, number: i}
		if f := m.lower(s.Name, s.Type); f.lowered != nil {
			field := m.bare(fields, s.Name)
			imported.name, imported.function = name{field, field}, f
			f.name.c, f.traits = m.prefixed("import_"+s.Name, "_run"), fmt.Sprint("pnacl_import", i)
		}
		m.imports = append(m.imports, imported)
	}
}

func (m *model) addConstants() {
	all := slices.Clone(m.in.Constants)
	for _, t := range m.in.Types {
		all = append(all, t.Enumerators...)
	}
	type key struct {
		name  string
		value int64
	}
	seen := map[key]bool{} // a macro often repeats an enumerator
	for _, c := range all {
		if !seen[key{c.Name, c.Value}] {
			seen[key{c.Name, c.Value}] = true
			m.constants = append(m.constants, constant{m.prefixed(c.Name), c})
		}
	}
}

// pointee looks through one pointer to a function, since C names either.
func (m *model) pointee(id cdecl.TypeID) cdecl.TypeID {
	if t := m.in.Underlying(id); t.Kind == cdecl.Pointer && m.in.Underlying(t.Elem).Kind == cdecl.Function {
		return t.Elem
	}
	return id
}

// nameType gives a type its name, or a further one.
func (m *model) nameType(text string, id cdecl.TypeID) {
	id = m.pointee(id)
	switch t := m.in.Underlying(id); {
	case isNumber(t):
		m.numbers = append(m.numbers, alias{name{c: m.prefixed(text)}, t})
	case t.IsRecord() && m.records[t] == nil:
		m.records[t] = &record{name: m.declare(text, "_clear_padding"), Type: t, given: []string{text}}
	case t.IsRecord():
		m.records[t].given = append(m.records[t].given, text)
		m.aliases = append(m.aliases, alias{m.declare(text), t})
	case t.Kind == cdecl.Function && m.functions[t] == nil:
		f := m.lower("the function type "+text, id)
		f.name, f.traits = m.declare(text, functionSuffixes...), fmt.Sprint("pnacl_function", len(m.functionOrder))
		m.functions[t], m.functionOrder = f, append(m.functionOrder, f)
	case t.Kind == cdecl.Function && m.functions[t].lowered != nil:
		m.aliases = append(m.aliases, alias{m.declare(text, functionSuffixes...), t})
	}
}

// nameTag names a struct, union or enum by its tag, unless a typedef says the same.
func (m *model) nameTag(id cdecl.TypeID) {
	t := &m.in.Types[id]
	if r := m.records[t]; r != nil && slices.Contains(r.given, t.Name) || t.Kind == cdecl.Enum && m.cNames.taken[t.Name] {
		return
	}
	m.nameType(t.Name, id)
}

// nameUse names a function type that is written out where it is used, as in qsort_compare.
func (m *model) nameUse(text string, id cdecl.TypeID) {
	if t := &m.in.Types[id]; t.Kind == cdecl.Pointer && m.in.Types[t.Elem].Kind == cdecl.Function {
		m.nameType(text, id)
	}
}

func (m *model) nameUses(owner string, id cdecl.TypeID, parameters []string) {
	t := m.in.Underlying(id)
	if t.Kind != cdecl.Function {
		m.nameUse(owner+"_type", id)
		return
	}
	m.nameUse(owner+"_result", t.Elem)
	for i, p := range t.Params {
		if parameters[i] == "" {
			m.nameUse(fmt.Sprint(owner, "_", i+1), p)
		} else {
			m.nameUse(owner+"_"+parameters[i], p)
		}
	}
}

func isNumber(t *cdecl.Type) bool {
	return t.Kind == cdecl.Int || t.Kind == cdecl.Bool || t.Kind == cdecl.Enum || t.Kind == cdecl.Float
}
