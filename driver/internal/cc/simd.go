package cc

// -msimd128 makes a library choose its code for WebAssembly's vectors. With it, as in Emscripten, -msse2 and its kin
// choose the code for a real CPU, whose intrinsics SIMDe then provides. Alone they are refused, so that a probe for
// them leads a library to its plain C.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/toolchain"
)

// x86Levels each include those before them. A level's flag is -mNAME.
var x86Levels = strings.Fields("sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2")

type simdFlags struct {
	enabled, relaxed, neon bool
	x86                    int    // how many of x86Levels
	emulated               string // the last flag that asks for SIMDe
}

func (f *simdFlags) take(flag string) bool {
	name := strings.TrimPrefix(flag, "-m")
	if name == "sse4" {
		name = "sse4.2"
	}
	switch level, without := slices.Index(x86Levels, name), slices.Index(x86Levels, strings.TrimPrefix(name, "no-")); {
	case name == "simd128" || name == "no-simd128":
		f.enabled = name == "simd128"
	case name == "relaxed-simd":
		f.enabled, f.relaxed = true, true
	case name == "fpu=neon":
		f.neon, f.emulated = true, flag
	case level >= 0:
		f.x86, f.emulated = max(f.x86, level+1), flag
	case without >= 0:
		f.x86 = min(f.x86, without)
	default:
		return false
	}
	return true
}

// macros gives clang's flags for the macros that a library tests.
func (f *simdFlags) macros() (flags []string, err error) {
	if !f.enabled {
		if f.emulated != "" {
			err = fmt.Errorf("%s: bitcode is for no particular CPU; to compile its intrinsics for every ISA, add -msimd128", f.emulated)
		}
		return nil, err
	}
	flags = []string{"-D__wasm_simd128__"}
	if f.relaxed {
		flags = append(flags, "-D__wasm_relaxed_simd__")
	}
	if f.neon {
		flags = append(flags, "-D__ARM_NEON", "-D__ARM_NEON__")
	}
	for _, level := range x86Levels[:f.x86] {
		flags = append(flags, "-D__"+strings.ToUpper(strings.ReplaceAll(level, ".", "_"))+"__")
	}
	return flags, nil
}

// intrinsicsFlags finds the headers of the CPUs that the flags name.
func (c *compiler) intrinsicsFlags(ctx context.Context) ([]string, error) {
	f := c.line.simd
	if f.x86 == 0 && !f.neon {
		return nil, nil
	}
	tc, err := c.Toolchain()
	if err != nil {
		return nil, err
	}
	dir, err := tc.SIMDe(ctx)
	return append(toolchain.SIMDeIncludeFlags(dir, f.x86 > 0, f.neon), "-ffile-prefix-map="+dir+"=/pnacl/"+toolchain.SIMDeFolder), err
}
