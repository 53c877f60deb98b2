package linker

import (
	"github.com/rules-pnacl/pnacl/internal/bitcode"
	"github.com/rules-pnacl/pnacl/internal/diag"
)

// CheckObject reports the first asm expression in a bitcode object that a link would refuse: CPU assembly, or LLVM IR
// that is wrong. The error has a line if the object has debug information. An object of clang's that holds no asm is
// only skimmed.
func CheckObject(name string, data []byte) error {
	if !bitcode.MayHoldAsm(data) {
		return nil
	}
	o := &object{name: name, source: Input{Data: data}}
	if err := o.read(); err != nil {
		return err
	}
	if err := o.module.Load(); err != nil {
		return diag.Errorf(diag.Pos{File: name}, "%v", err)
	}
	for _, f := range o.module.Functions() {
		if err := o.asm.Expand(f); err != nil {
			return err
		}
	}
	return nil
}
