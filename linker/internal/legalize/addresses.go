package legalize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// lowerAddresses splits each getelementptr into steps of one i32 index, and casts pointers only to and from i32.
// The steps keep their order, so that inbounds and nuw hold for each; a translator folds them into addressing modes.
func lowerAddresses(p *program) {
	p.rewrite(func(v *ir.Value) bool {
		return v.Op == ir.OpGEP || v.Op.IsCast() && (v.Type == ir.Ptr || v.Args[0].Type == ir.Ptr)
	},
		func(b *ir.Builder, v *ir.Value) *ir.Value {
			switch v.Op {
			case ir.OpGEP:
				return splitGEP(b, v)
			case ir.OpPtrToInt:
				return b.Resize(ir.OpZExt, b.Cast(ir.OpPtrToInt, v.Args[0], ir.I32), v.Type)
			case ir.OpIntToPtr:
				return b.Cast(ir.OpIntToPtr, b.Resize(ir.OpZExt, v.Args[0], ir.I32), ir.Ptr)
			}
			return v.Args[0]
		})
}

func splitGEP(b *ir.Builder, v *ir.Value) *ir.Value {
	flags := v.Flags & ir.NUW
	if v.Flags&ir.InBounds != 0 {
		flags |= ir.InBounds | ir.NSW
	}
	pointer := v.Args[0]
	step := func(elem *ir.Type, index *ir.Value) {
		if !index.IsZero() {
			pointer = b.GEP(elem, pointer, index)
			pointer.Flags = flags
		}
	}
	var constant int64
	gepTerms(v, func(i int, scale, offset uint64) {
		index := v.Args[i]
		if index.Op == ir.OpConst || scale == 0 {
			constant += index.Signed()*int64(scale) + int64(offset)
			return
		}
		step(ir.I8, ir.Const32(constant))
		constant, index = 0, b.Resize(ir.OpSExt, index, ir.I32)
		switch {
		case scale == 1:
			step(ir.I8, index)
		case scale > abi.MemorySize:
			step(ir.I8, b.BinaryConst(ir.OpMul, index, int64(scale)))
		default:
			step(ir.Array(scale, ir.I8), index)
		}
	})
	step(ir.I8, ir.Const32(constant))
	return pointer
}

// gepTerms tells what each index of a getelementptr adds to the address: Args[i] * scale + offset.
func gepTerms(v *ir.Value, visit func(i int, scale, offset uint64)) {
	t := ir.Array(0, v.Elem)
	for i := 1; i < len(v.Args); i++ {
		if t.Kind == ir.StructKind {
			field := v.Args[i].Int
			visit(i, 0, t.Offset(int(field)))
			t = t.Fields[field]
		} else {
			visit(i, memberOffset(t, 1), 0)
			t = t.Elem
		}
	}
}
