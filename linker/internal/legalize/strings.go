package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// putStringsLast orders the constants so that an edit of a string moves no address that is a number in translated code. Such are
// those from which an access starts. The translator names the others by symbols, and so need not compile their users again.
func putStringsLast(p *program) {
	accessed := map[*ir.Global]bool{}
	for f := range p.EachFunction() {
		for v := range f.Instructions() {
			at := v.PointerIndex()
			if v.Op == ir.OpGEP {
				at = 0
			}
			if at < 0 {
				continue
			}
			base := v.Args[at]
			if base.Op == ir.OpGEP && base.IsConstant() {
				base = base.Args[0]
			}
			accessed[base.Global] = true
		}
	}
	// Literals come after the named arrays, whose addresses are numbers in the debug information.
	rank := func(g *ir.Global) int {
		isLiteral := strings.HasPrefix(g.Name, ".str")
		switch {
		case g.Init.Op != ir.OpData, accessed[g] && !isLiteral:
			return 0
		case !isLiteral:
			return 1
		case accessed[g]:
			return 2
		}
		return 3
	}
	isConstant := func(g *ir.Global) bool { return g.Init != nil && g.Constant }
	constants := slices.DeleteFunc(slices.Clone(p.Globals), func(g *ir.Global) bool { return !isConstant(g) })
	slices.SortStableFunc(constants, func(a, b *ir.Global) int { return rank(a) - rank(b) })
	for i, g := range p.Globals {
		if isConstant(g) {
			p.Globals[i], constants = constants[0], constants[1:]
		}
	}
}
