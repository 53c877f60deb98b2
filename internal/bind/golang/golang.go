// Package golang writes the Go package for a library. It first finds all that needs a Go name, then settles the names,
// so that a clash does not depend on the order of declarations, and only then writes the source.
package golang

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"go/token"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// CheckName says whether a package that others import can have the name.
func CheckName(name string) error {
	if !token.IsIdentifier(name) || name == "_" || name == "main" {
		return fmt.Errorf("%q cannot be the name of a Go library package", name)
	}
	return nil
}

// Generate makes the package. It embeds the folder licenses, which the caller adds.
func Generate(library *bind.Library) (*bind.Output, error) {
	if err := CheckName(library.Name); err != nil {
		return nil, err
	}
	if err := library.Interface.Validate(); err != nil {
		return nil, fmt.Errorf("the library's interface is not valid: %w", err)
	}
	g := newGenerator(library.Interface)
	if err := g.plan(); err != nil {
		return nil, err
	}
	g.writeBindings(library.Name)
	source, err := format.Source(g.out.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the generated source is not Go: %w", err)
	}
	output := &bind.Output{Files: map[string][]byte{"bindings.go": source}, Unbound: g.unbound}
	addModules(output, library)
	return output, nil
}

type generator struct {
	in      *cdecl.Interface
	out     bytes.Buffer
	unbound []bind.Unbound

	globals, methods scope
	exports, imports []*symbol
	macros           []constant
	types            []*namedType

	typeOf     map[cdecl.TypeID]*namedType
	typedefsOf map[cdecl.TypeID][]cdecl.TypeID
	byShape    map[string]*namedType
	aliasOf    map[aliasKey]*alias
	seen       map[cdecl.TypeID]bool
	members    int // how many the records have had so far
}

func newGenerator(in *cdecl.Interface) *generator {
	return &generator{
		in: in, globals: newScope("Library", "Licenses", "New"), methods: newMethodScope("Close", "Instance"),
		typeOf: map[cdecl.TypeID]*namedType{}, typedefsOf: map[cdecl.TypeID][]cdecl.TypeID{},
		byShape: map[string]*namedType{}, aliasOf: map[aliasKey]*alias{}, seen: map[cdecl.TypeID]bool{},
	}
}

func (g *generator) plan() error {
	g.findTypedefs()
	g.planSymbols()
	if err := g.planRemainingTypes(); err != nil {
		return err
	}
	g.planFunctionPointers()
	g.planConstants()
	for _, t := range g.types {
		g.nameType(t)
	}
	g.globals.settle()
	for _, t := range g.types {
		g.nameCallbackMethods(t)
	}
	g.methods.settle()
	return nil
}

func (g *generator) cannotBind(name string, reason any) {
	g.unbound = append(g.unbound, bind.Unbound{Name: name, Reason: fmt.Sprint(reason)})
}

// line writes a line of source.
func (g *generator) line(format string, args ...any) {
	g.out.WriteString(fmt.Sprintf(format, args...) + "\n")
}

// doc writes a sentence, and under it a declaration in C.
func (g *generator) doc(declaration, format string, args ...any) {
	g.line("\n// %s\n//\n//\t%s", fmt.Sprintf(format, args...), commentText(declaration))
}

// commentText cannot end a line comment, or turn it into a build constraint.
func commentText(text string) string {
	return strings.ReplaceAll(bind.Printable(text), "+build", "+ build")
}

//go:embed prelude.go.txt
var prelude string

func (g *generator) writeBindings(name string) {
	g.line("// %s\n", bind.Marker)
	g.line("// Package %s calls a C library in a sandbox. [New] makes an instance of it.", name)
	if len(g.unbound) > 0 {
		g.line("//\n// These declarations could not be bound:\n//")
		for _, u := range g.unbound {
			g.line("//\t%s", commentText(u.String()))
		}
	}
	g.line("package %s\n\n%s", name, prelude)
	g.writeConstants(g.macros, "These are the library's macros, and its enumerators that have no type's name.", "")
	for _, t := range g.types {
		g.writeType(t)
	}
	for _, s := range g.imports {
		g.writeImport(s)
	}
	for _, s := range g.exports {
		g.writeExport(s)
	}
}

// addModules embeds each module behind a build constraint, so that a program holds only its own.
func addModules(output *bind.Output, library *bind.Library) {
	source := func(constraint, body string) []byte {
		return fmt.Appendf(nil, "// %s\n\n//go:build %s\n\npackage %s\n\n%s\n", bind.Marker, constraint, library.Name, body)
	}
	var others []string
	for _, m := range library.Modules {
		arch := m.Target.GOARCH
		output.Files[arch+".module"] = m.Bytes
		output.Files["module_"+arch+".go"] = source(arch, "import _ \"embed\"\n\n//go:embed "+arch+".module\nvar pnaclModule []byte")
		others = append(others, "!"+arch)
	}
	output.Files["module_other.go"] = source(strings.Join(others, " && "), "var pnaclModule []byte")
	for _, target := range isa.All {
		if _, has := output.Files[target.GOARCH+".module"]; !has {
			output.Stale = append(output.Stale, target.GOARCH+".module", "module_"+target.GOARCH+".go")
		}
	}
}
