package ir_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// reachedWithout finds the blocks to which a way leads from start that does not enter without.
func reachedWithout(start, without *ir.Block) map[*ir.Block]bool {
	reached := map[*ir.Block]bool{}
	for work := []*ir.Block{start}; len(work) > 0; work = work[1:] {
		if b := work[0]; b != without && !reached[b] {
			reached[b], work = true, append(work, b.Succs()...)
		}
	}
	return reached
}

// Loops and post-dominators must meet their definitions on random graphs, irreducible ones among them.
func TestLoopsAndPostDominators(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		f := ir.NewGlobal(ir.Function, "f", ir.Func(ir.Void))
		f.Define()
		n := 2 + random.IntN(8)
		for range n {
			f.NewBlock()
		}
		exit := f.Blocks[n]
		(&ir.Builder{Block: exit}).Return(nil)
		for i, b := range f.Blocks[:n] { // each block leads to the next, so all reach the exit
			(&ir.Builder{Block: b}).Branch(ir.Bool(true), f.Blocks[i+1], f.Blocks[1+random.IntN(n)])
		}
		info := f.Loops()
		for _, l := range info.Loops {
			for _, b := range f.Blocks {
				reached := reachedWithout(b, l.Header)
				want := b == l.Header || slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return reached[latch] })
				if info.Contains(l, b) != want || slices.Contains(l.Blocks, b) != want {
					t.Fatalf("the loop at %d is wrong about block %d", l.Header.ID, b.ID)
				}
			}
			if simple := info.SimpleLoop(l.Latches[0], l.Header, n); simple != nil && len(simple.Blocks) != len(l.Blocks) {
				t.Fatalf("the loop at %d has %d blocks, but %d as a simple one", l.Header.ID, len(l.Blocks), len(simple.Blocks))
			}
		}
		parents := info.PostDominators(func(*ir.Block) bool { return false })
		for _, b := range f.Blocks {
			for _, other := range f.Blocks {
				above := b
				for above != nil && above != other {
					above = parents[above.ID]
				}
				if (above == other) == reachedWithout(b, other)[exit] {
					t.Fatalf("wrong about whether %d post-dominates %d", other.ID, b.ID)
				}
			}
		}
	}
}
