package js

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// declarations writes index.d.ts. A C type is a member of the namespace types, and runtime/api.d.ts derives its values.
func (m *model) declarations() []byte {
	s := newSource()
	if len(m.unbound) > 0 {
		s.line("//\n// These declarations could not be bound:")
		for _, u := range m.unbound {
			s.line("// - %s", u)
		}
	}
	s.line("\nimport type * as pnacl from \"./runtime/api.js\";\n\nexport * from \"./runtime/api.js\";\n")
	m.declareLibrary(s)
	s.line("\n/** The library's C types. */\nexport declare namespace types {")
	for _, name := range basicNames {
		s.line("  type %s = pnacl.Basic[%[1]q];\n  const %[1]s: %[1]s;", name)
	}
	for _, n := range m.typeNames {
		m.declareType(s, n)
	}
	s.line("}\n")
	for _, c := range m.constants {
		s.line("export declare const %s = %s;", c.name, c.literal)
	}
	return s.Bytes()
}

// doc quotes a declaration in C.
func (m *model) doc(s *source, symbol cdecl.Symbol) {
	s.line("  /** `%s` */", strings.NewReplacer("*/", "* /", "`", "'", "@", "?").Replace(bind.Declare(m.in, symbol)))
}

func (m *model) declareLibrary(s *source) {
	options := "options?: Options"
	s.line("/** An instance of the library. */\nexport interface Library extends pnacl.Instance {")
	for _, e := range m.exports {
		if e == nil {
			continue
		}
		switch m.doc(s, e.Symbol); e.row.Kind {
		case function:
			s.line("  readonly %s: %s;", literal(e.name), m.caller(e.row, e.Parameters))
		case array:
			s.line("  readonly %s: pnacl.Pointer<%s>;", literal(e.name), spell(e.row.element))
		default:
			s.line("  readonly %s: pnacl.Pointer<%s>;", literal(e.name), spell(e.row))
		}
	}
	s.line("}\n\nexport interface Options extends pnacl.Options {")
	if imports := slices.DeleteFunc(slices.Clone(m.imports), func(s *symbol) bool { return s == nil }); len(imports) > 0 {
		options = "options: Options"
		s.line("  imports: Imports;\n}\n\n/** The functions that the library imports. */\nexport interface Imports {")
		for _, i := range imports {
			m.doc(s, i.Symbol)
			s.line("  %s: %s;", literal(i.name), m.callback(i.row, i.Parameters))
		}
	}
	s.line("}\n\n/** Makes an instance of the library, and runs its constructors. */")
	s.line("export declare function load(%s): Promise<Library>;", options)
}

func (m *model) declareType(s *source, n *typeName) {
	s.line("")
	if t := &m.in.Types[n.id]; t.Kind == cdecl.Typedef {
		m.doc(s, cdecl.Symbol{Name: t.Name, Type: t.Elem})
	} else {
		m.doc(s, cdecl.Symbol{Type: n.id})
	}
	switch r := n.row; {
	case r.primary != n:
		s.line("  type %s = %s;", n.name, spell(r))
	case r.Kind == opaque:
		s.line("  interface %s extends pnacl.OpaqueType<%s> {}", n.name, literal(n.name))
	case r.Kind == function:
		s.line("  interface %s extends pnacl.FunctionType<\n    %s,\n    %s\n  > {}", n.name, m.callback(r, nil), m.caller(r, nil))
	default:
		var members, tail []byte
		for _, member := range r.Members {
			text := fmt.Sprintf("    %s: %s;\n", literal(member.Name), spell(m.rows[member.Type]))
			if m.in.Types[member.id].Size > 0 {
				members = append(members, text...)
			} else {
				tail = append(tail, text...)
			}
		}
		if tail != nil {
			members = fmt.Appendf(members, "  }, {\n%s", tail)
		}
		s.line("  interface %s extends pnacl.RecordType<%s, {\n%s  }> {}", n.name, literal(n.name), members)
	}
	s.line("  const %s: %[1]s;", n.name)
}

// spell names a C type.
func spell(r *row) string {
	switch r.Kind {
	case pointer:
		return "pnacl.PointerType<" + spell(r.element) + ">"
	case array:
		return "pnacl.ArrayType<" + spell(r.element) + ">"
	}
	return "types." + r.Name
}

// A form is one of the three ways in which runtime/api.d.ts lets JavaScript hold a C value.
type form string

const (
	value    form = "Value"
	input    form = "Input"
	argument form = "Argument"
)

// spellAs is plain where it can be, for the sake of an editor's hints.
func spellAs(f form, r *row) string {
	switch {
	case r.Kind == pointer && f == value:
		return "pnacl.Pointer<" + spell(r.element) + "> | null"
	case r.Kind == pointer:
		return fmt.Sprintf("pnacl.Pointer%s<%s>", f, spell(r.element))
	case r.Kind != basic:
		return fmt.Sprintf("pnacl.%s<%s>", f, spell(r))
	case r.Name == "nothing":
		return "void"
	case r.Name == "bool":
		return "boolean"
	case strings.HasSuffix(r.Name, "int64") && f == value:
		return "bigint"
	case strings.HasSuffix(r.Name, "int64"):
		return "bigint | number"
	}
	return "number"
}

// caller is the type of a function by which JavaScript calls the library.
func (m *model) caller(r *row, names []string) string {
	return m.signature(r, names, argument, value, "...%s: pnacl.Variadic[]")
}

// callback is the type of a function that the library calls. Variadic arguments come as a va_list.
func (m *model) callback(r *row, names []string) string {
	return m.signature(r, names, value, input, "%s: pnacl.Pointer<types.nothing>")
}

func (m *model) signature(r *row, cNames []string, parameters, result form, variadic string) string {
	names, s := make([]string, len(r.Parameters)+1), scope{reserved: keywords}
	for i := range r.Parameters {
		if i < len(cNames) && cNames[i] != "" {
			s.ask(&names[i], cNames[i], declared)
		} else {
			s.ask(&names[i], fmt.Sprint("arg", i+1), derived)
		}
	}
	s.ask(&names[len(r.Parameters)], "args", derived)
	s.settle()
	var list []string
	for i, p := range r.Parameters {
		list = append(list, names[i]+": "+spellAs(parameters, m.rows[p.Type]))
	}
	if r.Varargs != nil {
		list = append(list, fmt.Sprintf(variadic, names[len(r.Parameters)]))
	}
	return "(" + strings.Join(list, ", ") + ") => " + spellAs(result, m.rows[r.Result.Type])
}
