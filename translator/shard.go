package translator

import (
	"hash/fnv"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// shardSize is about how many instructions a shard has: enough that starting llc does not matter, and few enough
// that an edit recompiles little.
func shardSize(optLevel int) int {
	if optLevel == 0 { // llc is several times as fast
		return 30000
	}
	return 6000
}

// split cuts a module into parts that compile on their own.
func split(m *ir.Module, shardSize, threads int) []*ir.Module {
	var plain, described []*ir.Global
	var holder *ir.Global
	for _, g := range m.Globals {
		switch {
		case g.IsDeclaration():
		case g.Name == lower.VariablesHolder:
			holder = g
		case g.DebugNode() != nil:
			described = append(described, g)
		default:
			plain = append(plain, g)
		}
	}
	shards := pack(m, slices.Collect(slices.Chunk(plain, 1)), shardSize)
	switch {
	case holder != nil: // each of these repeats its types, so they are larger
		return append(shards, splitDescribed(m, described, holder, max(shardSize, describedShardSize), threads)...)
	case len(described) > 0: // they have lines only so that their regions can be found
		annotated := emptyShard(m)
		annotated.Globals = described
		annotated.SetDebugUnits(unitOf(described[0]))
		return append(shards, annotated)
	}
	return shards
}

var describedShardSize = 12000

func emptyShard(m *ir.Module) *ir.Module {
	shard := &ir.Module{Source: m.Source, Triple: m.Triple, DataLayout: m.DataLayout}
	if len(m.NamedNodes("llvm.dbg.cu")) == 0 {
		shard.Named = slices.Clone(m.Named)
	}
	return shard
}

// pack puts each group whole into a shard. Whether a group ends a shard depends on its own name and size alone, so an edit moves
// no other boundary.
func pack(m *ir.Module, groups [][]*ir.Global, shardSize int) []*ir.Module {
	shards, size := []*ir.Module{emptyShard(m)}, 0
	for _, group := range groups {
		own := instructions(group...)
		if own >= shardSize && size > 0 { // it takes long, so no edit of a neighbour should compile it again
			shards, size = append(shards, emptyShard(m)), 0
		}
		last := shards[len(shards)-1]
		last.Globals = append(last.Globals, group...)
		if size += own; size >= shardSize/2 && draw(group[0].Name, shardSize/2) < own {
			shards, size = append(shards, emptyShard(m)), 0
		}
	}
	if len(shards[len(shards)-1].Globals) == 0 {
		shards = shards[:len(shards)-1]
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
