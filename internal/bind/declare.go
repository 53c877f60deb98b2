package bind

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// Declare spells a declaration as C does, for people to read. With no name, it spells the type.
func Declare(in *cdecl.Interface, s cdecl.Symbol) string {
	d := declarer{in: in, budget: 500}
	return Printable(d.declare(s.Type, s.Name, s.Parameters, false))
}

type declarer struct {
	in     *cdecl.Interface
	budget int // of types, since a few that share their parts can spell a huge one
}

func (d *declarer) declare(id cdecl.TypeID, inner string, names []string, isConst bool) string {
	t, qualifier := &d.in.Types[id], ""
	if d.budget--; d.budget < 0 {
		return "..."
	}
	if isConst {
		qualifier = "const "
	}
	if strings.HasPrefix(inner, "*") && (t.Kind == cdecl.Array || t.Kind == cdecl.Function) {
		inner = "(" + inner + ")"
	}
	base := t.Name
	switch t.Kind {
	case cdecl.Pointer:
		return d.declare(t.Elem, "*"+qualifier+inner, nil, t.Const)
	case cdecl.Array:
		length := fmt.Sprint(t.Length)
		if t.Incomplete {
			length = ""
		}
		return d.declare(t.Elem, inner+"["+length+"]", nil, isConst)
	case cdecl.Function:
		return d.declare(t.Elem, inner+"("+d.parameters(t, names)+")", nil, false)
	case cdecl.Struct, cdecl.Union, cdecl.Enum:
		base = string(t.Kind) + " " + cmp.Or(t.Name, "{...}")
	case cdecl.Void, cdecl.Bool:
		base = string(t.Kind)
	}
	return strings.TrimSpace(qualifier + base + " " + inner)
}

func (d *declarer) parameters(function *cdecl.Type, names []string) string {
	var list []string
	for i, param := range function.Params {
		name := ""
		if i < len(names) {
			name = names[i]
		}
		if list = append(list, d.declare(param, name, nil, false)); d.budget < 0 {
			break
		}
	}
	if function.Variadic {
		list = append(list, "...")
	}
	return cmp.Or(strings.Join(list, ", "), "void")
}
