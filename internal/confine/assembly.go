package confine

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// checkAssembly allows only assembly that emits no instruction.
func checkAssembly(call *ir.Value) error {
	if *call.Args[0].Extra.Asm == (ir.Asm{Constraints: "=r,0"}) && call.Elem == ir.Func(ir.I32, ir.I32) {
		return nil
	}
	return errors.New("this assembly is not allowed")
}
