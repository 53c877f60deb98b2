package instrument

import (
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A prototype's annotation speaks of the prototype's parameters, but its hook stands in the definition,
// which may call them otherwise.

// noteRenamed pairs the names of the parameters at a site with those of the function's definition.
func (f *File) noteRenamed(s *site, function *ir.Global) {
	const isArtificial = 1 << 6
	byNumber := map[uint64]*ir.MD{}
	for _, variable := range declarations(function) {
		byNumber[variable.Uint(ir.FieldArg)] = variable
	}
	var defined []string
	for n := uint64(1); byNumber[n] != nil; n++ {
		if byNumber[n].Uint(ir.FieldFlags)&isArtificial == 0 {
			defined = append(defined, byNumber[n].Get(ir.FieldName).Text())
		}
	}
	declared := f.parameterNames(f.parameterList(s, function.DebugNode().Get(ir.FieldName).Text()))
	s.renamed = map[string]string{}
	for i, name := range declared {
		if len(declared) == len(defined) && len(s.bodies) == 1 && name != "" && defined[i] != "" {
			s.renamed[name] = defined[i]
		}
	}
}

// parameterList is the parenthesis after the function's name in the site's declaration, or -1.
func (f *File) parameterList(s *site, function string) int {
	if around := f.parent[s.first]; f.at(around) == "(" {
		return around
	}
	i := s.first
	for i > 0 && !f.isAny(i-1, "; { }") {
		i--
	}
	for ; f.at(i) != "" && !f.isAny(i, "; {"); i++ {
		if f.at(i) == function && f.at(i+1) == "(" {
			return i + 1
		}
	}
	return -1
}

// parameterNames has the last word of each parameter's declarator, which is a type if it has no name.
func (f *File) parameterNames(open int) (names []string) {
	if open < 0 {
		return nil
	}
	name, isDefault, angles := "", false, 0
	for i := open + 1; i <= f.partner[open]; i++ {
		switch text := f.at(i); {
		case f.specifierAt(i) > i:
			i = f.specifierAt(i)
		case text == "," && angles == 0 || i == f.partner[open]:
			if f.at(i-1) != "..." {
				names = append(names, name)
			}
			name, isDefault = "", false
		case f.isOpen(i) && (isDefault || !f.isAny(i+1, "* &") || text != "("): // but for that of "(*name)"
			i = f.partner[i]
		case text == "=" || isDefault:
			isDefault = true
		case f.tokens[i].Kind == ctoken.Word:
			name = text
		default:
			angles += map[string]int{"<": 1, ">": -1, ">>": -2}[text]
		}
	}
	return names
}

// declaredAs is the name that a site's declaration has for a parameter of the definition.
func (s *site) declaredAs(defined string) string {
	for declared, name := range s.renamed {
		if name == defined {
			return declared
		}
	}
	return defined
}
