package lower

import (
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// hardening translates a call of one of the operations that hardening adds, or returns nil.
func (f *function) hardening(v *ir.Value) *ir.Value {
	if isSecret := strings.HasPrefix(v.CalleeName(), abi.SecretMarker); isSecret || strings.HasPrefix(v.CalleeName(), abi.PublicMarker) {
		marked := f.marker(f.escaping(v.Args[1]), isSecret)
		if v.Type == ir.Ptr {
			return f.widen(marked)
		}
		return marked
	}
	switch v.CalleeName() {
	case abi.Opaque:
		return Assembly(&f.Builder, v.Type, &ir.Asm{Constraints: "=r,0"}, f.value(v.Args[1]))
	case abi.Choose + "i8", abi.Choose + "i16", abi.Choose + "i32":
		chosen := f.Op(ir.OpSelect, v.Type, f.each(v.CallArgs(), f.value)...)
		chosen.Meta = ir.SetMeta(nil, abi.SecretChoice, ir.Tuple())
		return chosen
	case abi.BeginSide, abi.EndSide, abi.IsStandardMode: // for package mimicry
		return f.Call(f.intrinsic(v.CalleeName(), v.Elem), f.each(v.CallArgs(), f.value)...)
	case abi.PageRights:
		return f.machine.PageRights(&f.Builder, f.narrow(v.Args[1]))
	}
	return nil
}

// Assembly appends a statement of inline assembly.
func Assembly(b *ir.Builder, result *ir.Type, text *ir.Asm, args ...*ir.Value) *ir.Value {
	t := ir.Func(result, typesOf(args)...)
	return b.CallPointer(t, &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: t, Extra: &ir.Extra{Asm: text}}, args...)
}

func typesOf(values []*ir.Value) []*ir.Type {
	types := make([]*ir.Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
