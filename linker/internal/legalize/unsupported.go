package legalize

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mostParts bounds the scalars in one aggregate or vector that must be split. C's own aggregates stay in memory.
const mostParts = 4096

// refuseUnsupported finds what no pass can lower, while it still looks like the source.
func refuseUnsupported(p *program) {
	if strings.TrimSpace(p.Asm) != "" {
		line, _, _ := strings.Cut(strings.TrimSpace(p.Asm), "\n")
		p.err = diag.Errorf(diag.Pos{}, "assembly outside a function is not portable: %q", line).
			Note("write it in C, or leave it out under #ifndef __pnacl__")
		return
	}
	fine := map[*ir.Type]bool{}
	check := func(f *ir.Global, v *ir.Value, t *ir.Type) {
		if fine[t] {
			return
		}
		if cause, wayOut := lacksType(t); cause != "" {
			p.refuse(f, v, cause, wayOut)
		}
		fine[t] = true
	}
	for f := range p.EachFunction() {
		for v := range f.Instructions() {
			if v.Op.IsDebug() {
				continue
			}
			if v.Op.IsCall() && v.Args[0].Op == ir.OpAsm {
				p.refuse(f, v, fmt.Sprintf("CPU assembly is not portable: %q", v.Args[0].Extra.Asm.Text),
					"write it in C or as LLVM IR, or leave it out under #ifndef __pnacl__")
			}
			check(f, v, v.Type)
			for _, a := range v.Args {
				check(f, v, a.Type)
			}
		}
		for _, param := range f.Params {
			check(f, nil, param.Type)
		}
		check(f, nil, f.Type.Elem)
	}
}

// lacksType says why the machine has no values of a type, if it has none.
func lacksType(t *ir.Type) (cause, wayOut string) {
	switch {
	case countParts(t) > mostParts:
		return fmt.Sprintf("a value of type %s has more than %d parts", t, mostParts), "keep it in memory, or use smaller vectors"
	case t.Kind == ir.FloatKind && t.Bits > 64:
		return "the portable machine has no 128-bit floating point (__float128)", "use double or long double"
	case t.Kind == ir.IntKind && t.Bits > abi.MaxIntBits:
		return fmt.Sprintf("an integer of %d bits is wider than the limit of %d", t.Bits, abi.MaxIntBits), "use an array of narrower integers"
	case t.Kind == ir.PtrKind && t.AddrSpace != 0:
		return fmt.Sprintf("the portable machine has no address space %d", t.AddrSpace), "remove the address_space attribute"
	case t.Kind == ir.TokenKind:
		return "a coroutine or another construct with tokens was left unlowered", "do not compile with -disable-llvm-passes"
	case t.Elem != nil:
		return lacksType(t.Elem)
	}
	for _, field := range t.Fields {
		if cause, wayOut = lacksType(field); cause != "" {
			break
		}
	}
	return cause, wayOut
}

// countParts counts the values that t splits into, and stops soon after mostParts.
func countParts(t *ir.Type) uint64 {
	switch {
	case !mustSplit(t):
		return 1
	case t.Elem != nil:
		return min(t.Len, mostParts+1) * min(countParts(t.Elem), mostParts+1)
	}
	var n uint64
	for _, field := range t.Fields {
		if n += countParts(field); n > mostParts {
			break
		}
	}
	return max(n, 1)
}
