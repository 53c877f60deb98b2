package lower

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/target/lines"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// symbol makes a unique symbol that means nothing to LLVM, the assembler or the linker.
func (p *Program) symbol(name string) string {
	const longest = 1024
	name = strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, name[:min(len(name), longest)])
	if name == "" || name[0] <= '9' || name == "llvm" {
		name = "_" + name
	}
	p.taken[name]++
	if n := p.taken[name]; n > 1 {
		return fmt.Sprint(name, ".", n, nexe.Suffix)
	}
	return name + nexe.Suffix
}

// DisplayName is how a trap names a function: demangled, and with nothing that a terminal would obey.
func DisplayName(name string) string {
	const longestLog2 = 10
	if len(name) < 1<<longestLog2 {
		name = demangle.Filter(name, demangle.NoRust, demangle.MaxLength(longestLog2))
	}
	return lines.Printable(name)
}
