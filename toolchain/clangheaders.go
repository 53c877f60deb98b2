package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
)

// clangHeaders are those of clang's own that work here and that musl lacks. The rest are for particular CPUs, and
// __has_include must not find them.
var clangHeaders = strings.Fields("mm_malloc.h profile/instr_prof_interface.h ptrauth.h stdatomic.h stdckdint.h stdcountof.h stddefer.h unwind.h wasm_simd128.h")

const clangHeaderDir = "include/bits/clang"

// PortableIncludeFlags is IncludeFlags, and also hides clang's headers for particular CPUs.
func PortableIncludeFlags(sysroot string) []string {
	return append(IncludeFlags(sysroot), "-nobuiltininc", "-isystem", filepath.Join(sysroot, clangHeaderDir))
}

func addClangHeaders(ctx context.Context, w *workspace, installed tree) error {
	dir, err := llvm.At(w.toolchain.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: []string{"-print-resource-dir"}}, nil)
	for _, name := range clangHeaders {
		if err == nil {
			installed[clangHeaderDir+"/"+name], err = os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "include", name))
		}
	}
	return err
}
