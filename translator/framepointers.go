package translator

import (
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// keepFramePointers serves `perf record -g`, for which the kernel follows a chain of frame pointers. One function without
// its link hides its caller, so the choice is for the whole program, libc included. Backtraces need none of this.
func (u *unit) keepFramePointers(context.Context) error {
	asked := map[string]bool{}
	for _, f := range u.module.Functions() {
		for _, hint := range f.Attrs.OfFunc() {
			if hint.Key == abi.FramePointerHint {
				asked[hint.Value] = true
			}
		}
	}
	// A 32-bit ISA has too few registers to give one up unasked.
	byDefault := len(u.module.NamedNodes("llvm.dbg.cu")) > 0 && u.Target.Bits == 64 && !asked["none"]
	// The checks of secrets and annotations know a frame by the stack pointer alone.
	possible := !u.Target.IsModule && !u.Target.Simulated && abi.SecretMode(u.module) == "" && u.annotations == nil
	if possible && (u.FramePointers || asked["all"] || byDefault) {
		chained := *u.Target
		chained.CodeFlags = append(slices.Clip(chained.CodeFlags), "-frame-pointer=all")
		u.Target = &chained
	}
	return nil
}
