package golang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// largestType keeps every type and frame within what Go's compiler takes on a 32-bit host.
const largestType = 256 << 20

// A namedType is a type that the package declares: a struct, a union, an enum, a function type, or an opaque type.
type namedType struct {
	id       cdecl.TypeID
	name     string
	cName    string // from a typedef, a tag, or else the first place that uses it
	isMadeUp bool
	typedefs []cdecl.TypeID
	places   []*alias // the parameters and fields that spell a function type out
	aliases  []*alias
	isOpaque bool

	record      *record
	enumerators []constant
	callback    *callback
}

// An alias is a further name of a type.
type alias struct {
	name, cName, declaration string
	rank                     rank
}

type aliasKey struct {
	of    *namedType
	cName string
}

func (g *generator) resolve(id cdecl.TypeID) cdecl.TypeID {
	for g.in.Types[id].Kind == cdecl.Typedef {
		id = g.in.Types[id].Elem
	}
	return id
}

// findTypedefs lists the names of each type. A typedef of a pointer to a function names the function type.
func (g *generator) findTypedefs() {
	for id, t := range g.in.Types {
		if t.Kind != cdecl.Typedef {
			continue
		}
		target := g.resolve(t.Elem)
		if p := g.in.Types[target]; p.Kind == cdecl.Pointer && g.in.Underlying(p.Elem).Kind == cdecl.Function {
			target = g.resolve(p.Elem)
		}
		g.typedefsOf[target] = append(g.typedefsOf[target], cdecl.TypeID(id))
	}
}

// isUnsupported reports whether no Go type has the type's layout.
func (g *generator) isUnsupported(id cdecl.TypeID) bool {
	t := g.in.Underlying(id)
	return t.Kind == cdecl.Unsupported || t.Size > largestType || t.Kind == cdecl.Array && g.isUnsupported(t.Elem)
}

// need plans the Go types for a C type. A type without a name is called after place.
func (g *generator) need(id cdecl.TypeID, place string) {
	if g.in.Types[id].Kind == cdecl.Typedef {
		g.need(g.in.Types[id].Elem, g.in.Types[id].Name)
		return
	}
	if g.seen[id] {
		return
	}
	g.seen[id] = true
	switch t := &g.in.Types[id]; t.Kind {
	case cdecl.Pointer, cdecl.Array:
		g.need(t.Elem, place)
	case cdecl.Enum:
		if t.Name != "" || len(g.typedefsOf[id]) > 0 {
			g.declare(id, place, "")
		}
	case cdecl.Struct, cdecl.Union:
		g.declare(id, place, "").isOpaque = t.Incomplete || g.isUnsupported(id)
	case cdecl.Unsupported:
		g.declare(id, place, "unsupported "+t.Name).isOpaque = true
	case cdecl.Function:
		g.needCallback(id, place)
	}
}

// needAt is need for a parameter or a field. A function type that is spelled out there gets a name after it, so that
// users can tell the name, and it stays when the library gains other functions.
func (g *generator) needAt(id cdecl.TypeID, place string) {
	g.need(id, place)
	if t := g.in.Types[id]; t.Kind == cdecl.Pointer && g.in.Types[t.Elem].Kind == cdecl.Function {
		named := g.typeOf[t.Elem]
		named.places = append(named.places, &alias{cName: place, declaration: g.declaration(id, ""), rank: derived})
	}
}

// declare adds a named type, unless one has the same shape. Until the names are settled, it has a number.
func (g *generator) declare(id cdecl.TypeID, place, shape string) *namedType {
	t := g.byShape[shape]
	if t == nil {
		t = &namedType{id: id, name: fmt.Sprint("T", id), cName: cmp.Or(g.in.Types[id].Name, place), isMadeUp: g.in.Types[id].Name == ""}
		if g.types = append(g.types, t); shape != "" {
			g.byShape[shape] = t
		}
	}
	if t.typedefs = append(t.typedefs, g.typedefsOf[id]...); len(t.typedefs) > 0 {
		slices.SortStableFunc(t.typedefs, func(a, b cdecl.TypeID) int { return cmp.Compare(g.typedefRank(a), g.typedefRank(b)) })
		t.cName, t.isMadeUp = g.in.Types[t.typedefs[0]].Name, false
	}
	g.typeOf[id] = t
	return t
}

// typedefRank puts private names and typedefs of typedefs last.
func (g *generator) typedefRank(id cdecl.TypeID) int {
	switch t := g.in.Types[id]; {
	case strings.HasPrefix(t.Name, "_"):
		return 2
	case g.in.Types[t.Elem].Kind == cdecl.Typedef:
		return 1
	}
	return 0
}

