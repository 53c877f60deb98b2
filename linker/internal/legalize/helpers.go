package legalize

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Helpers lists the library functions that lowering m may call, whatever the optimizer does to m first.
// It looks at loaded bodies only.
func Helpers(m *ir.Module) []string {
	names := []string{"memcpy", "memmove", "memset"}
	var marks []string
	var jumps, remainders, wide, atomics bool
	for _, g := range m.Globals {
		names = append(names, canaryHelpers(g)...)
		if g.IsDeclaration() {
			name := intrinsicName(g.Name)
			names = append(names, mathsHelpers(name)...)
			if helper, isSetjmp := setjmpNames[g.Name]; isSetjmp {
				marks = append(marks, helper)
			}
			jumps = jumps || g.Name == jumpPrimitive
			wide = wide || strings.HasPrefix(name, "fpto") && g.Type.Elem.Scalar().Bits > 64
			if g.Name == throwPrimitive {
				names = append(names, selectHelper, uncaughtHelper)
			}
		}
		if g.Name == safepointHelper && !g.IsDeclaration() {
			names = append(names, safepointHelpers...)
		}
		for v := range g.Instructions() {
			remainders, wide, atomics = remainders || v.Op == ir.OpFRem, wide || isWideArithmetic(v), atomics || isWideAtomic(v)
		}
	}
	if jumps && marks != nil {
		names = append(append(names, marks...), activationHelper, markHelper, siteHelper, valueHelper)
	}
	if atomics {
		names = append(names, atomicLoadHelper, atomicStoreHelper, atomicExchangeHelper)
	}
	if remainders {
		names = append(names, "fmod", "fmodf")
	}
	if wide {
		names = append(names, wideHelpers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Provides reports whether a program may use a symbol without defining it.
func Provides(name string) bool {
	switch name {
	case jumpPrimitive, badJumpPrimitive, throwPrimitive, featurePrimitive, tlsDescriptor,
		"__gxx_personality_v0", "__gcc_personality_v0",
		"__init_array_start", "__init_array_end", "__fini_array_start", "__fini_array_end":
		return true
	}
	_, isSetjmp := setjmpNames[name]
	return isSetjmp || boundedSection(name) != "" || strings.HasPrefix(name, "llvm.") || strings.HasPrefix(name, abi.OptimizationBarrierPrefix) ||
		abi.ImportType(name) != nil
}
