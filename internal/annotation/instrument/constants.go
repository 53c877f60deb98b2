package instrument

import (
	"debug/dwarf"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// Clang itself copies the value of a constant to where it is used, so no mark would follow it. A secret one must
// not look constant. One that other declarations may name keeps its type and is weak while clang sees it.
// Any other loses its const.

// A constant is what the survey has found of a secret variable that cannot change.
type constant struct {
	hasOwnCopy, isGlobal bool // the first says that it is of a class with a constructor for copies
	isUndefined          bool
	linkages             map[string]ir.Linkage // of those that are not local to the file
}

// isConstant looks through typedefs and arrays.
func isConstant(t *ir.MD) bool {
	for slices.Contains([]dwarf.Tag{dwarf.TagTypedef, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagArrayType}, tagOf(t)) {
		t = t.Get(ir.FieldBaseType)
	}
	return tagOf(t) == dwarf.TagConstType
}

// noteConstant takes a variable, and its global if it has one.
func (s *site) noteConstant(variable *ir.MD, g *ir.Global) {
	t := variable.Get(ir.FieldType)
	if s.contract != nil && !s.isSecret() || !isConstant(t) {
		return
	}
	if s.constant == nil {
		s.constant = &constant{hasOwnCopy: bare(t).Uint(ir.FieldFlags)&isPassedByReference != 0, isGlobal: s.isGlobal, linkages: map[string]ir.Linkage{}}
	}
	if g != nil && !g.Linkage.IsLocal() && s.isGlobal {
		s.constant.linkages[g.Name] = g.Linkage
	}
}

// noteMarkedConstants finds the declarations of the constants that pnacl_secret is given, and reports whether there are any.
func (f *File) noteMarkedConstants(m *ir.Module) bool {
	byName := map[int]*site{} // a template's variables share one
	for _, v := range marks.Named(m) {
		var node *ir.MD
		if v.Op == ir.OpGlobal {
			node = v.Global.DebugNode()
		} else {
			node = declarations(v.Block.Func)[v]
		}
		if node.Get(ir.FieldName).Text() == "" || node.Uint(ir.FieldArg) > 0 || !isConstant(node.Get(ir.FieldType)) {
			continue
		}
		name := f.nameToken(node)
		if name < 0 {
			continue
		}
		if byName[name] == nil {
			byName[name] = &site{first: name, isGlobal: v.Op == ir.OpGlobal && node.Get(ir.FieldScope).Subprogram() == nil}
			f.marked = append(f.marked, byName[name])
		}
		byName[name].noteConstant(node, v.Global)
	}
	return len(f.marked) > 0
}

// nameToken finds where a variable is declared, or returns -1.
func (f *File) nameToken(variable *ir.MD) int {
	name, file := variable.Get(ir.FieldName).Text(), filepath.Base(variable.Get(ir.FieldFile).Get(ir.FieldFilename).Text())
	for i, t := range f.tokens {
		if t.Text != name {
			continue
		}
		if at := f.position(t.At); at.Line == int(variable.Uint(ir.FieldLine)) && filepath.Base(at.File) == file {
			return i
		}
	}
	return -1
}

// constants lists the sites whose variables are secret constants.
func (f *File) constants() []*site {
	return slices.DeleteFunc(slices.Concat(f.sites, f.marked), func(s *site) bool { return s.constant == nil })
}

// withAttribute adds one of GNU's attributes to a site's specifier, or to its declaration if it has none.
func (f *File) withAttribute(s *site, name string) edit {
	if s.contract == nil {
		at := f.tokens[f.specifiersStart(s.first)].At
		return edit{at, at, "__attribute__((" + name + ")) "}
	}
	open, scope := s.first+2, ""
	if f.at(s.first) == "[" {
		open, scope = s.first+1, "__gnu__::"
	}
	at := f.tokens[open].After()
	return edit{at, at, scope + name + ", "}
}

// noteUndefinedMember recognizes "static const int pin = 1;" in a class, where nothing defines it. Clang emits no
// variable for that, unless it is inline.
func (f *File) noteUndefinedMember(s *site) {
	words := f.declaration(s.first)
	value := slices.Index(words, "=")
	if !f.CXX || s.kind != "" || !s.isSecret() || value < 0 || !f.isRecordBrace(f.parent[s.first]) {
		return
	}
	has := func(word string) bool { return slices.Contains(words[:value], word) }
	if has("static") && has("const") && !has("inline") && !has("constexpr") {
		s.kind, s.isGlobal, s.constant = annotation.Variable, true, &constant{isUndefined: true}
	}
}

// hideConstants edits the declarations of secret constants.
func (f *File) hideConstants() (edits []edit) {
	for _, s := range f.constants() {
		if len(s.constant.linkages) > 0 {
			edits = append(edits, f.withAttribute(s, "__weak__"))
		} else {
			edits = append(edits, f.withoutConst(s)...)
		}
	}
	// One declaration may have two marks.
	slices.SortStableFunc(edits, func(a, b edit) int { return a.from - b.from })
	return slices.Compact(edits)
}

// specifiersStart is the first token of a variable's declaration. A struct's body or another initializer may lie between.
func (f *File) specifiersStart(i int) int {
	for {
		if i = f.declarationStart(i, "; } :"); f.at(i-1) != "}" {
			return i
		}
		const keywords = "struct union class enum"
		open := f.partner[i-1]
		if f.at(i) != "," && !f.isAny(open-1, keywords) && !f.isAny(open-2, keywords) {
			return i
		}
		i = open
	}
}

func (f *File) withoutConst(s *site) (edits []edit) {
	var qualifiers, specifiers []int
	isStatic, name, angles := false, 0, 0
	endsName := func(i int) bool {
		return angles == 0 && f.isAny(i, "= , ; : { ( [") && f.specifierAt(i) < 0 && !f.isAny(i-1, "alignas _Alignas typeof __typeof__ decltype")
	}
	for i := f.specifiersStart(s.first); f.at(i) != "" && !endsName(i); i = f.partner[i] + 1 {
		switch text := f.at(i); {
		case f.specifierAt(i) > i:
			i = f.partner[f.specifierAt(i)]
		case text == "<" || angles > 0:
			angles += map[string]int{"<": 1, ">": -1, ">>": -2}[text]
		case text == "constexpr":
			specifiers = append(specifiers, i)
		case text == "const" || text == "__const":
			qualifiers = append(qualifiers, i)
		case text == "*":
			qualifiers = nil
		default:
			isStatic, name = isStatic || text == "static", i
		}
	}
	if s.constant.hasOwnCopy && len(specifiers) == 0 { // without its const, a copy could become a move
		return nil
	}
	for _, i := range append(specifiers, qualifiers...) {
		edits = append(edits, edit{f.tokens[i].At, f.tokens[i].After(), ""})
	}
	if len(edits) == 0 { // the const is in a typedef
		return []edit{{f.tokens[name].At, f.tokens[name].At, "volatile "}}
	}
	if s.constant.isUndefined {
		edits[0].text = "inline"
	} else if s.constant.isGlobal && !isStatic { // it was implied
		edits[0].text = "static"
	}
	return edits
}

func (f *File) restoreLinkages(m *ir.Module) {
	symbols := m.Symbols()
	for _, s := range f.constants() {
		for name, linkage := range s.constant.linkages {
			if g := symbols.Find(name); g != nil {
				g.Linkage = linkage
			}
		}
	}
}