// planRemainingTypes comes after the symbols, since a parameter gives a type a better name than a field does.
func (g *generator) planRemainingTypes() error {
	for id, t := range g.in.Types {
		if t.Kind == cdecl.Typedef && !g.isUnsupported(t.Elem) || t.Name != "" && (t.IsRecord() || t.Kind == cdecl.Enum) {
			g.need(cdecl.TypeID(id), "")
		}
	}
	for i := 0; i < len(g.types); i++ { // the fields add more
		t := g.types[i]
		switch c := &g.in.Types[t.id]; {
		case c.IsRecord() && !t.isOpaque:
			if err := g.planRecord(t); err != nil {
				return err
			}
		case c.IsRecord() && !c.Incomplete:
			g.cannotBind(t.cName, fmt.Sprintf("it is larger than %d MiB, so it is opaque", largestType>>20))
		}
	}
	return nil
}

func (g *generator) nameType(t *namedType) {
	r := declared
	if t.isMadeUp {
		r = derived
	}
	g.globals.ask(&t.name, exportedName(t.cName), t.cName, r)
	var all []*alias
	for _, id := range t.typedefs {
		all = append(all, &alias{cName: g.in.Types[id].Name, declaration: g.typedefDeclaration(id), rank: secondary})
	}
	wanted := map[string]bool{exportedName(t.cName): true}
	for _, a := range append(all, t.places...) {
		if want := exportedName(a.cName); !wanted[want] {
			wanted[want], t.aliases, g.aliasOf[aliasKey{t, a.cName}] = true, append(t.aliases, a), a
			g.globals.ask(&a.name, want, a.cName, a.rank)
		}
	}
}

// storedType is the Go type that has the layout of a C type.
func (g *generator) storedType(id cdecl.TypeID) string {
	id = g.resolve(id)
	if named := g.typeOf[id]; named != nil {
		return named.name
	}
	switch t := &g.in.Types[id]; {
	case t.Kind == cdecl.Void:
		return "host.Void"
	case t.Kind == cdecl.Pointer:
		return "host.Ref[" + g.targetType(t.Elem) + "]"
	case t.Kind == cdecl.Array && (t.Size == 0 || g.isUnsupported(id)): // only behind a pointer
		return g.elementType(t.Elem)
	case t.Kind == cdecl.Array:
		return fmt.Sprintf("[%d]%s", t.Length, g.elementType(t.Elem))
	case t.Kind == cdecl.Float:
		return fmt.Sprint("float", 8*t.Size)
	case t.Signed && t.Kind != cdecl.Bool:
		return fmt.Sprint("int", 8*t.Size)
	default:
		return fmt.Sprint("uint", 8*t.Size)
	}
}

// elementType is storedType, but an array of char is text.
func (g *generator) elementType(id cdecl.TypeID) string {
	if t := g.in.Underlying(id); t.Kind == cdecl.Int && t.Size == 1 && (t.Name == "char" || !t.Signed) {
		return "byte"
	}
	return g.storedType(id)
}

// targetType is what a pointer points to. Each of C's three char types is a byte.
func (g *generator) targetType(id cdecl.TypeID) string {
	if t := g.in.Underlying(id); t.Kind == cdecl.Int && t.Size == 1 {
		return "byte"
	}
	return g.storedType(id)
}

// valueType is the Go type of a value that the library hands to Go.
func (g *generator) valueType(id cdecl.TypeID) string {
	switch t := g.in.Underlying(id); t.Kind {
	case cdecl.Bool:
		return "bool"
	case cdecl.Pointer:
		return "host.Ptr[" + g.targetType(t.Elem) + "]"
	}
	return g.storedType(id)
}

// argumentType is the Go type of an argument for the library. Of a type's names, it takes that of the typedef or the place.
func (g *generator) argumentType(id cdecl.TypeID, place string) string {
	if g.in.Types[id].Kind == cdecl.Typedef {
		place = g.in.Types[id].Name
	}
	switch t := g.in.Underlying(id); {
	case t.Kind != cdecl.Pointer:
		return g.valueType(id)
	case g.in.Underlying(t.Elem).Kind == cdecl.Void:
		return "host.Pointer"
	default:
		if a := g.aliasOf[aliasKey{g.typeOf[g.resolve(t.Elem)], place}]; a != nil {
			return "host.Arg[" + a.name + "]"
		}
		return "host.Arg[" + g.targetType(t.Elem) + "]"
	}
}

func (g *generator) declaration(id cdecl.TypeID, name string) string {
	return bind.Declare(g.in, cdecl.Symbol{Name: name, Type: id})
}

func (g *generator) typedefDeclaration(id cdecl.TypeID) string {
	return "typedef " + g.declaration(g.in.Types[id].Elem, g.in.Types[id].Name)
}

func (g *generator) writeType(t *namedType) {
	declaration := g.declaration(t.id, "")
	if len(t.typedefs) > 0 {
		declaration = g.typedefDeclaration(t.typedefs[0])
	}
	switch {
	case t.isOpaque:
		g.doc(declaration, "%s is opaque: Go can only hold pointers to it.", t.name)
		g.line("type %s struct{}", t.name)
	case t.record != nil:
		g.writeRecord(t, declaration)
	case t.callback != nil:
		g.writeCallback(t, declaration)
	default:
		g.writeEnum(t, declaration)
	}
	for _, a := range t.aliases {
		g.doc(a.declaration, "%s is another name for [%s].", a.name, t.name)
		g.line("type %s = %s", a.name, t.name)
	}
}
