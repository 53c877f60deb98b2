// Package fold holds the optimizations of one function that the linker and the translator share.
//
// They keep what the portable machine defines, which is more than LLVM does: they fold only what has one meaning
// under both, make no poison, and remove nothing that may trap.
package fold

import "github.com/rules-pnacl/pnacl/internal/ir"

// Function propagates constants, folds the branches that they decide, and removes what is then dead.
// No label of f may have its address taken.
func Function(f *ir.Global) {
	Constants(f)
	Branches(f)
	DeadCode(f)
}

// DeadCode removes the computations whose results nothing needs.
func DeadCode(f *ir.Global) {
	f.RemoveDeadValues(func(v *ir.Value) bool {
		if v.Op.IsDivision() {
			return v.Args[1].Op == ir.OpConst && !v.Args[1].IsZero()
		}
		return v.Op.IsPure()
	})
}
