package simplify

import "github.com/rules-pnacl/pnacl/internal/ir"

// In libc's handover.c.
const (
	drivenHelper   = "__pnacl_is_driven"
	handOverHelper = "__pnacl_hand_over"
)

// isHandover reports whether v has the form in which one coroutine resumes another.
func isHandover(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Flags&ir.MustTail != 0 && v.Elem == ir.Func(ir.Void, ir.Ptr)
}

// lowerHandovers keeps a chain of coroutines from deepening the stack, though the machine promises no tail calls.
// The first in a chain calls the others from a loop. Each of those returns to the loop, and leaves it the next.
func lowerHandovers(p *program) {
	for _, f := range p.Functions() {
		if !contains(f, isHandover) {
			continue
		}
		var driven *ir.Value
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if driven == nil {
				driven = p.callHelper(b, drivenHelper, ir.I32, f.Ref())
			}
			if !isHandover(v) {
				return v
			}
			p.callHelper(b, handOverHelper, ir.Void, driven, v.Args[0], v.Args[1])
			return nil
		})
	}
}
