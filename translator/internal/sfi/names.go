package sfi

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

var withoutLineEnds = strings.NewReplacer("\n", "?", "\r", "?")

// joinDebugLines takes the line ends out of the names in the debug information. llc copies those into comments of its
// assembly, where the rest of such a name would be code.
func joinDebugLines(m *ir.Module) {
	var work []*ir.MD
	seen := map[*ir.MD]bool{nil: true}
	add := func(nodes ...*ir.MD) {
		for _, md := range nodes {
			if !seen[md] {
				seen[md], work = true, append(work, md)
			}
		}
	}
	for _, named := range m.Named {
		add(named.Nodes...)
	}
	for _, g := range m.Globals {
		for _, a := range g.Meta {
			add(a.MD)
		}
		if g.Kind != ir.Function || g.DebugNode() == nil {
			continue
		}
		for v := range g.Instructions() {
			if v.Loc != nil {
				add(v.Loc.Scope, v.Loc.InlinedAt)
			}
			if v.Op.IsDebug() {
				add(v.Extra.MD...)
			}
		}
	}
	for len(work) > 0 {
		md := work[len(work)-1]
		work = work[:len(work)-1]
		if strings.ContainsAny(md.String, "\n\r") {
			md.String = withoutLineEnds.Replace(md.String)
		}
		for _, field := range md.Fields {
			add(field.Ref)
		}
	}
}
