package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// scalarize computes lane by lane on vectors that the ABI lacks (of pointers, of odd integers, or very long), and
// takes floating-point remainders so too. Such vectors are then only moved, and accessed at constant indices.
func scalarize(p *program) {
	var memory scratch
	p.rewrite(needsLanes, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpBitcast:
			return recast(b, v.Args[0], v.Type, &memory)
		case ir.OpExtractElement:
			result := b.ExtractElement(v.Args[0], 0)
			for lane := uint64(1); lane < v.Args[0].Type.Len; lane++ {
				result = b.Select(isLane(b, v.Args[1], lane, v.Args[0].Type), b.ExtractElement(v.Args[0], lane), result)
			}
			return result
		}
		result := ir.Zero(v.Type)
		for lane := range v.Type.Len {
			result = b.InsertElement(result, computeLane(b, v, lane), lane)
		}
		return result
	})
}

func isOddVector(t *ir.Type) bool { return t.Kind == ir.VectorKind && !abi.IsValueType(t) }

func needsLanes(v *ir.Value) bool {
	switch v.Op {
	case ir.OpFRem:
		return v.Type.Kind == ir.VectorKind
	case ir.OpExtractElement, ir.OpInsertElement:
		index := v.Args[len(v.Args)-1]
		return isOddVector(v.Args[0].Type) && (index.Op != ir.OpConst || index.Int >= v.Args[0].Type.Len)
	case ir.OpPhi, ir.OpExtractValue, ir.OpInsertValue:
		return false
	}
	return v.Op.IsPure() && (isOddVector(v.Type) || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return isOddVector(a.Type) }))
}

func computeLane(b *ir.Builder, v *ir.Value, lane uint64) *ir.Value {
	switch v.Op {
	case ir.OpInsertElement:
		return b.Select(isLane(b, v.Args[2], lane, v.Type), v.Args[1], b.ExtractElement(v.Args[0], lane))
	case ir.OpShuffle:
		from, length := v.Args[2].Member(lane).Int, v.Args[0].Type.Len
		return b.ExtractElement(v.Args[from/length], from%length)
	}
	scalar := *v
	scalar.Type, scalar.Args, scalar.Extra = v.Type.Elem, lanesOf(b, v.Args, lane), nil
	return b.Emit(&scalar)
}

// isLane tests whether an index selects a lane. As in the ABI's own vectors, it counts modulo the length.
func isLane(b *ir.Builder, index *ir.Value, lane uint64, vector *ir.Type) *ir.Value {
	index = b.BinaryConst(ir.OpURem, b.Resize(ir.OpZExt, index, ir.I32), int64(vector.Len))
	return b.Compare(ir.EQ, index, ir.Const32(int64(lane)))
}

// lanesOf takes one lane of each vector, and leaves scalars as they are.
func lanesOf(b *ir.Builder, values []*ir.Value, lane uint64) []*ir.Value {
	lanes := slices.Clone(values)
	for i, v := range values {
		switch {
		case v.Type.Kind != ir.VectorKind:
		case v.IsConstant():
			lanes[i] = v.Member(lane)
		default:
			lanes[i] = b.ExtractElement(v, lane)
		}
	}
	return lanes
}

// recast is a bitcast from or to a vector that the ABI lacks: through memory, or for odd lanes through an integer.
func recast(b *ir.Builder, v *ir.Value, to *ir.Type, memory *scratch) *ir.Value {
	if !hasOddBits(v.Type) && !hasOddBits(to) {
		slot := memory.reserve(b.Block.Func, to.StoreSize(), abi.StackAlign)
		b.Store(v, slot, abi.StackAlign)
		return b.Load(to, slot, abi.StackAlign)
	}
	integer := ir.Int(int(to.Width()))
	whole := ir.Zero(integer)
	if from := v.Type; isOddVector(from) {
		for lane := range from.Len {
			bits := b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, b.ExtractElement(v, lane), ir.Int(from.Elem.Bits)), integer)
			whole = b.Binary(ir.OpOr, whole, b.BinaryConst(ir.OpShl, bits, int64(lane*from.Elem.Width())))
		}
	} else {
		whole = b.Cast(ir.OpBitcast, v, integer)
	}
	if !isOddVector(to) {
		return b.Cast(ir.OpBitcast, whole, to)
	}
	result := ir.Zero(to)
	for lane := range to.Len {
		bits := b.Cast(ir.OpTrunc, b.BinaryConst(ir.OpLShr, whole, int64(lane*to.Elem.Width())), ir.Int(to.Elem.Bits))
		result = b.InsertElement(result, b.Cast(ir.OpBitcast, bits, to.Elem), lane)
	}
	return result
}
