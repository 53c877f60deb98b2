package ircheck

import (
	"errors"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// checkSegment refuses the two shapes of code from which LLVM 22 makes an access that has lost its %gs: an atomicrmw whose
// result llc can follow to a test, and a store that it may read a vector's lane back from, having seen no side effect
// before it. sfi/segment.go describes them.
func checkSegment(g *ir.Global, target *isa.Target) error {
	if !target.IsModule || target.Module.Base != isa.SegmentGS {
		return nil
	}
	hasLanes := false
	for v := range g.Instructions() {
		if v.Op.IsDebug() {
			continue
		}
		for _, a := range v.Args {
			hasLanes = hasLanes || a.Type.Kind == ir.VectorKind && v.Op != ir.OpStore
			if a.Op == ir.OpZExt {
				a = a.Args[0]
			} else if v.Op == ir.OpZExt { // its own users are judged
				continue
			}
			if a.Op == ir.OpAtomicRMW && (v.Op != ir.OpCall || v.Args[0].Op != ir.OpAsm) {
				return errors.New("llc may merge an atomicrmw with the use of its result, and drop the segment")
			}
		}
	}
	for _, b := range g.Blocks {
		fenced := false
		for _, v := range b.Values {
			switch {
			case v.Op == ir.OpStore && hasLanes && !fenced:
				return errors.New("llc may read a lane back from a store that follows no fence, and drop the segment")
			case !v.Op.IsDebug() && !slices.Contains(neverBranches, v.Op):
				fenced = v.Op == ir.OpFence
			}
		}
	}
	return nil
}

// llc may start a new block at any other operation.
var neverBranches = []ir.Op{
	ir.OpLoad, ir.OpStore, ir.OpGEP, ir.OpIntToPtr, ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpBitcast, ir.OpExtractElement,
	ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor,
}
