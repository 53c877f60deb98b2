package ircheck

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// checkAssembly allows assembly that does nothing, and the regions of a target that has mimicry.
func (f *function) checkAssembly(call *ir.Value) error {
	switch {
	case *call.Args[0].Extra.Asm == (ir.Asm{Constraints: "=r,0"}) && call.Elem == ir.Func(ir.I32, ir.I32), servesAnnotations(call):
		return nil
	case f.target.Mimicry:
		return f.checkRegion(call)
	}
	return errors.New("this assembly is not allowed")
}
