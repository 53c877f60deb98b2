package legalize

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The operations of atomicrmw that follow ir.RMWFMin.
const (
	rmwIncrementWrap = ir.RMWFMin + 1 + iota
	rmwDecrementWrap
	rmwSubtractIfAble
	rmwSubtractSaturating
	rmwFMaximum
	rmwFMinimum
)

// lowerAtomics leaves strong, naturally aligned atomics on integers and pointers, shared with all threads.
// An atomicrmw that the ABI lacks becomes a loop around cmpxchg.
func lowerAtomics(p *program) {
	p.rewrite(func(v *ir.Value) bool { return v.Order != ir.NotAtomic && v.Op != ir.OpFence }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		t := v.AccessType()
		bits := t.Width()
		if bits != 8 && bits != 16 && bits != 32 && bits != 64 {
			return p.refuseHere(b, v, fmt.Sprintf("the portable machine has no atomic operations on %d bits", bits),
				"use 8, 16, 32, 64 or 128 bits")
		}
		v.Flags &^= ir.Weak | ir.SingleThread
		v.Order = max(v.Order, ir.Monotonic)
		v.SetAlign(bits / 8)
		word := ir.Int(int(bits))
		switch {
		case v.Op == ir.OpAtomicRMW && v.Int > ir.RMWUMin:
			return p.compareAndSwapLoop(b, v, word)
		case t == word, t == ir.Ptr && v.Op != ir.OpAtomicRMW:
			return v
		case v.Op == ir.OpStore:
			v.Args[0] = reinterpret(b, v.Args[0], word)
			return v
		}
		onWord := *v
		onWord.Type = word
		if v.Op == ir.OpAtomicRMW {
			onWord.Args = []*ir.Value{v.Args[0], reinterpret(b, v.Args[1], word)}
		}
		return reinterpret(b, b.Emit(&onWord), t)
	})
}

// reinterpret gives the same bits another type.
func reinterpret(b *ir.Builder, v *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case v.Type.Scalar() == ir.Ptr:
		return b.Cast(ir.OpPtrToInt, v, to)
	case to.Scalar() == ir.Ptr:
		return b.Cast(ir.OpIntToPtr, v, to)
	}
	return b.Cast(ir.OpBitcast, v, to)
}

func (p *program) compareAndSwapLoop(b *ir.Builder, v *ir.Value, word *ir.Type) *ir.Value {
	if v.Int > rmwFMinimum {
		return p.refuseHere(b, v, fmt.Sprintf("atomicrmw operation %d is unknown", v.Int), "write it as a loop around compare-and-exchange")
	}
	pointer := v.Args[0]
	first := b.Load(word, pointer, v.Align())
	first.Order = ir.Monotonic
	before, loop, after := b.Block, b.NewBlock(), b.NewBlock()
	b.Jump(loop)

	b.Block = loop
	seen := b.Phi(word)
	old := reinterpret(b, seen, v.Type)
	swap := b.Op(ir.OpCmpXchg, ir.Struct(word, ir.I1), pointer, seen, reinterpret(b, p.modify(b, v.Int, old, v.Args[1]), word)).SetAlign(v.Align())
	swap.Order, swap.Int, swap.Flags = v.Order, uint64(ir.Monotonic), v.Flags&ir.Volatile
	seen.AddIncoming(first, before)
	seen.AddIncoming(b.ExtractValue(swap, 0), loop)
	b.Branch(b.ExtractValue(swap, 1), after, loop)

	b.Block = after
	return old
}

func (p *program) modify(b *ir.Builder, operation uint64, old, x *ir.Value) *ir.Value {
	zero := ir.Zero(x.Type)
	switch operation {
	case ir.RMWXchg:
		return x
	case ir.RMWAdd, ir.RMWSub, ir.RMWAnd, ir.RMWOr, ir.RMWXor:
		return b.Binary(map[uint64]ir.Op{ir.RMWAdd: ir.OpAdd, ir.RMWSub: ir.OpSub, ir.RMWAnd: ir.OpAnd, ir.RMWOr: ir.OpOr, ir.RMWXor: ir.OpXor}[operation], old, x)
	case ir.RMWNand:
		return b.BinaryConst(ir.OpXor, b.Binary(ir.OpAnd, old, x), -1)
	case ir.RMWFAdd:
		return b.Binary(ir.OpFAdd, old, x)
	case ir.RMWFSub:
		return b.Binary(ir.OpFSub, old, x)
	case rmwIncrementWrap:
		return b.Select(b.Compare(ir.UGE, old, x), zero, b.BinaryConst(ir.OpAdd, old, 1))
	case rmwDecrementWrap:
		return p.callIntrinsic(b, "umin", b.BinaryConst(ir.OpSub, old, 1), x)
	case rmwSubtractIfAble:
		return b.Binary(ir.OpSub, old, b.Select(b.Compare(ir.UGE, old, x), x, zero))
	}
	return p.callIntrinsic(b, map[uint64]string{
		ir.RMWMax: "smax", ir.RMWMin: "smin", ir.RMWUMax: "umax", ir.RMWUMin: "umin",
		ir.RMWFMax: "maxnum", ir.RMWFMin: "minnum", rmwFMaximum: "maximum", rmwFMinimum: "minimum", rmwSubtractSaturating: "usub.sat",
	}[operation], old, x)
}
