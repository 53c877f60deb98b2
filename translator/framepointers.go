package translator

import (
	"context"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

const framePointerFlag = "-frame-pointer=all"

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
	// A 32-bit ISA has too few registers to give one up unasked, and RISC-V's large frames would often be compiled twice.
	byDefault := len(u.module.NamedNodes("llvm.dbg.cu")) > 0 && u.Target.Bits == 64 && !u.Target.IsRISCV() && !asked["none"]
	// The checks of secrets and annotations know a frame by the stack pointer alone.
	possible := !u.Target.IsWasm() && !u.Target.IsModule && !u.Target.Simulated && abi.SecretMode(u.module) == "" && u.annotations == nil
	if possible && (u.FramePointers || asked["all"] || byDefault) {
		chained := *u.Target
		chained.CodeFlags = append(slices.Clip(chained.CodeFlags), framePointerFlag)
		u.Target = &chained
	}
	return nil
}

// dropFramePointers reports whether there were any. llc reaches some slots from the frame pointer in ways that no repair
// can follow, and a program must not fail to translate for the sake of a profiler.
func (u *unit) dropFramePointers() bool {
	at := slices.Index(u.Target.CodeFlags, framePointerFlag)
	if at >= 0 {
		plain := *u.Target
		plain.CodeFlags = slices.Delete(slices.Clone(plain.CodeFlags), at, at+1)
		u.Target = &plain
	}
	return at >= 0
}
