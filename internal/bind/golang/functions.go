package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A symbol is an export or an import that has a binding.
type symbol struct {
	cdecl.Symbol
	number   int
	name     string
	function *function // nil for a variable

	pointerType *namedType // set if the interface takes pointers to functions such as this
	pointerName string
}

// A function is a function type that can be called.
type function struct {
	*cdecl.Lowered
	c *cdecl.Type
}

// copyAlignment is that of the host's copies of arguments.
const copyAlignment = 16

// planFunction says why a function type cannot be bound, or else plans the types of its parts.
func (g *generator) planFunction(s cdecl.Symbol) (*function, error) {
	lowered, err := g.in.Lower(s.Type)
	if err != nil {
		return nil, err
	}
	f := &function{lowered, g.in.Underlying(s.Type)}
	passings := append(slices.Clone(f.Params), f.Result)
	for i, id := range append(slices.Clone(f.c.Params), f.c.Elem) {
		if t := g.in.Underlying(id); passings[i].Mode == cdecl.ByAddress && (t.Size == 0 || t.Size > largestType || t.Align > copyAlignment) {
			return nil, fmt.Errorf("it passes %s by value, which needs a size from 1 byte to %d MiB, and an alignment of at most %d",
				g.declaration(id, ""), largestType>>20, copyAlignment)
		}
	}
	for i, id := range f.c.Params {
		g.needAt(id, placeOf(s, i))
	}
	g.need(f.c.Elem, s.Name+"_result")
	return f, nil
}

// placeOf names a parameter among those of all functions.
func placeOf(s cdecl.Symbol, parameter int) string {
	if parameter < len(s.Parameters) && s.Parameters[parameter] != "" {
		return s.Name + "_" + s.Parameters[parameter]
	}
	return fmt.Sprint(s.Name, "_arg", parameter+1)
}

func (g *generator) planSymbols() {
	for i, c := range slices.Concat(g.in.Exports, g.in.Imports) {
		s := &symbol{Symbol: c, number: i}
		var err error
		if g.in.Underlying(c.Type).Kind == cdecl.Function {
			s.function, err = g.planFunction(c)
		} else {
			g.need(c.Type, c.Name+"_type")
		}
		switch {
		case err != nil:
			g.cannotBind(c.Name, err)
		case i < len(g.in.Exports):
			g.exports = append(g.exports, s)
			g.methods.ask(&s.name, exportedName(c.Name), c.Name, declared)
		default:
			g.imports = append(g.imports, s)
			g.globals.ask(&s.name, "With"+camelCase(c.Name), c.Name, secondary)
		}
	}
}

// planFunctionPointers lets an export be given to the library as a callback, as free often is.
func (g *generator) planFunctionPointers() {
	for _, s := range g.exports {
		if s.function == nil {
			continue
		}
		if s.pointerType = g.byShape[g.callbackType(s.function, nil)]; s.pointerType != nil {
			g.methods.ask(&s.pointerName, exportedName(s.Name)+"Pointer", s.Name, derived)
		}
	}
}

func (g *generator) writeExport(s *symbol) {
	declaration := bind.Declare(g.in, s.Symbol)
	pointer := func(name, target string) {
		g.line("func (lib *Library) %s() host.Ptr[%s] { return pnaclExport[%[2]s](lib, %d) }", name, target, s.number)
	}
	if s.function == nil {
		target := g.storedType(s.Type)
		if t := g.in.Underlying(s.Type); t.Kind == cdecl.Array {
			target = g.targetType(t.Elem)
		}
		g.doc(declaration, "%s points to a variable.", s.name)
		pointer(s.name, target)
		return
	}
	g.doc(declaration, "%s calls a function.", s.name)
	g.writeCall(s.name, "", fmt.Sprintf("Call(ctx, %d", s.number), s.function, s.Symbol)
	if s.pointerType != nil {
		g.line("\n// %s points to the function that [Library.%s] calls.", s.pointerName, s.name)
		pointer(s.pointerName, s.pointerType.name)
	}
}

// writeCall writes a method that calls the library. Its parameters start with first, and its call with callee.
func (g *generator) writeCall(name, first, callee string, f *function, s cdecl.Symbol) {
	params, slots := "ctx context.Context"+first, slices.Repeat([]string{"host.Bits(0)"}, len(f.Slots))
	for i, name := range parameterNames(s.Parameters, len(f.Params)) {
		params += ", " + name + " " + g.argumentType(f.c.Params[i], placeOf(s, i))
		if p := f.Params[i]; p.Mode != cdecl.Ignored {
			slots[p.Slot] = g.argument(f.c.Params[i], p.Mode, name)
		}
	}
	if f.c.Variadic {
		params, slots[f.Varargs] = params+", args ...any", "host.Variadic(args)"
	}
	if f.Result.Mode == cdecl.ByAddress {
		slots[f.Result.Slot] = fmt.Sprintf("host.Pass[%s](host.Var(&result))", g.valueType(f.c.Elem))
	}
	call := fmt.Sprintf("lib.Instance().%s)", strings.Join(append([]string{callee, fmt.Sprintf("%#o", f.Signature)}, slots...), ", "))
	g.line("func (lib *Library) %s(%s) %s {", name, params, g.results(f))
	switch {
	case !g.hasResult(f):
		g.line("_, err := %s\nreturn err", call)
	case f.Result.Mode == cdecl.Ignored || f.Result.Mode == cdecl.ByAddress:
		g.line("var result %s\n_, err := %s\nreturn result, err", g.valueType(f.c.Elem), call)
	default:
		g.line("result, err := %s\nreturn %s, err", call, g.fromBits(f.c.Elem, "result"))
	}
	g.line("}")
}

func (g *generator) hasResult(f *function) bool { return g.in.Underlying(f.c.Elem).Kind != cdecl.Void }

func (g *generator) results(f *function) string {
	if !g.hasResult(f) {
		return "error"
	}
	return "(" + g.valueType(f.c.Elem) + ", error)"
}

// argument is the host.Value for a parameter.
func (g *generator) argument(id cdecl.TypeID, mode cdecl.Mode, name string) string {
	switch {
	case mode == cdecl.ByAddress:
		return fmt.Sprintf("host.Pass[%s](host.In(unsafe.Slice(&%s, 1)))", g.valueType(id), name)
	case g.argumentType(id, "") == "host.Pointer":
		return "host.PassAny(" + name + ")"
	case g.in.Underlying(id).Kind == cdecl.Pointer:
		return "host.Pass(" + name + ")"
	}
	return "host.Bits(" + g.toBits(id, name) + ")"
}

// toBits is the slot for a number, or for a struct that holds one.
func (g *generator) toBits(id cdecl.TypeID, value string) string {
	if kind := g.in.Underlying(id).Kind; kind == cdecl.Int || kind == cdecl.Enum {
		return "uint64(" + value + ")"
	}
	return "pnaclBits(" + value + ")"
}

// fromBits is the value in a slot.
func (g *generator) fromBits(id cdecl.TypeID, bits string) string {
	switch t := g.in.Underlying(id); t.Kind {
	case cdecl.Int, cdecl.Enum:
		return g.valueType(id) + "(" + bits + ")"
	case cdecl.Bool:
		return "uint8(" + bits + ") != 0"
	case cdecl.Pointer:
		return fmt.Sprintf("host.At[%s](lib, uint32(%s))", g.targetType(t.Elem), bits)
	}
	return fmt.Sprintf("pnaclFromBits[%s](%s)", g.valueType(id), bits)
}
