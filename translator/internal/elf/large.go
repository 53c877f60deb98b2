package elf

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// flagsForSize turns off the passes of llc whose time grows with the square of a switch's width. They matter little to code that
// starts with a jump through so large a table. A function that shares its shard is too small to need this.
func flagsForSize(shard *ir.Module) []string {
	if functions := shard.Functions(); len(functions) != 1 || !slices.ContainsFunc(functions[0].Blocks, isWide) {
		return nil
	}
	return []string{"-disable-constant-hoisting", "-disable-block-placement"}
}

func isWide(b *ir.Block) bool {
	const mostTargets = 1000
	if len(b.Succs()) < mostTargets {
		return false
	}
	distinct := map[*ir.Block]bool{}
	for _, target := range b.Succs() {
		distinct[target] = true
	}
	return len(distinct) >= mostTargets
}
