package lower

import "github.com/rules-pnacl/pnacl/internal/ir"

// On a 64-bit ISA a pointer is extended once, where it is made, and lives in its register ready for use.
// Taking its low half back costs nothing.

func (f *function) inRegister(t *ir.Type) *ir.Type {
	if t == ir.Ptr {
		return f.word
	}
	return t
}

func (f *function) widen(pointer *ir.Value) *ir.Value { return f.machine.Widen(&f.Builder, pointer) }

// narrow is a pointer of the source as an i32.
func (f *function) narrow(v *ir.Value) *ir.Value {
	if symbol := f.symbolFor(v); symbol != nil {
		return f.hidden(symbol)
	}
	return f.start(v)
}

// start is narrow, for a pointer from which an access or a step starts. A constant one is always a number.
func (f *function) start(v *ir.Value) *ir.Value {
	if !v.IsLocal() {
		return ir.Const32(int64(f.layout.pointer(v)))
	}
	word := f.values[v.ID]
	if word == nil {
		return f.frameAddress(v)
	}
	if word.Op == ir.OpConst {
		return ir.ConstBits(ir.I32, word.Int)
	}
	return f.Cast(ir.OpTrunc, word, ir.I32)
}

func (f *function) pointerArithmetic(v *ir.Value) {
	base, index, scale := v.Args[0], v.Args[1], int64(v.Elem.Size())
	if index.Op != ir.OpConst {
		f.define(v, f.indexed(f.start(base), index, uint64(scale)))
		return
	}
	if at, ok := f.frame.offsets[base]; ok {
		f.frame.offsets[v] = at + int32(index.Signed()*scale)
	} else if from := f.start(base); from.Op == ir.OpConst {
		f.define(v, ir.Const32(from.Signed()+index.Signed()*scale))
	} else {
		f.define(v, f.BinaryConst(ir.OpAdd, from, index.Signed()*scale))
	}
}

// indexed is base + index * scale, for an i32 base and an index of the source.
func (f *function) indexed(base, index *ir.Value, scale uint64) *ir.Value {
	offset := f.value(index)
	if scale != 1 {
		offset = f.BinaryConst(ir.OpMul, offset, int64(scale))
	}
	return f.Binary(ir.OpAdd, base, offset)
}
