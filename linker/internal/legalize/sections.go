package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// gatherSections joins the variables of each section X whose bounds the program names, as __start_X or __stop_X.
func gatherSections(p *program) {
	members := map[string][]*ir.Global{}
	for _, g := range p.Globals {
		if g.Kind == ir.Variable && g.Init != nil && g.Section != "" {
			members[g.Section] = append(members[g.Section], g)
		}
	}
	done := map[string]bool{}
	for _, bound := range p.Globals {
		section := boundedSection(bound.Name)
		if section == "" || !bound.IsDeclaration() || done[section] {
			continue
		}
		done[section] = true
		variables := members[section]
		start, stop := ir.Zero(ir.Ptr), ir.Zero(ir.Ptr)
		if len(variables) > 0 {
			init, offsets, whole := concatenate(variables)
			joined := p.define("pnacl.section."+section, init, !slices.ContainsFunc(variables, func(g *ir.Global) bool { return !g.Constant }))
			joined.Align = whole.align
			for i, g := range variables {
				g.ReplaceWith(ir.ConstOffset(joined.Ref(), int64(offsets[i])))
			}
			start, stop = joined.Ref(), ir.ConstOffset(joined.Ref(), int64(whole.size))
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
