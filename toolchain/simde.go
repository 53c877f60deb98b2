package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// SIMDe implements the intrinsics of x86 and Arm in portable C, and where it can with wasm_simd128.h.
var simde = library{
	name:    "simde",
	source:  download.SIMDe,
	folders: []string{"COPYING", "simde"},
	recipe:  func() string { return hashStrings(fmt.Sprint(cpuHeaders), cpuHeader("")) },
	install: installSIMDe,
}

// cpuHeaders gives SIMDe's header for each of a CPU's.
var cpuHeaders = map[string]string{
	"x86/mmintrin.h": "x86/mmx.h", "x86/xmmintrin.h": "x86/sse.h", "x86/emmintrin.h": "x86/sse2.h", "x86/pmmintrin.h": "x86/sse3.h",
	"x86/tmmintrin.h": "x86/ssse3.h", "x86/smmintrin.h": "x86/sse4.2.h", "x86/nmmintrin.h": "x86/sse4.2.h",
	"x86/immintrin.h": "x86/fma.h", "x86/x86intrin.h": "x86/fma.h", "neon/arm_neon.h": "arm/neon.h",
}

// cpuMacros lead a library to its intrinsics. They would lead SIMDe to the real CPU's.
var cpuMacros = strings.Fields("__SSE__ __SSE2__ __SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __AVX__ __AVX2__ __ARM_NEON __ARM_NEON__")

func cpuHeader(from string) string {
	var hide, restore string
	for _, macro := range cpuMacros {
		hide += fmt.Sprintf("#pragma push_macro(%q)\n#undef %[1]s\n", macro)
		restore += fmt.Sprintf("#pragma pop_macro(%q)\n", macro)
	}
	return hide + "#define SIMDE_ENABLE_NATIVE_ALIASES\n#define SIMDE_WASM_SIMD128_NATIVE\n" +
		"#define SIMDE_FLOAT16_API SIMDE_FLOAT16_API_PORTABLE\n#include \"../simde/" + from + "\"\n" + restore
}

func installSIMDe(_ context.Context, w *workspace, dir string) error {
	source, installed := os.DirFS(w.path(download.SIMDe.Name)), tree{}
	licence, err := fs.ReadFile(source, "COPYING")
	installed["share/licenses/simde.txt"] = licence
	for name, from := range cpuHeaders {
		installed[name] = []byte(cpuHeader(from))
	}
	if err := errors.Join(err, installed.add("simde", source, "simde")); err != nil {
		return err
	}
	return installed.write(dir)
}

// SIMDe returns the folder that holds the headers of x86's and Arm's intrinsics, and obtains it on first use.
func (t *Toolchain) SIMDe(ctx context.Context) (string, error) {
	if t.prebuilt != "" {
		return "", diag.Errorf(diag.Pos{}, "a prebuilt sysroot holds no intrinsics of x86 or Arm").
			Note("use -msimd128 alone, or build with SIMDe as a dependency and include its headers")
	}
	return t.installed(ctx, simde, &t.simde)
}

// SIMDeIncludeFlags returns the flags that give clang some of the headers in SIMDe's folder.
func SIMDeIncludeFlags(dir string, x86, neon bool) (flags []string) {
	if x86 {
		flags = append(flags, "-isystem", filepath.Join(dir, "x86"))
	}
	if neon {
		flags = append(flags, "-isystem", filepath.Join(dir, "neon"))
	}
	return flags
}
