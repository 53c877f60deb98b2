package golang

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

type constant struct {
	cdecl.Constant
	name string
}

func (c constant) literal() string {
	if c.Unsigned {
		return fmt.Sprint(uint64(c.Value))
	}
	return fmt.Sprint(c.Value)
}

// planConstants takes a name and value only once: headers often repeat an enumerator as a macro.
func (g *generator) planConstants() {
	seen := map[[2]string]bool{}
	fresh := func(all []cdecl.Constant) (list []constant) {
		for _, each := range all {
			c := constant{Constant: each}
			if key := [2]string{c.Name, c.literal()}; !seen[key] {
				list, seen[key] = append(list, c), true
			}
		}
		return list
	}
	ask := func(list []constant) {
		for i, c := range list {
			g.globals.ask(&list[i].name, constantName(c.Name), c.Name, declared)
		}
	}
	var untyped []constant
	for id, t := range g.in.Types {
		if named := g.typeOf[cdecl.TypeID(id)]; named != nil {
			named.enumerators = fresh(t.FittedEnumerators())
			ask(named.enumerators)
		} else {
			untyped = append(untyped, fresh(t.Enumerators)...)
		}
	}
	g.macros = append(fresh(g.in.Constants), untyped...)
	ask(g.macros)
}

func (g *generator) writeConstants(list []constant, doc, goType string) {
	if len(list) == 0 {
		return
	}
	g.line("\n// %s\nconst (", doc)
	for _, c := range list {
		g.line("%s %s = %s", c.name, goType, c.literal())
	}
	g.line(")")
}

func (g *generator) writeEnum(t *namedType, declaration string) {
	c, base := &g.in.Types[t.id], "uint"
	if c.Signed {
		base = "int"
	}
	g.doc(declaration, "%s is an enum. The library may return a value that it does not list.", t.name)
	g.line("type %s %s%d", t.name, base, 8*c.Size)
	g.writeConstants(t.enumerators, "These are the values of "+t.name+".", t.name)
}
