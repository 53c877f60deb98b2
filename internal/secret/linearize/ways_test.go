package linearize

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
)

// graph is a function whose blocks have these successors. A block without any returns.
func graph(blocks int, successors func(int) []int) *ir.Global {
	f := ir.NewGlobal(ir.Function, "f", ir.Func(ir.Void, ir.I1))
	f.Define()
	for range blocks - 1 {
		f.NewBlock()
	}
	for i, block := range f.Blocks {
		switch b, next := (&ir.Builder{Block: block}), successors(i); len(next) {
		case 0:
			b.Return(nil)
		case 1:
			b.Jump(f.Blocks[next[0]])
		default:
			b.Branch(f.Params[0], f.Blocks[next[0]], f.Blocks[next[1]])
		}
	}
	f.Prune()
	return f
}

func eachNested(w *ways, visit func(parent, b *ir.Block)) {
	children, beyond := w.Nest()
	for _, parent := range w.Order {
		for _, b := range slices.Concat(children[parent.ID], beyond[parent.ID]) {
			visit(parent, b)
		}
	}
}

func TestABranchIsNotFollowedToTheFunctionsEnd(t *testing.T) {
	const blocks = 3*1000 + 1
	w := waysOf(cfg.Of(graph(blocks, func(i int) []int {
		if i == blocks-1 {
			return nil
		}
		return [][]int{{i + 1, i + 2}, {i + 2}, {i + 1}}[i%3]
	})))
	eachNested(w, func(parent, b *ir.Block) {
		if got, isJoin := w.mustFollow(parent, b), b.ID%3 == 0; got != isJoin {
			t.Fatalf("block %d must follow %d: %v", b.ID, parent.ID, got)
		}
	})
	if w.steps > 5*blocks {
		t.Errorf("%d steps for %d blocks", w.steps, blocks)
	}
}

func TestMustFollowAgreesWithAWholeSearch(t *testing.T) {
	const blocks = 12
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		w := waysOf(cfg.Of(graph(blocks, func(i int) (next []int) {
			for range min(random.IntN(8), 2, blocks-1-i) {
				next = append(next, min(max(i+random.IntN(6)-1, 1), blocks-1))
			}
			return next
		})))
		eachNested(w, func(parent, b *ir.Block) {
			isBeyond := w.LoopOf[parent.ID] != nil && !w.Contains(w.LoopOf[parent.ID], b)
			seen := map[*ir.Block]bool{b: true}
			var avoids func(*ir.Block) bool
			avoids = func(at *ir.Block) bool {
				if seen[at] {
					return false
				}
				seen[at] = true
				return len(at.Succs()) == 0 || !w.Dom.Dominates(parent, at) || at == parent && !isBeyond || slices.ContainsFunc(at.Succs(), avoids)
			}
			if got := w.mustFollow(parent, b); got == slices.ContainsFunc(parent.Succs(), avoids) {
				t.Fatalf("block %d must follow %d: %v", b.ID, parent.ID, got)
			}
		})
	}
}
