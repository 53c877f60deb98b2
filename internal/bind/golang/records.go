package golang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// mostMembers bounds the fields of all structs together, since anonymous members repeat theirs in each parent.
const mostMembers = 1 << 20

// A record is a struct or a union, with the members of its anonymous members as its own.
type record struct {
	members []*member
}

type member struct {
	cdecl.Field          // with the offset in bytes from the start of the record, also for a bit-field
	bit           uint32 // of a bit-field, within that byte
	form          memberForm
	name, setName string
}

type memberForm int

const (
	field    memberForm = iota
	accessor            // it overlaps another member, or Go would align it differently
	bitField
	flexible // an array that continues past the record
	hidden   // its type has no Go form
)

func (g *generator) planRecord(t *namedType) error {
	r := g.layOut(t)
	if g.members > mostMembers {
		return fmt.Errorf("the library's structs have more than %d members in all", mostMembers)
	}
	names := newMethodScope()
	for _, m := range r.members {
		place := t.cName + "_" + m.Name
		switch m.form {
		case hidden:
			g.cannotBind(t.cName+"."+m.Name, "Go has no type for "+g.declaration(m.Type, ""))
		case flexible:
			g.globals.ask(&m.name, exportedName(place), place, derived)
		case accessor, bitField:
			names.ask(&m.setName, "Set"+exportedName(m.Name), m.Name, derived)
			fallthrough
		default:
			names.ask(&m.name, exportedName(m.Name), m.Name, declared)
		}
		if m.form != hidden {
			g.needAt(m.Type, place)
		}
	}
	names.settle()
	return nil
}

// layOut makes a Go field of each member that Go puts at the same offset on every host, given explicit padding.
func (g *generator) layOut(t *namedType) *record {
	c := &g.in.Types[t.id]
	r := &record{}
	g.flatten(r, c, 0, false)
	slices.SortStableFunc(r.members, func(a, b *member) int { return cmp.Compare(a.Offset, b.Offset) })
	end := uint32(0)
	for _, m := range r.members {
		if m.form != field {
			continue
		}
		if align := g.alignment(m.Type); m.Offset < end || align > c.Align || m.Offset%align != 0 || c.Size%align != 0 {
			m.form = accessor
		} else {
			end = m.Offset + g.in.Underlying(m.Type).Size
		}
	}
	t.record = r
	return r
}

func (g *generator) flatten(r *record, c *cdecl.Type, base uint32, overlaps bool) {
	overlaps = overlaps || c.Kind == cdecl.Union
	for _, f := range c.Fields {
		if g.members++; g.members > mostMembers {
			return
		}
		m, t := &member{Field: f}, g.in.Underlying(f.Type)
		if f.Bits > 0 {
			m.Offset, m.bit = f.Offset/8, f.Offset%8
		}
		m.Offset += base
		switch {
		case f.Name == "":
			g.flatten(r, t, m.Offset, overlaps)
			continue
		case g.isUnsupported(f.Type):
			m.form = hidden
		case f.Bits > 0:
			m.form = bitField
		case t.Size == 0 && t.Kind == cdecl.Array:
			m.form = flexible
		case t.Size == 0: // an empty struct, which Go would pad
			continue
		case overlaps:
			m.form = accessor
		}
		r.members = append(r.members, m)
	}
}

// alignment is at least that of a type's Go form, on any host.
func (g *generator) alignment(id cdecl.TypeID) uint32 {
	switch t := g.in.Underlying(id); t.Kind {
	case cdecl.Array:
		return g.alignment(t.Elem)
	case cdecl.Struct, cdecl.Union:
		return min(t.Align, 8) // layOut takes no field that asks for more
	default:
		return t.Size
	}
}

func (g *generator) writeRecord(t *namedType, declaration string) {
	c := &g.in.Types[t.id]
	g.doc(declaration, "%s has the layout of a %s, on every GOARCH.", t.name, c.Kind)
	g.line("type %s struct {", t.name)
	end := uint32(0)
	isUsed := slices.ContainsFunc(t.record.members, func(m *member) bool { return m.form != field && m.form != flexible })
	fillTo := func(offset uint32) {
		switch {
		case offset > end && isUsed: // Go need not copy a blank field
			g.line("bytes%d [%d]byte", end, offset-end)
		case offset > end:
			g.line("_ [%d]byte", offset-end)
		}
	}
	for _, m := range t.record.members {
		if m.form == field {
			fillTo(m.Offset)
			g.line("%s %s // %s", m.name, g.storedType(m.Type), commentText(g.declaration(m.Type, m.Name)))
			end = m.Offset + g.in.Underlying(m.Type).Size
		}
	}
	fillTo(c.Size)
	g.line("}\n\nvar _ [%d]struct{} = [unsafe.Sizeof(%s{})]struct{}{}", c.Size, t.name)
	for _, m := range t.record.members {
		g.writeAccessors(t, m)
	}
}

func (g *generator) writeAccessors(t *namedType, m *member) {
	c, declaration := g.in.Underlying(m.Type), g.declaration(m.Type, m.Name)
	data := fmt.Sprintf("pnaclBytes(s)[%d:]", m.Offset)
	var goType, get, set string
	switch m.form {
	case field, hidden:
		return
	case flexible:
		element := g.targetType(c.Elem)
		g.doc(declaration, "%s points to the first element of an array in a [%s].", m.name, t.name)
		g.line("func %s(p host.Ptr[%s]) host.Ptr[%s] {\nreturn host.Cast[%[3]s](host.Cast[byte](p).Add(%d))\n}", m.name, t.name, element, m.Offset)
		return
	case bitField:
		goType, declaration = g.valueType(m.Type), fmt.Sprint(declaration, " : ", m.Bits)
		get = g.fromBits(m.Type, fmt.Sprintf("pnaclGetField(%s, %d, %d, %t)", data, m.bit, m.Bits, c.Signed))
		set = fmt.Sprintf("pnaclSetField(%s, %d, %d, %s)", data, m.bit, m.Bits, g.toBits(m.Type, "v"))
	case accessor:
		goType = g.storedType(m.Type)
		get, set = fmt.Sprintf("pnaclGet[%s](%s)", goType, data), fmt.Sprintf("copy(%s, pnaclBytes(&v))", data)
	}
	g.doc(declaration, "%s reads a member.", m.name)
	g.line("func (s *%s) %s() %s { return %s }", t.name, m.name, goType, get)
	g.line("\n// %s writes the member that [%s.%s] reads.", m.setName, t.name, m.name)
	g.line("func (s *%s) %s(v %s) { %s }", t.name, m.setName, goType, set)
}
