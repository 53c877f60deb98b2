package marks

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Most of what LLVM must not do to secrets can only be turned off for a whole run. So the link runs it twice: as usual
// on the functions that never touch a secret, and with LinkFlags on the rest. In each run the others are frozen.

const (
	publicAttribute = "pnacl-public"
	frozenAttribute = "pnacl-frozen" // its value names the hints that freezing hides
)

// The hints that a frozen function cannot keep, or must have.
var frozenHints = []struct {
	kind ir.AttrKind
	name string
}{{ir.AttrNoInline, "noinline"}, {ir.AttrAlwaysInline, "alwaysinline"}, {ir.AttrOptSize, "optsize"}, {ir.AttrMinSize, "minsize"}}

// NotePublic says that a function never touches a secret, and undoes what Prepare did to it.
func NotePublic(f *ir.Global) {
	dropIn(f, IsCondition)
	hints := f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return a.Key == "no-jump-tables" })
	f.Attrs = f.Attrs.WithFunc(append(hints, ir.StringAttr(publicAttribute, "")))
}

// IsPublic reports whether NotePublic was told of f.
func IsPublic(f *ir.Global) bool {
	_, ok := f.Attrs.OfFunc().Lookup(publicAttribute)
	return ok
}

// KeepScalar tells LLVM that a loop is vectorized already. Lanes of secrets would only be taken apart again.
func KeepScalar(l *ir.Loop) {
	id := ir.Tuple(nil)
	id.Distinct, id.Fields[0].Ref = true, id
	if old := ir.FindMeta(l.Latches[0].Terminator().Meta, "llvm.loop"); old != nil && len(old.Fields) > 0 {
		id.Fields = append(id.Fields, old.Fields[1:]...)
	}
	id.Fields = append(id.Fields, ir.MDField{Ref: ir.Tuple(ir.Text("llvm.loop.isvectorized"), ir.Wrap(ir.Const32(1)))})
	for _, latch := range l.Latches {
		latch.Terminator().Meta = ir.SetMeta(latch.Terminator().Meta, "llvm.loop", id)
	}
}

// Freeze keeps the optimizer away from the functions that frozen accepts, and gives all others back to it.
func Freeze(m *ir.Module, frozen func(*ir.Global) bool) {
	for _, f := range m.Functions() {
		hints := slices.Clone(f.Attrs.OfFunc())
		if hidden, ok := hints.Lookup(frozenAttribute); ok {
			hints = hints.Without(func(a ir.Attr) bool {
				return a.Key == frozenAttribute || a.Kind == ir.AttrOptNone || a.Kind == ir.AttrNoInline
			})
			for _, hint := range frozenHints {
				if strings.Contains(hidden, hint.name) {
					hints = append(hints, ir.Attr{Kind: hint.kind})
				}
			}
		}
		if frozen(f) && !hints.Has(ir.AttrOptNone) {
			hidden := ""
			for _, hint := range frozenHints {
				if hints.Has(hint.kind) {
					hidden, hints = hidden+" "+hint.name, hints.Without(func(a ir.Attr) bool { return a.Kind == hint.kind })
				}
			}
			hints = append(hints, ir.Attr{Kind: ir.AttrOptNone}, ir.Attr{Kind: ir.AttrNoInline}, ir.StringAttr(frozenAttribute, hidden))
		}
		f.Attrs = f.Attrs.WithFunc(hints)
	}
}

// IsFinished reports whether the second run should leave f alone. It may still inline what is public and small.
func IsFinished(f *ir.Global) bool {
	const small = 64
	size := 0
	for v := range f.Instructions() {
		if !v.Op.IsDebug() {
			size++
		}
	}
	return IsPublic(f) && (size > small || len(f.Loops().Loops) > 0)
}
