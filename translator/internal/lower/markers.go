package lower

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/leakcheck"
)

// marker passes a value through a marker for the check of the machine code, a register at a time.
func (f *function) marker(v *ir.Value, isSecret bool) *ir.Value {
	text := leakcheck.PublicMarker
	if isSecret {
		text = leakcheck.SecretMarker
	}
	through := func(v *ir.Value, class string) *ir.Value {
		return Assembly(&f.Builder, v.Type, &ir.Asm{Text: text, Constraints: "=" + class + ",0"}, v)
	}
	t, width := v.Type, int(v.Type.Width())
	needs, hasVectors := f.target.Features["simd128"]
	switch hasVectors = hasVectors && needs == ""; {
	case t.Kind == ir.VectorKind && hasVectors && width == 128 && t.Elem != ir.I1 && f.target.IsX86():
		return through(v, "x")
	case t.Kind == ir.VectorKind && hasVectors && width == 128 && t.Elem != ir.I1:
		return through(v, "w")
	case t.Kind == ir.VectorKind:
		marked := ir.Zero(t)
		for lane := range t.Len {
			marked = f.InsertElement(marked, f.marker(f.ExtractElement(v, lane), isSecret), lane)
		}
		return marked
	case t == ir.I32, t == f.word, t == ir.I8 && f.target.IsRISCV():
		return through(v, "r")
	case width < 32:
		return f.Cast(ir.OpTrunc, through(f.Cast(ir.OpZExt, v, ir.I32), "r"), t)
	}
	marked := ir.Zero(t)
	for low := 0; low < width; low += f.word.Bits {
		word := through(f.Resize(ir.OpZExt, f.BinaryConst(ir.OpLShr, v, int64(low)), f.word), "r")
		marked = f.Binary(ir.OpOr, marked, f.BinaryConst(ir.OpShl, f.Resize(ir.OpZExt, word, t), int64(low)))
	}
	return marked
}
