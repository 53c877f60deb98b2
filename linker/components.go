package linker

import (
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// listComponents records the libraries that the objects came from, for a release's list of what it holds.
// An object that is itself the result of a link has brought its own list.
func (l *link) listComponents(objects []*object) {
	found := map[toolchain.Component]bool{}
	for _, o := range objects {
		input := libcName
		if o.position < len(l.Inputs) {
			input = l.Inputs[o.position].Name
		}
		components, ours := toolchain.ArchiveComponents(input)
		if !ours && (o.name != input || o.shared) {
			components = append(components, toolchain.Component{Name: filepath.Base(input)})
		}
		for _, c := range components {
			found[c] = true
		}
		for _, g := range o.module.Globals {
			if c, ok := toolchain.SymbolComponent(g.Name); ok {
				found[c] = true
			}
		}
	}
	list := abi.Components(l.module)
	for c := range found {
		list = append(list, abi.Component(c))
	}
	abi.SetComponents(l.module, list)
}
