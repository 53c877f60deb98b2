package marks

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// IsOfBytes reports whether v is a call of pnacl_secret or pnacl_public.
func IsOfBytes(v *ir.Value) bool { return abi.MarksBytes(v.CalleeName()) && len(v.Args) == 3 }

// IsSource reports whether v marks a parameter, a local or some bytes, and so makes its function a marked one.
func IsSource(v *ir.Value) bool {
	kind, ok := Of(v)
	return v.CalleeName() == abi.SecretBytes || IsScoped(v) ||
		ok && (kind == abi.MarkValue || kind == abi.MarkObject && VariableOf(v.Args[1]).Op == ir.OpAlloca)
}

// Exempt says that what leaks in the calls of f is known. They must stay calls, so that it is clear what they hold.
func Exempt(symbols *ir.Symbols, f *ir.Global) {
	isMarked := false
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isMarked && v.Op != ir.OpAlloca {
			isMarked = true
			Mark(symbols, b, ir.Const32(0), abi.MarkExempt)
		}
		return v
	})
	hints := f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return a.Kind == ir.AttrAlwaysInline || a.Kind == ir.AttrNoInline })
	f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoInline}))
}

// IsExempt reports whether Exempt was applied to f.
func IsExempt(f *ir.Global) bool {
	for v := range f.Instructions() {
		if kind, ok := Of(v); ok && kind == abi.MarkExempt {
			return true
		}
	}
	return false
}

// StartsSecret reports whether v is any mark that makes something secret.
func StartsSecret(v *ir.Value) bool {
	kind, ok := Of(v)
	return v.CalleeName() == abi.SecretBytes || ok && kind.Kind() != abi.MarkPublic && kind != abi.MarkCondition && kind != abi.MarkRead && !DescribesPlace(v)
}
