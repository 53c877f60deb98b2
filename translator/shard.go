package translator

import (
	"hash/fnv"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// shardSize is about how many instructions a shard has: enough that starting llc does not matter, and few enough
// that an edit recompiles little.
func shardSize(optLevel int) int {
	if optLevel == 0 { // llc is several times as fast
		return 30000
	}
	return 6000
}

// split cuts a module into parts that compile on their own. Whether a function ends a shard depends on its
// own name and size alone, so an edit moves no other boundary.
func split(m *ir.Module, shardSize int) []*ir.Module {
	if len(m.NamedNodes("llvm.dbg.cu")) > 0 { // each shard would repeat the types and variables
		return []*ir.Module{m}
	}
	part := func() *ir.Module {
		return &ir.Module{Source: m.Source, Triple: m.Triple, DataLayout: m.DataLayout, Named: m.Named}
	}
	annotated := part()
	shards, size := []*ir.Module{part()}, 0
	for _, g := range m.Globals {
		switch {
		case g.IsDeclaration():
		case g.DebugNode() != nil: // it has lines only so that its regions can be found
			annotated.Add(g)
		default:
			own := instructions(g)
			if own >= shardSize && size > 0 { // it takes long, so no edit of a neighbour should compile it again
				shards, size = append(shards, part()), 0
			}
			shards[len(shards)-1].Add(g)
			if size += own; size >= shardSize/2 && draw(g.Name, shardSize/2) < own {
				shards, size = append(shards, part()), 0
			}
		}
	}
	if size == 0 {
		shards = shards[:len(shards)-1]
	}
	if len(annotated.Globals) > 0 {
		annotated.Named = nil
		annotated.SetDebugUnits(annotated.Globals[0].DebugNode().Get(ir.FieldUnit))
		shards = append(shards, annotated)
	}
	return shards
}

func instructions(functions ...*ir.Global) (n int) {
	for _, f := range functions {
		for _, b := range f.Blocks {
			n += len(b.Values)
		}
	}
	return n
}

// largestFirst orders the shards' numbers so that no long job is left to run alone at the end.
func largestFirst(shards []*ir.Module) []int {
	order, sizes := make([]int, len(shards)), make([]int, len(shards))
	for i, shard := range shards {
		order[i], sizes[i] = i, instructions(shard.Globals...)
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	return order
}

func draw(name string, limit int) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(name))
	return int(h.Sum32() % uint32(limit))
}
