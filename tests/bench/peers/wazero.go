package main

import (
	"context"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/rules-pnacl/pnacl/tests/bench/peers/contest"
)

// compile returns a function that makes instances. As by default, the code has no checks for a cancelled context.
func compile(ctx context.Context, path string, config wazero.RuntimeConfig) func() api.Module {
	cache := contest.Must(wazero.NewCompilationCacheWithDir(path + ".cache"))
	runtime := wazero.NewRuntimeWithConfig(ctx, config.WithCompilationCache(cache))
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	module := contest.Must(runtime.CompileModule(ctx, contest.Must(os.ReadFile(path))))
	anonymous := wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize")
	return func() api.Module { return contest.Must(runtime.InstantiateModule(ctx, module, anonymous)) }
}

func wazeroInstance(path string) {
	ctx := context.Background()
	instantiate := compile(ctx, path, wazero.NewRuntimeConfigCompiler())
	contest.Check(instantiate().Close(ctx))
	contest.Time(func() (sum uint64) {
		for i := range contest.Count() {
			instance, stack := instantiate(), []uint64{uint64(i)}
			contest.Check(instance.ExportedFunction("compressBound").CallWithStack(ctx, stack))
			contest.Check(instance.Close(ctx))
			sum += uint64(uint32(stack[0]))
		}
		return sum
	})
}

// wazeroWork reserves all memory at the start, so that growing it copies nothing.
func wazeroWork(path string) {
	const pages = 4096
	ctx := context.Background()
	work := compile(ctx, path, wazero.NewRuntimeConfigCompiler().WithMemoryLimitPages(pages).WithMemoryCapacityFromMax(true))().ExportedFunction("work")
	contest.Time(func() uint64 { return uint64(uint32(contest.Must(work.Call(ctx, uint64(contest.Count())))[0])) })
}
