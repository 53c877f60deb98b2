package js

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A model is an interface with JavaScript's names, and its types as the runtime knows them.
type model struct {
	in               *cdecl.Interface
	rows             []*row
	typeNames        []*typeName
	exports, imports []*symbol // nil where one has no binding
	constants        []*constant
	unbound          []bind.Unbound

	rowOf    map[cdecl.TypeID]*row
	basicRow map[string]*row
	hasName  map[nameOfRow]bool
	members  int // how many the records have had so far
}

type symbol struct {
	cdecl.Symbol
	name string
	row  *row
}

type constant struct{ name, literal string }

// A typeName is a member of the package's types.
type typeName struct {
	nameOfRow
	name string
	rank rank
	id   cdecl.TypeID
}

type nameOfRow struct {
	cName string
	row   *row
}

func newModel(in *cdecl.Interface) (*model, error) {
	m := &model{in: in, rowOf: map[cdecl.TypeID]*row{}, basicRow: map[string]*row{}, hasName: map[nameOfRow]bool{}}
	if err := m.addRows(); err != nil {
		return nil, err
	}
	m.exports = m.symbols(in.Exports, reservedMethods)
	m.imports = m.symbols(in.Imports, reservedMembers)
	m.nameTypes()
	m.addConstants()
	return m, nil
}

func (m *model) symbols(all []cdecl.Symbol, reserved string) []*symbol {
	list, names := make([]*symbol, len(all)), scope{reserved: reserved}
	for i, c := range all {
		if m.in.Underlying(c.Type).Kind == cdecl.Function {
			if _, err := m.in.Lower(c.Type); err != nil {
				m.unbound = append(m.unbound, bind.Unbound{Name: c.Name, Reason: err.Error()})
				continue
			}
		}
		list[i] = &symbol{Symbol: c, row: m.row(c.Type)}
		names.ask(&list[i].name, c.Name, declared)
	}
	names.settle()
	return list
}

// nameTypes finds every name by which a user may look for a type. A row that needs a name takes the best of its own.
func (m *model) nameTypes() {
	for i := range m.in.Types {
		switch id, t := cdecl.TypeID(i), &m.in.Types[i]; {
		case t.Kind == cdecl.Typedef:
			m.addName(id, t.Name, declared)
		case t.Name != "" && (t.IsRecord() || t.Kind == cdecl.Enum):
			m.addName(id, t.Name, tag)
		}
	}
	for _, n := range slices.Clone(m.typeNames) {
		if t := &m.in.Types[n.id]; t.IsRecord() || m.in.Types[t.Elem].IsRecord() && m.in.Types[t.Elem].Name == "" {
			for _, member := range n.row.Members {
				m.nameAfterPlace(member.id, n.cName+"_"+member.cName)
			}
		}
	}
	for _, s := range slices.Concat(m.exports, m.imports) {
		m.nameTypesOfSymbol(s)
	}
	m.settleTypeNames()
}

func (m *model) nameTypesOfSymbol(s *symbol) {
	if s == nil {
		return
	}
	if s.row.Kind != function {
		m.nameAfterPlace(s.Type, s.Name+"_type")
		return
	}
	t := m.in.Underlying(s.Type)
	for i, id := range t.Params {
		m.nameAfterPlace(id, s.Name+"_"+cmp.Or(s.Parameters[i], fmt.Sprint("arg", i+1)))
	}
	m.nameAfterPlace(t.Elem, s.Name+"_result")
}

// nameAfterPlace names a function type or a struct that has neither a typedef nor a tag.
func (m *model) nameAfterPlace(id cdecl.TypeID, place string) {
	for m.in.Types[id].Kind == cdecl.Pointer || m.in.Types[id].Kind == cdecl.Array {
		id = m.in.Types[id].Elem
	}
	if t := &m.in.Types[id]; t.Kind == cdecl.Function || t.IsRecord() && t.Name == "" {
		m.addName(id, place, derived)
	}
}

func (m *model) addName(id cdecl.TypeID, cName string, r rank) {
	key := nameOfRow{cName, m.row(id)}
	if !m.hasName[key] && (key.row.Kind != basic || key.row.Name != cName) {
		m.hasName[key], m.typeNames = true, append(m.typeNames, &typeName{nameOfRow: key, rank: r, id: id})
	}
}

func (m *model) settleTypeNames() {
	names := scope{reserved: reservedTypes + " " + strings.Join(basicNames, " ")}
	for _, n := range m.typeNames {
		if n.row.needsName() && (n.row.primary == nil || n.rank < n.row.primary.rank) {
			n.row.primary = n
		}
	}
	for _, n := range m.typeNames {
		if target := n.row.element; n.row.Kind == pointer && target.needsName() && target.primary == nil {
			m.addPrimary(target, n.cName+"_target")
		}
	}
	for _, r := range m.reachedRows() {
		if r.needsName() && r.primary == nil {
			m.addPrimary(r, "unnamed")
		}
	}
	for _, n := range m.typeNames {
		names.ask(&n.name, n.cName, n.rank)
	}
	names.settle()
	slices.SortFunc(m.typeNames, func(a, b *typeName) int { return cmp.Compare(a.name, b.name) })
	for _, r := range m.rows {
		if r.primary != nil {
			r.Name = r.primary.name
		} else if r.needsName() {
			r.Name = string(r.Kind)
		}
	}
}

func (m *model) addPrimary(r *row, cName string) {
	r.primary = &typeName{nameOfRow: nameOfRow{cName, r}, rank: derived, id: r.id}
	m.typeNames = append(m.typeNames, r.primary)
}

// reachedRows lists the rows that a declaration spells. That leaves out anonymous members, and the exports' own types.
func (m *model) reachedRows() (reached []*row) {
	for _, s := range m.exports {
		if s != nil && s.row.Kind != function {
			reached = append(reached, s.row)
		}
	}
	for _, r := range m.rows {
		if r.element != nil {
			reached = append(reached, r.element)
		}
		for _, member := range r.Members {
			reached = append(reached, m.rows[member.Type])
		}
		for _, p := range r.Parameters {
			reached = append(reached, m.rows[p.Type])
		}
		if r.Result != nil {
			reached = append(reached, m.rows[r.Result.Type])
		}
	}
	return reached
}

// addConstants takes a name only once if its values agree: headers often repeat an enumerator as a macro.
func (m *model) addConstants() {
	names, seen := scope{reserved: reservedConstants}, map[[2]string]bool{}
	add := func(c cdecl.Constant, isBig bool) {
		const mostExact = 1<<53 - 1
		literal := fmt.Sprint(c.Value)
		if c.Unsigned {
			literal = fmt.Sprint(uint64(c.Value))
		}
		if key := [2]string{c.Name, literal}; !seen[key] {
			if seen[key] = true; isBig || c.Value > mostExact || c.Value < -mostExact || c.Unsigned && c.Value < 0 {
				literal += "n"
			}
			added := &constant{literal: literal}
			m.constants = append(m.constants, added)
			names.ask(&added.name, c.Name, declared)
		}
	}
	for _, t := range m.in.Types {
		for _, c := range t.FittedEnumerators() {
			add(c, t.Size == 8)
		}
	}
	for _, c := range m.in.Constants {
		add(c, false)
	}
	names.settle()
}
