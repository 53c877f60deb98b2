package toolchain

import (
	"context"
	"embed"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

//go:embed runtime/services.h runtime/core/runtime.h runtime/core/causes.c runtime/wasi
var wasiFS embed.FS

// WasmRuntime returns the object that holds the services over WASI, for a program or a library, and builds it on first use.
func (t *Toolchain) WasmRuntime(ctx context.Context, target *isa.Target) (object string, err error) {
	name := target.Label() + ".o"
	if target.IsModule {
		name = target.Label() + "-library.o"
	}
	flags := slices.Concat(target.ClangFlags(), runtimeFlags, []string{
		"-Oz", fmt.Sprint("-DPNACL_LIBRARY=", target.IsModule), fmt.Sprint("-DPNACL_THREADS=", target.WasmThreads),
	})
	return t.runtimeObject(ctx, target, wasiFS, "runtime/wasi/wasi.c", name, flags)
}
