package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mayReturn reports whether f may return other than by unwinding. A pexe has no noreturn attribute, so this searches for a
// path to a return. Only backtraces depend on the answer, and where in doubt it is yes.
func (p *Program) mayReturn(f *ir.Global, depth int) bool {
	const deepest = 8
	if answer, known := p.returns[f]; known {
		return answer
	}
	if f.IsDeclaration() || depth > deepest {
		return true
	}
	p.returns[f] = true // for a recursive call, too
	endsPath := func(v *ir.Value) bool {
		return v.CalleeName() == abi.IntrinsicSetUnwinding && !v.Args[1].IsZero() ||
			v.Op == ir.OpCall && v.Callee() != nil && !p.mayReturn(v.Callee(), depth+1)
	}
	seen := make([]bool, f.NumBlocks)
	for work := []*ir.Block{f.Blocks[0]}; len(work) > 0; work = work[1:] {
		b := work[0]
		if seen[b.ID] {
			continue
		}
		seen[b.ID] = true
		switch last := b.Terminator(); {
		case slices.ContainsFunc(b.Values, endsPath):
		case last.Op == ir.OpRet:
			return true
		case testsUnwinding(last):
			work = append(work, last.Targets[1])
		default:
			work = append(work, last.Targets...)
		}
	}
	p.returns[f] = false
	return false
}

// testsUnwinding reports whether a branch takes its first way only while the thread unwinds.
func testsUnwinding(branch *ir.Value) bool {
	if branch.Op != ir.OpBr || len(branch.Args) == 0 {
		return false
	}
	test := branch.Args[0]
	return test.Op == ir.OpICmp && test.Pred == ir.NE && test.Args[0].CalleeName() == abi.IntrinsicUnwinding && test.Args[1].IsZero()
}
