package linker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/linker/internal/ctypes"
	"github.com/rules-pnacl/pnacl/linker/internal/headers"
)

func (l *link) readHeaders(ctx context.Context) (err error) {
	if l.library.declared = new(headers.Declarations); len(l.ExportHeaders)+len(l.ImportHeaders) == 0 {
		return nil
	}
	tools, err := l.toolchain()
	if err != nil {
		return err
	}
	l.library.declared, err = headers.Read(ctx, tools, headers.Request{
		Exports: l.ExportHeaders, Imports: l.ImportHeaders, Flags: l.HeaderFlags, CXX: l.HeadersAreCXX,
	})
	return err
}

// describeInterface finds the C types of the exports and imports, while the objects are still apart.
func (l *link) describeInterface(context.Context) error {
	lib, types := &l.library, ctypes.NewTable()
	for _, node := range lib.declared.Types {
		types.Declare(node)
	}
	var errs []error
	for _, e := range lib.exports {
		s, err := l.describeExport(types, e)
		types.Exports, errs = append(types.Exports, s), append(errs, err)
	}
	references := l.findReferences(lib.imports)
	lib.imports = slices.DeleteFunc(lib.imports, func(i *crossing) bool {
		unused := i.declared == nil && references[i] == nil
		if unused {
			l.warn("%s is not imported, since nothing refers to it", i.name)
		}
		return unused
	})
	for _, i := range lib.imports {
		s, err := describeImport(types, i, references[i])
		types.Imports, errs = append(types.Imports, s), append(errs, err)
	}
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) > 0 {
		return errors.Join(errs[:min(len(errs), maxErrors)]...)
	}
	l.dropTypesOnly()
	types.AddConstants(lib.declared.Constants)
	var err error
	if lib.json, err = json.Marshal(types.Interface); err == nil {
		_, err = cdecl.Parse(lib.json)
	}
	return err
}

func (l *link) describeExport(types *ctypes.Table, e *crossing) (cdecl.Symbol, error) {
	s, d := l.symbols.of[e.globals[0]], e.declared
	if d == nil || ctypes.LacksPrototype(d.Global) {
		return types.Describe(e.name, s.global), nil
	}
	defined, declared := ctypes.Shape(s.global), ctypes.Shape(d.Global)
	described := types.FromHeader(d.Name, d.Type, d.Global, d.Parameters)
	larger := s.global.Type.Kind != ir.FuncKind && types.IsOpenEnded(described.Type) && s.global.Type.Size() >= uint64(types.Types[described.Type].Size)
	if defined != declared && !larger {
		return cdecl.Symbol{}, mismatch(d, declared, s.object.name+" defines it as "+defined)
	}
	return described, nil
}

func mismatch(d *headers.Declaration, declared, other string) error {
	return diag.Errorf(d.Pos, "the header and the code disagree about %s", d.Name).
		Note("the header declares it as %s", declared).Note("%s", other).
		Note("link with the -D and -I flags that the code was compiled with, or correct the declaration")
}

// findReferences lists the objects' own declarations of each import.
func (l *link) findReferences(imports []*crossing) map[*crossing][]placed {
	bySymbol, found := map[*symbol]*crossing{}, map[*crossing][]placed{}
	for _, i := range imports {
		for _, g := range i.globals {
			bySymbol[l.symbols.of[g]] = i
		}
	}
	for _, o := range l.objects {
		for _, g := range o.module.Globals {
			if i := bySymbol[l.symbols.of[g]]; i != nil && o != l.library.glue {
				found[i] = append(found[i], placed{g, o})
			}
		}
	}
	return found
}

func describeImport(types *ctypes.Table, i *crossing, references []placed) (s cdecl.Symbol, err error) {
	references = slices.DeleteFunc(references, func(p placed) bool { return ctypes.LacksPrototype(p.global) })
	d := i.declared
	var model *ir.Global
	switch {
	case d != nil && !ctypes.LacksPrototype(d.Global):
		model, s = d.Global, types.FromHeader(d.Name, d.Type, d.Global, d.Parameters)
	case len(references) == 0:
		return s, fmt.Errorf("%s cannot be imported, since it is declared without a prototype; give it its parameters, or (void)", i.name)
	default:
		best := references[max(0, slices.IndexFunc(references, func(p placed) bool { return p.global.DebugNode() != nil }))]
		if err := best.decode(); err != nil {
			return s, err
		}
		model, d, s = best.global, nil, types.Describe(i.name, best.global)
	}
	if model.Type.Kind != ir.FuncKind {
		return s, fmt.Errorf("%s cannot be imported, since it is a variable; import a function that returns its value", i.name)
	}
	for _, p := range references {
		other := p.object.name + " declares it as " + ctypes.Shape(p.global)
		switch {
		case ctypes.Shape(p.global) == ctypes.Shape(model):
		case d != nil:
			return s, mismatch(d, ctypes.Shape(model), other)
		default:
			return s, diag.Errorf(diag.Pos{}, "objects disagree about the import %s", i.name).
				Note("%s declares it as %s", model.Origin, ctypes.Shape(model)).Note("%s", other).
				Note("declare it in one header that both include")
		}
	}
	if _, err := types.Lower(s.Type); err != nil {
		return s, diag.Errorf(diag.Pos{}, "%s cannot be imported: %v", i.name, err).
			Note("declare it in a header that --import-header names, with scalars, pointers and plain structs")
	}
	return s, nil
}

// checkExportKinds comes before the other checks of symbols, whose message for this case would mislead.
func (l *link) checkExportKinds(context.Context) error {
	for _, e := range l.library.exports {
		if s := l.symbols.of[e.globals[0]]; s.global.ThreadLocal != 0 {
			return fmt.Errorf("%s cannot be exported, since it is thread-local; export a function that returns its address", e.name)
		}
	}
	return nil
}

// dropTypesOnly removes the debug information that has now done its work. An annotated file has some without -g too,
// since its reports name lines.
func (l *link) dropTypesOnly() {
	for _, o := range l.objects {
		if o.source.TypesOnly && !slices.ContainsFunc(o.module.Globals, isOfAnnotation) {
			o.module.StripDebug()
		}
	}
}

func isOfAnnotation(g *ir.Global) bool {
	return abi.IsMark(g.Name) || g.Name == abi.SecretBytes || g.Name == abi.IntrinsicPoint
}
