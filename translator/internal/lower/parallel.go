package lower

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Bodies are translated in parallel. So that the order of that work shows nowhere, a survey first makes all that they share.

// survey finds what a function calls, and makes its symbols, tables and adapters.
func (p *Program) survey(source *ir.Global) {
	defer ir.Blame(source)
	var isUsed []bool
	for _, b := range source.ReversePostorder() {
		for _, v := range b.Values {
			switch callee := v.Callee(); {
			case v.Op != ir.OpCall:
			case callee == nil:
				if isUsed == nil {
					isUsed = usedValues(source)
				}
				t := signature(v.Elem)
				if g := p.layout.bySignature[t]; g != nil {
					p.table(g)
				}
				p.adapter(wantedType(t, isUsed[v.ID]), t)
			case !callee.IsDeclaration():
				p.Function(callee)
				if b.Terminator().Op != ir.OpUnreachable {
					p.mayReturn(callee, 0)
				}
			}
		}
	}
}

func usedValues(f *ir.Global) []bool {
	isUsed := make([]bool, f.NumValues)
	for v := range f.Instructions() {
		for _, a := range v.Args {
			if a.IsLocal() && !v.Op.IsDebug() {
				isUsed[a.ID] = true
			}
		}
	}
	return isUsed
}

// translateBodies lists the declarations that the bodies add by name, and not by which thread came first.
func (p *Program) translateBodies() {
	known, addresses := len(p.out.Globals), make([][]Address, len(p.queue))
	InParallel(p.Threads, len(p.queue), func(i int) { addresses[i] = translateFunction(p, p.queue[i]) })
	p.Addresses = slices.Concat(addresses...)
	for _, f := range p.declared {
		p.out.Add(f)
	}
	slices.SortFunc(p.out.Globals[known:], func(a, b *ir.Global) int { return strings.Compare(a.Name, b.Name) })
	for _, a := range p.Addresses {
		p.out.Add(a.Symbol)
	}
}

// InParallel calls work for each number below count, on at most so many threads. A panic in one goes on in the caller.
func InParallel(threads, count int, work func(i int)) {
	var workers sync.WaitGroup
	var next atomic.Int64
	panics := make([]any, max(threads, 1))
	for worker := range panics {
		workers.Go(func() {
			defer func() { panics[worker] = recover() }()
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
}
