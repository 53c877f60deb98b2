package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// profileSections become one variable, since a profile's records hold their distances to its counters and bitmaps.
var profileSections = []string{"__llvm_prf_data", "__llvm_prf_bits", "__llvm_prf_cnts"}

// gatherSections joins the variables of each section X whose bounds the program names, as __start_X or __stop_X.
func gatherSections(p *program) {
	members, done := sectionMembers(p), map[string]bool{}
	for _, bound := range p.Globals {
		section := boundedSection(bound.Name)
		if section == "" || !bound.IsDeclaration() || done[section] {
			continue
		}
		sections := []string{section}
		if slices.Contains(profileSections, section) {
			sections = profileSections
		}
		joinSections(p, sections, members)
		for _, section := range sections {
			done[section] = true
		}
	}
}

func sectionMembers(p *program) map[string][]*ir.Global {
	members := map[string][]*ir.Global{}
	for _, g := range p.Globals {
		if g.Kind == ir.Variable && g.Init != nil && g.Section != "" {
			members[g.Section] = append(members[g.Section], g)
		}
	}
	return members
}

// joinSections lays the sections out in one variable.
func joinSections(p *program, sections []string, members map[string][]*ir.Global) {
	var variables []*ir.Global
	for _, section := range sections {
		variables = append(variables, members[section]...)
	}
	init, offsets, whole := concatenate(variables)
	var joined *ir.Global
	if len(variables) > 0 {
		joined = p.define("pnacl.section."+sections[0], init, !slices.ContainsFunc(variables, func(g *ir.Global) bool { return !g.Constant }))
		joined.Align = whole.align
	}
	for _, section := range sections {
		start, stop := ir.Zero(ir.Ptr), ir.Zero(ir.Ptr)
		for i, g := range members[section] {
			address := ir.ConstOffset(joined.Ref(), int64(offsets[0]))
			g.ReplaceWith(address)
			if i == 0 {
				start = address
			}
			stop, offsets = ir.ConstOffset(joined.Ref(), int64(offsets[0]+g.Type.Size())), offsets[1:]
		}
		p.provide("__start_"+section, start)
		p.provide("__stop_"+section, stop)
	}
}

// boundedSection is the section of which name is a bound, or "".
func boundedSection(name string) string {
	for _, prefix := range [...]string{"__start_", "__stop_"} {
		if section, found := strings.CutPrefix(name, prefix); found {
			return section
		}
	}
	return ""
}

// concatenate lays variables out in order, and returns one initializer for them all.
func concatenate(variables []*ir.Global) (init *ir.Value, offsets []uint64, whole layout) {
	var parts []*ir.Value
	whole.align = 1
	for _, g := range variables {
		end := whole.size
		offset := whole.place(g.Type.Size(), alignOf(g))
		if offset > end {
			parts = append(parts, ir.Zero(ir.Array(offset-end, ir.I8)))
		}
		parts, offsets = append(parts, g.Init), append(offsets, offset)
	}
	return packed(parts), offsets, whole
}

func packed(parts []*ir.Value) *ir.Value {
	return ir.Aggregate(ir.PackedStruct(signature(ir.Void, parts).Fields...), parts...)
}

func alignOf(g *ir.Global) uint64 {
	if g.Align != 0 {
		return g.Align
	}
	return g.Type.Align()
}
