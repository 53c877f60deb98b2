package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// On x86-64 a module's base is no operand of an access, but a note on it: the address space. Where llc makes a new access
// from an old one and forgets that note, the access goes to the host's lowest 4 GiB. LLVM 22 does so in two places, and
// this file keeps both from arising. Neither remedy is an instruction.
//
//   - If the result of an atomicrmw is only compared or tested, the pair becomes one instruction such as `lock dec`, on a
//     plain pointer. So the result passes through an optimization barrier.
//   - To take a lane from a vector, llc may store the vector and load the lane. If the function stores that vector anyway,
//     with no side effect before it in its block, llc loads from there, on a plain pointer. So a fence goes first.
//
// For example:
//
//	%old = atomicrmw sub %p, 1         %old = atomicrmw sub %p, 1
//	%last = icmp eq %old, 1       =>   %hidden = asm "", "=r,0"(%old)
//	                                   %last = icmp eq %hidden, 1

func (m *machine) usesSegment() bool { return m.hasBase() && m.target.Module.Base == isa.SegmentGS }

// hideAtomicResults puts a barrier between each atomicrmw and its uses.
func hideAtomicResults(f *ir.Global) {
	uses := f.Uses()
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = nil
		b := &ir.Builder{Block: block}
		for _, v := range values {
			if b.Keep(v); v.Op != ir.OpAtomicRMW || len(uses[v.ID]) == 0 {
				continue
			}
			b.Loc = v.Loc
			t := ir.Func(ir.I64, ir.I64)
			barrier := &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: t, Extra: &ir.Extra{Asm: &ir.Asm{Constraints: "=r,0", SideEffect: true}}}
			hidden := b.Cast(ir.OpTrunc, b.CallPointer(t, barrier, b.Cast(ir.OpZExt, v, ir.I64)), v.Type)
			for _, user := range uses[v.ID] {
				for i, a := range user.Args {
					if a == v {
						user.Args[i] = hidden
					}
				}
			}
		}
	}
}

// fenceStores puts a fence before the stores of a function that computes on vectors. Scalar stores count too, since llc
// may merge them into a vector's. One fence serves a whole run of instructions at which llc cannot split a block, and
// stands at its start, so that a load, an operation and a store still become one instruction.
func fenceStores(f *ir.Global) {
	if !computesOnVectors(f) {
		return
	}
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = nil
		b := &ir.Builder{Block: block}
		for len(values) > 0 {
			// The run is followed by at least the terminator.
			run := slices.IndexFunc(values, func(v *ir.Value) bool { return !staysInItsBlock(v) })
			if slices.ContainsFunc(values[:run], func(v *ir.Value) bool { return v.Op == ir.OpStore }) {
				b.Op(ir.OpFence, ir.Void).Order = ir.Release // on x86 only llc has to heed it
			}
			block.Values, values = append(block.Values, values[:run+1]...), values[run+1:]
		}
	}
}

func computesOnVectors(f *ir.Global) bool {
	for v := range f.Instructions() {
		if v.Op != ir.OpStore && !v.Op.IsDebug() && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return a.Type.Kind == ir.VectorKind }) {
			return true
		}
	}
	return false
}

// staysInItsBlock reports whether llc is sure to make no branch of v before it selects instructions.
func staysInItsBlock(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpStore, ir.OpGEP, ir.OpIntToPtr, ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpBitcast, ir.OpExtractElement,
		ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		return true
	}
	return v.Op.IsDebug()
}
