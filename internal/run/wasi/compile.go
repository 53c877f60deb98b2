package wasi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/cpu"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

const features = api.CoreFeaturesV2 | experimental.CoreFeaturesThreads

// The exports that we call. Only the translator's modules have the last two.
const (
	startExport      = "_start"
	threadExport     = "wasi_thread_start"
	configureExport  = "pnacl_configure"
	trapReasonExport = "pnacl_trap_reason"
)

// Validate checks a program's or a library's module as an engine would, and makes no machine code.
func Validate(ctx context.Context, module []byte) error {
	r, _, err := compileWith(ctx, wazero.NewRuntimeConfigInterpreter(), module)
	return errors.Join(err, r.Close(ctx))
}

func compileWith(ctx context.Context, config wazero.RuntimeConfig, module []byte) (r wazero.Runtime, compiled wazero.CompiledModule, err error) {
	r = wazero.NewRuntimeWithConfig(ctx, config.WithCoreFeatures(features))
	defer func() { // the engine's decoder has been known to panic
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		if _, isCaches := errors.AsType[*fs.PathError](err); err != nil && !isCaches && ctx.Err() == nil {
			err = fmt.Errorf("it is not a valid WebAssembly module: %s", printable(err.Error()))
		}
	}()
	file, err := wasm.Open(module)
	if err == nil {
		err = file.CheckCounts()
	}
	if err != nil {
		return r, nil, err
	}
	compiled, err = r.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module)
	return r, compiled, err
}

// compile keeps the machine code in a folder of the cache. A cache that cannot be written costs only time.
func (p *process) compile(ctx context.Context, module []byte, store *cache.Cache) (err error) {
	tried := false
	compileIn := func(dir string) error {
		engineCache, cacheErr := wazero.NewCompilationCacheWithDir(dir)
		if tried = cacheErr == nil; tried {
			err = p.compileAll(ctx, wazero.NewRuntimeConfig().WithCompilationCache(engineCache), module)
		}
		return errors.Join(cacheErr, err)
	}
	if store != nil {
		key := cache.Key(module, fmt.Append(nil, cache.ThisProgram(), cpu.X86, cpu.ARM64))
		if dir, cacheErr := store.Dir(ctx, "wazero", key, compileIn); cacheErr == nil && !tried {
			_ = compileIn(dir)
		}
	}
	if _, isCaches := errors.AsType[*fs.PathError](err); !tried || isCaches {
		err = p.compileAll(ctx, wazero.NewRuntimeConfig(), module)
	}
	return err
}

// compileAll leaves nothing for later, when the cache's folder has moved.
func (p *process) compileAll(ctx context.Context, config wazero.RuntimeConfig, module []byte) (err error) {
	if p.runtime, p.compiled, err = compileWith(ctx, config, module); err != nil {
		return err
	}
	if p.compiled.ExportedFunctions()[startExport] == nil {
		return errors.New("it is no WASI command, since it does not export " + startExport)
	}
	if memories := p.compiled.ImportedMemories(); len(memories) > 0 {
		p.sharedMemory, err = p.runtime.CompileModule(ctx, memoryModule(memories[0]))
	}
	return err
}
