package archive

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

// Index makes the archive Indexed, by reading the Symbols of each member from
// its bitcode. A member that is not bitcode defines none.
func (a *Archive) Index() error {
	for i := range a.Members {
		m := &a.Members[i]
		m.Symbols = nil
		if !bitcode.Is(m.Data) {
			continue
		}
		module, err := bitcode.ReadLazy(m.Data)
		if err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		for _, g := range module.Globals {
			if !g.IsDeclaration() && !g.IsIntrinsic() && !g.Linkage.IsLocal() && g.Linkage != ir.AvailableExternally {
				m.Symbols = append(m.Symbols, g.Name)
			}
		}
	}
	a.Indexed = true
	return nil
}
