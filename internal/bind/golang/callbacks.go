package golang

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A callback is a function type that the interface has pointers to.
type callback struct {
	*function
	newNames, callNames []string // for the type's name, then for each alias
}

// needCallback gives function types that look the same in Go one name, since C lets each stand for the others.
func (g *generator) needCallback(id cdecl.TypeID, place string) {
	f, err := g.planFunction(cdecl.Symbol{Name: place, Type: id})
	if err != nil {
		t := g.declare(id, place, "")
		t.isOpaque = true
		g.cannotBind(t.cName, err)
		return
	}
	if t := g.declare(id, place, g.callbackType(f, nil)); t.callback == nil {
		t.callback = &callback{function: f}
	}
}

func (g *generator) nameCallbackMethods(t *namedType) {
	if t.callback == nil {
		return
	}
	names := []string{t.name}
	for _, a := range t.aliases {
		names = append(names, a.name)
	}
	t.callback.newNames, t.callback.callNames = make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		g.methods.ask(&t.callback.newNames[i], "New"+name, name, derived)
		g.methods.ask(&t.callback.callNames[i], "Call"+name, name, derived)
	}
}

// callbackType is the type of a Go function that the library can call. Variadic arguments come as a va_list.
func (g *generator) callbackType(f *function, cNames []string) string {
	params := "ctx context.Context, lib *Library"
	for i, name := range parameterNames(cNames, len(f.Params)) {
		params += ", " + name + " " + g.valueType(f.c.Params[i])
	}
	if f.c.Variadic {
		params += ", args host.Ptr[host.Void]"
	}
	return "func(" + params + ") " + g.results(f)
}

func (g *generator) writeCallback(t *namedType, declaration string) {
	c := t.callback
	g.doc(declaration, "%s is a Go function that the library can call, through the pointer from [Library.%s].", t.name, c.newNames[0])
	g.line("type %s %s", t.name, g.callbackType(c.function, nil))
	for i := range c.newNames {
		g.line("\n// %s returns a C function pointer that calls fn. It lasts until its Free, or the library's Close.", c.newNames[i])
		g.line("func (lib *Library) %s(fn %s) (host.Ptr[%[2]s], error) {", c.newNames[i], t.name)
		g.line("return host.NewCallback[%s](lib, %#o, pnaclAdapt%[1]s(fn))\n}", t.name, c.Signature)
		g.line("\n// %s calls the function that fn points to.", c.callNames[i])
		g.writeCall(c.callNames[i], ", fn host.Ptr["+t.name+"]", "CallPointer(ctx, fn", c.function, cdecl.Symbol{})
	}
	g.writeAdapter(t.name, t.name, c.function)
}

func (g *generator) writeImport(s *symbol) {
	goType := g.callbackType(s.function, s.Parameters)
	g.doc(bind.Declare(g.in, s.Symbol), "%s supplies a function that the library imports. [New] needs it.", s.name)
	g.line("func %s(fn %s) host.Option {", s.name, goType)
	g.line("return host.WithImport(%q, %#o, pnaclAdapt%s(fn))\n}", s.Name, s.function.Signature, s.name)
	g.writeAdapter(s.name, goType, s.function)
}

// writeAdapter writes the function that turns a typed Go function into a host.Func.
func (g *generator) writeAdapter(name, goType string, f *function) {
	g.line("\nfunc pnaclAdapt%s(fn %s) host.Func {\nif fn == nil {\nreturn nil\n}", name, goType)
	g.line("return func(ctx context.Context, in *host.Instance, args []uint64) (uint64, error) {\nlib := (*Library)(in)")
	const check = "if err != nil {\nreturn 0, err\n}"
	slot := func(number int) string { return fmt.Sprintf("args[%d]", number) }
	at := func(goType string, number int) string {
		return fmt.Sprintf("host.At[%s](lib, uint32(%s))", goType, slot(number))
	}
	args := []string{"ctx", "lib"}
	for i, p := range f.Params {
		switch id := f.c.Params[i]; p.Mode {
		case cdecl.Ignored:
			args = append(args, g.valueType(id)+"{}")
		case cdecl.ByAddress:
			args = append(args, fmt.Sprint("arg", i+1))
			g.line("arg%d, err := %s.Load()\n%s", i+1, at(g.valueType(id), p.Slot), check)
		default:
			args = append(args, g.fromBits(id, slot(p.Slot)))
		}
	}
	if f.c.Variadic {
		args = append(args, at("host.Void", f.Varargs))
	}
	switch call := "fn(" + strings.Join(args, ", ") + ")"; {
	case !g.hasResult(f):
		g.line("return 0, %s", call)
	case f.Result.Mode == cdecl.Ignored:
		g.line("_, failure := %s\nreturn 0, failure", call)
	case f.Result.Mode == cdecl.ByAddress:
		g.line("room := %s\nresult, err := %s\n%s\nreturn 0, room.Store(result)", at(g.valueType(f.c.Elem), f.Result.Slot), call, check)
	case g.in.Underlying(f.c.Elem).Kind == cdecl.Pointer:
		g.line("result, err := %s\n%s\nreturn host.Return(lib, result)", call, check)
	default:
		g.line("result, err := %s\nreturn %s, err", call, g.toBits(f.c.Elem, "result"))
	}
	g.line("}\n}")
}
