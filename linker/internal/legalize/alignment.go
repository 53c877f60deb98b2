package legalize

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// leastFunctionAlign is what LLVM takes for granted: it folds the low two bits of a function's address to zero.
const leastFunctionAlign = 4

// alignFunctions leaves an alignment only on the functions that have a pointer to show it.
func alignFunctions(p *program) {
	taken := p.AddressTaken()
	for f := range p.EachFunction() {
		switch {
		case !taken[f]:
			f.Align = 0
		case f.Align > abi.MaxAlign:
			p.refuse(f, nil, fmt.Sprintf("an alignment of %d is above the limit of %d", f.Align, abi.MaxAlign), "ask for less")
		default:
			f.Align = max(f.Align, leastFunctionAlign)
		}
	}
}
