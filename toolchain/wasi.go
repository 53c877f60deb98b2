package toolchain

import (
	"context"
	"embed"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

//go:embed runtime/services.h runtime/core/runtime.h runtime/core/causes.c runtime/core/text.c runtime/wasi
var wasiFS embed.FS

// WasmRuntime returns the object that holds the services over WASI, for a program or a library, and builds it on first use.
func (t *Toolchain) WasmRuntime(ctx context.Context, arch string, forLibrary bool) (object string, err error) {
	target, err := isa.Lookup(arch)
	if err != nil {
		return "", err
	}
	name := target.Label() + ".o"
	if forLibrary {
		name = target.Label() + "-library.o"
	}
	flags := slices.Concat(target.ClangFlags(), runtimeFlags, []string{
		"-Oz", fmt.Sprint("-DPNACL_LIBRARY=", forLibrary), fmt.Sprint("-DPNACL_THREADS=", target.WasmThreads),
	})
	return t.runtimeObject(ctx, target, wasiFS, "runtime/wasi/wasi.c", name, flags)
}
