package legalize

// Expansions of the intrinsics that access memory.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// longestInline is the most bytes that a copy or fill moves without calling libc.
const longestInline = 128

var chunkTypes = [...]*ir.Type{ir.Vector(2, ir.I64), ir.I64, ir.I32, ir.I16, ir.I8}

// eachChunk covers size bytes with the widest types that fit.
func eachChunk(size uint64, visit func(t *ir.Type, offset int64)) {
	var offset uint64
	for _, t := range chunkTypes {
		for ; size-offset >= t.Size(); offset += t.Size() {
			visit(t, int64(offset))
		}
	}
}

// inlineLength returns the length of a memory intrinsic, and whether to expand it in line.
func inlineLength(v *ir.Value) (length uint64, inline bool) {
	longest := uint64(longestInline)
	if strings.HasSuffix(calledIntrinsic(v), ".inline") {
		longest = mostParts
	}
	return v.Args[3].Int, v.Args[3].Op == ir.OpConst && v.Args[3].Int <= longest
}

func volatility(v *ir.Value) ir.Flags {
	if v.Args[4].IsZero() {
		return 0
	}
	return ir.Volatile
}

// argumentAlign is the alignment that a call states for one of its pointers, plus an offset.
func argumentAlign(call *ir.Value, argument int, offset int64) uint64 {
	if stated := call.Attrs.OfParam(argument).Get(ir.AttrAlign); stated != nil {
		return alignAt(min(stated.Int, abi.StackAlign), uint64(offset))
	}
	return 1
}

// copyMemory expands memcpy and memmove.
func copyMemory(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	to, from, name := v.Args[1], v.Args[2], strings.TrimSuffix(calledIntrinsic(v), ".inline")
	length, inline := inlineLength(v)
	if !inline {
		p.callHelper(b, name, ir.Ptr, to, from, b.Resize(ir.OpZExt, v.Args[3], ir.I32))
		return nil
	}
	var stores []*ir.Value
	eachChunk(length, func(t *ir.Type, offset int64) {
		chunk := b.Load(t, b.Offset(from, offset), argumentAlign(v, 1, offset))
		store := (&ir.Value{Op: ir.OpStore, Type: ir.Void, Args: []*ir.Value{chunk, b.Offset(to, offset)}}).SetAlign(argumentAlign(v, 0, offset))
		chunk.Flags, store.Flags = volatility(v), volatility(v)
		if name == "memcpy" {
			b.Emit(store)
		} else { // the two may overlap, so all loads come first
			stores = append(stores, store)
		}
	})
	for _, store := range stores {
		b.Emit(store)
	}
	return nil
}

// fillMemory expands memset.
func fillMemory(p *program, b *ir.Builder, v *ir.Value) *ir.Value {
	const everyByte = 0x0101010101010101
	to, fill := v.Args[1], v.Args[2]
	length, inline := inlineLength(v)
	if !inline {
		p.callHelper(b, "memset", ir.Ptr, to, b.Cast(ir.OpZExt, fill, ir.I32), b.Resize(ir.OpZExt, v.Args[3], ir.I32))
		return nil
	}
	var word, chunk *ir.Value
	if fill.Op != ir.OpConst {
		word = b.BinaryConst(ir.OpMul, b.Cast(ir.OpZExt, fill, ir.I64), everyByte)
	}
	eachChunk(length, func(t *ir.Type, offset int64) {
		switch {
		case chunk != nil && chunk.Type == t:
		case word == nil:
			chunk = ir.ConstBits(t, fill.Int*everyByte)
		case t.Kind == ir.VectorKind:
			chunk = b.InsertElement(b.InsertElement(ir.Zero(t), word, 0), word, 1)
		default:
			chunk = b.Cast(ir.OpTrunc, word, t)
		}
		b.Store(chunk, b.Offset(to, offset), argumentAlign(v, 0, offset)).Flags = volatility(v)
	})
	return nil
}

// accessMasked expands masked loads, stores, gathers and scatters. A lane that is off accesses a spare slot.
func accessMasked(_ *program, b *ir.Builder, v *ir.Value) *ir.Value {
	// A load takes the address, the mask and the values for lanes that are off; a store the values, the address and the mask.
	pointer, mask, values := v.Args[1], v.Args[2], v.Args[3]
	if v.Type == ir.Void {
		values, pointer, mask = v.Args[1], v.Args[2], v.Args[3]
	}
	t, at := values.Type.Elem, slices.Index(v.CallArgs(), pointer)
	align := argumentAlign(v, at, int64(t.Size()))
	spare := new(scratch).reserve(b.Block.Func, t.Size(), t.Align())
	for lane := range values.Type.Len {
		var place *ir.Value
		if pointer.Type == ir.Ptr {
			place = b.GEP(t, pointer, ir.Const32(int64(lane)))
		} else {
			place = b.ExtractElement(pointer, lane)
		}
		on, value := b.ExtractElement(mask, lane), b.ExtractElement(values, lane)
		if place = b.Select(on, place, spare); v.Type == ir.Void {
			b.Store(value, place, align)
		} else {
			values = b.InsertElement(values, b.Select(on, b.Load(t, place, align), value), lane)
		}
	}
	if v.Type == ir.Void {
		return nil
	}
	return values
}
