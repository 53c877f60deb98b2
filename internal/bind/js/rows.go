package js

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A row is a type as runtime/table.js reads it. Typedefs and enums are gone.
type row struct {
	Kind       kind      `json:"kind"`
	Name       string    `json:"name,omitempty"`
	Element    *int      `json:"element,omitempty"`
	IsConst    bool      `json:"isConst,omitempty"`
	Length     uint32    `json:"length,omitempty"`
	Size       uint32    `json:"size,omitempty"`
	Alignment  uint32    `json:"alignment,omitempty"`
	Members    []*member `json:"members,omitempty"`
	Signature  string    `json:"signature,omitempty"`
	Slots      int       `json:"slots,omitempty"`
	Varargs    *int      `json:"varargs,omitempty"`
	Parameters []passing `json:"parameters,omitempty"`
	Result     *passing  `json:"result,omitempty"`

	index   int
	id      cdecl.TypeID
	element *row
	primary *typeName
}

type kind string

const (
	basic    kind = "basic"
	opaque   kind = "opaque"
	pointer  kind = "pointer"
	array    kind = "array"
	record   kind = "record"
	function kind = "function"
)

func (r *row) needsName() bool { return r.Kind == opaque || r.Kind == record || r.Kind == function }

type member struct {
	Name  string `json:"name"`
	Type  int    `json:"type"`
	Start uint64 `json:"start"` // in bits
	Bits  uint32 `json:"bits,omitempty"`

	id    cdecl.TypeID
	cName string
}

type passing struct {
	Type      int  `json:"type"`
	Slot      *int `json:"slot,omitempty"`
	ByAddress bool `json:"byAddress,omitempty"`
}

// basicNames are the types that every package has.
var basicNames = []string{"nothing", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float", "double"}

// mostMembers bounds a package, since each struct repeats the members of its anonymous members.
const mostMembers = 1 << 20

func (m *model) addRows() error {
	for _, name := range basicNames {
		m.basicRow[name] = m.add(&row{Kind: basic, Name: name})
	}
	for id := range m.in.Types {
		m.row(cdecl.TypeID(id))
	}
	for _, r := range m.rows {
		switch r.Kind {
		case function:
			m.lower(r)
		case record:
			names := scope{reserved: reservedMembers}
			if m.addMembers(r, &m.in.Types[r.id], 0, &names); m.members > mostMembers {
				return fmt.Errorf("its structs have more than %d members", mostMembers)
			}
			names.settle()
		}
	}
	return nil
}

func (m *model) add(r *row) *row {
	if r.index = len(m.rows); r.element != nil {
		r.Element = &r.element.index
	}
	m.rows = append(m.rows, r)
	return r
}

// row returns that of a type. The row of its element comes before it.
func (m *model) row(id cdecl.TypeID) *row {
	if m.rowOf[id] == nil {
		m.rowOf[id] = m.newRow(id)
	}
	return m.rowOf[id]
}

func (m *model) newRow(id cdecl.TypeID) *row {
	switch t := &m.in.Types[id]; t.Kind {
	case cdecl.Typedef:
		return m.row(t.Elem)
	case cdecl.Void, cdecl.Bool, cdecl.Int, cdecl.Enum, cdecl.Float:
		return m.basicRow[basicName(t)]
	case cdecl.Pointer:
		return m.add(&row{Kind: pointer, element: m.elementRow(t.Elem), IsConst: t.Const})
	case cdecl.Array:
		return m.add(&row{Kind: array, element: m.elementRow(t.Elem), Length: t.Length})
	case cdecl.Struct, cdecl.Union:
		if !t.Incomplete {
			return m.add(&row{Kind: record, id: id, Size: t.Size, Alignment: t.Align})
		}
	case cdecl.Function:
		if _, err := m.in.Lower(id); err == nil {
			return m.add(&row{Kind: function, id: id})
		}
	case cdecl.Unsupported:
		if t.Size > 0 {
			return m.add(&row{Kind: array, element: m.basicRow["uint8"], Length: t.Size, Alignment: t.Align})
		}
	}
	return m.add(&row{Kind: opaque, id: id})
}

func basicName(t *cdecl.Type) string {
	switch {
	case t.Kind == cdecl.Void:
		return "nothing"
	case t.Kind == cdecl.Bool:
		return "bool"
	case t.Kind == cdecl.Float && t.Size == 4:
		return "float"
	case t.Kind == cdecl.Float:
		return "double"
	case t.Signed:
		return fmt.Sprint("int", 8*t.Size)
	}
	return fmt.Sprint("uint", 8*t.Size)
}

// elementRow takes several plain chars for bytes, though one is signed.
func (m *model) elementRow(id cdecl.TypeID) *row {
	if t := m.in.Underlying(id); t.Kind == cdecl.Int && t.Name == "char" && t.Size == 1 {
		return m.basicRow["uint8"]
	}
	return m.row(id)
}

func (m *model) addMembers(r *row, t *cdecl.Type, start uint64, names *scope) {
	for _, f := range t.Fields {
		if m.members++; m.members > mostMembers {
			return
		}
		inner, at := m.in.Underlying(f.Type), start+8*uint64(f.Offset)
		if f.Bits > 0 {
			at = start + uint64(f.Offset)
		}
		switch {
		case f.Name == "" && inner.IsRecord():
			m.addMembers(r, inner, at, names)
		case f.Name != "" && (f.Bits == 0 || inner.Kind != cdecl.Unsupported):
			added := &member{Type: m.row(f.Type).index, Start: at, Bits: f.Bits, id: f.Type, cName: f.Name}
			r.Members = append(r.Members, added)
			names.ask(&added.Name, f.Name, declared)
		}
	}
}

func (m *model) lower(r *row) {
	t := &m.in.Types[r.id]
	l, _ := m.in.Lower(r.id)
	pass := func(id cdecl.TypeID, p cdecl.Passing) passing {
		result := passing{Type: m.row(id).index, ByAddress: p.Mode == cdecl.ByAddress}
		if p.Mode != cdecl.Ignored {
			result.Slot = &p.Slot
		}
		return result
	}
	r.Signature, r.Slots, r.Result = fmt.Sprintf("0o%o", l.Signature), len(l.Slots), new(pass(t.Elem, l.Result))
	for i, id := range t.Params {
		r.Parameters = append(r.Parameters, pass(id, l.Params[i]))
	}
	if t.Variadic {
		r.Varargs = &l.Varargs
	}
}
