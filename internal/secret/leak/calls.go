package leak

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Accepts reports whether an indirect call that reaches f gives it all its arguments.
func Accepts(f *ir.Global, call *ir.Value) bool {
	params := f.Type.Fields
	return len(params) < len(call.Args) && slices.EqualFunc(params, call.Elem.Fields[:len(params)], Interchangeable)
}

// Interchangeable reports whether a value of one type may be passed as the other.
func Interchangeable(a, b *ir.Type) bool {
	return a == b || a == ir.Ptr && b == ir.I32 || a == ir.I32 && b == ir.Ptr
}
