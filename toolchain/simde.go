package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// simdeRevision must grow when the code here changes what it writes.
const simdeRevision = "2"

// SIMDe implements the intrinsics of x86 and Arm in portable C, and where it can with wasm_simd128.h.
var simde = library{
	name:    "simde",
	source:  download.SIMDe,
	folders: []string{"COPYING", "simde"},
	recipe:  func() string { return hashStrings(simdeRevision, fmt.Sprint(cpuHeaders), cpuHeader("")) },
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

// usesSIMDe tells the linker that the program owes SIMDe's notice. The variable itself is dropped as dead.
const usesSIMDe = `#ifndef __PNACL_USES_SIMDE
#define __PNACL_USES_SIMDE
__attribute__((__weak__)) char __pnacl_uses_simde __asm__("__pnacl_uses_simde") = 0;
#endif
`

func cpuHeader(from string) string {
	var hide, restore string
	for _, macro := range cpuMacros {
		hide += fmt.Sprintf("#pragma push_macro(%q)\n#undef %[1]s\n", macro)
		restore += fmt.Sprintf("#pragma pop_macro(%q)\n", macro)
	}
	return usesSIMDe + hide + "#define SIMDE_ENABLE_NATIVE_ALIASES\n#define SIMDE_WASM_SIMD128_NATIVE\n" +
		"#define SIMDE_FLOAT16_API SIMDE_FLOAT16_API_PORTABLE\n#include \"../simde/" + from + "\"\n" + restore
}

var quotedInclude = lazy.MustCompile(`(?m)^[ \t]*#[ \t]*include "([^"]+)"`)

// installSIMDe installs only the headers that cpuHeaders lead to, and joins the 300 of NEON into one, since a build
// system links each file of a sysroot into each compiler's sandbox.
func installSIMDe(_ context.Context, w *workspace, dir string) error {
	source, installed, seen := os.DirFS(w.path(download.SIMDe.Name)), tree{}, map[string]bool{}
	var failed error
	read := func(name string) []byte {
		seen[name] = true
		text, err := fs.ReadFile(source, name)
		failed = errors.Join(failed, err)
		return text
	}
	// expand returns a header as it reads within the installed file named into.
	var expand func(name, into string) []byte
	expand = func(name, into string) []byte {
		return quotedInclude.ReplaceAllFunc(read(name), func(line []byte) []byte {
			included := path.Join(path.Dir(name), string(quotedInclude.FindSubmatch(line)[1]))
			switch isJoined := path.Dir(included) == "simde/arm/neon"; {
			case isJoined && seen[included]:
				return nil
			case isJoined:
				return expand(included, into)
			case !seen[included]:
				installed[included] = expand(included, included)
			}
			relative, _ := filepath.Rel(path.Dir(into), included) // both are relative
			return fmt.Appendf(nil, "#include %q", relative)
		})
	}
	installed[simdeLicense] = read("COPYING")
	for name, from := range cpuHeaders {
		installed[name] = []byte(cpuHeader(from))
		if from = "simde/" + from; !seen[from] {
			installed[from] = expand(from, from)
		}
	}
	if failed != nil {
		return failed
	}
	return installed.write(dir)
}

// SIMDeFolder is where a prebuilt sysroot has what SIMDe returns.
const SIMDeFolder = "include/bits/simde"

// The licence's place in that folder, and its copy in a prebuilt sysroot. Every bundle would carry one in share/licenses.
const simdeLicense, prebuiltSIMDeLicense = "share/licenses/simde.txt", "share/simde/simde.txt"

// SIMDe returns the folder that holds the headers of x86's and Arm's intrinsics, and obtains it on first use.
func (t *Toolchain) SIMDe(ctx context.Context) (string, error) {
	if t.prebuilt == "" {
		return t.installed(ctx, simde, &t.simde)
	}
	dir := filepath.Join(t.prebuilt, SIMDeFolder)
	if _, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("the sysroot has no intrinsics of x86 or Arm (`pnacl setup --output DIR` writes one that has): %w", err)
	}
	return dir, nil
}

// SIMDeLicense returns the file of the notice that a program must carry if it uses those intrinsics.
func (t *Toolchain) SIMDeLicense(ctx context.Context) (string, error) {
	if t.prebuilt != "" {
		return filepath.Join(t.prebuilt, prebuiltSIMDeLicense), nil
	}
	dir, err := t.SIMDe(ctx)
	return filepath.Join(dir, simdeLicense), err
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
