// Package wasm is the translator's back end for WebAssembly, and the Machine for which package lower makes its code.
// llc compiles each shard to an object, and lld links those with the runtime of toolchain/runtime/wasi.
//
// The program's memory is the start of the module's one linear memory. The runtime's data and stack follow it.
// Nothing here confines the code, since the engine does.
package wasm

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// Config says what to make.
type Config struct {
	Toolchain *toolchain.Toolchain
	Cache     *cache.Cache // of shards; may be nil
	Target    *isa.Target
	OptLevel  int

	Program     *Program
	Interface   string         // a library's, as JSON
	Annotations *dwarf.Tracker // nil if there are none
}

// A BackEnd makes one module. Its methods may run at the same time.
type BackEnd struct {
	Config
	scratch string // the only folder that LLVM's programs may use
}

// New prepares to compile shards. The caller closes the result.
func New(config Config) (*BackEnd, error) {
	scratch, err := os.MkdirTemp("", "pnacl-translate-")
	return &BackEnd{config, scratch}, err
}

// Close removes the back end's temporary files.
func (w *BackEnd) Close() { _ = os.RemoveAll(w.scratch) }

// Support returns the job that gets the runtime.
func (w *BackEnd) Support() []func(context.Context) ([]byte, error) {
	return []func(context.Context) ([]byte, error){func(ctx context.Context) ([]byte, error) {
		defer timing.Phase(ctx, "translate: runtime")()
		path, err := w.Toolchain.WasmRuntime(ctx, w.Target.Label(), w.Target.IsModule)
		if err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	}}
}

// Coverage makes no object. The counts are the same on every target, so llvm-cov can take the mapping from any nexe.
func (w *BackEnd) Coverage(context.Context, []string) ([]byte, error) { return nil, nil }

// Compile turns a shard into an object.
func (w *BackEnd) Compile(ctx context.Context, shard *ir.Module) ([]byte, error) {
	end := timing.Phase(ctx, "translate: write shard")
	input, err := bitcode.Write(shard)
	if end(); err != nil {
		return nil, err
	}
	// At -O0 llc would share no locals, of which engines allow too few.
	args := []string{fmt.Sprint("-O", max(w.OptLevel, 1)), "-filetype=obj", "-mcpu=" + w.Target.CPU, "-mattr=" + w.Target.LLVMFeatures(), "-o", "-"}
	key := cache.Key([]byte(w.Toolchain.LLVM.Version), []byte(llvm.Quote(args)), input)
	return w.Cache.Bytes(ctx, "shard", key, func() ([]byte, error) {
		defer timing.Phase(ctx, "translate: llc")()
		var messages bytes.Buffer
		object, err := llvm.At(w.Toolchain.LLVM).Filter(ctx, llvm.Command{Tool: "llc", Args: args, Dir: w.scratch, Stderr: &messages, Jail: true}, input)
		if ctx.Err() == nil && (err != nil || messages.Len() > 0) { // even a warning
			return nil, fmt.Errorf("llc failed for %s (%v)\n%s", w.Target.Name, err, bytes.TrimSpace(messages.Bytes()))
		}
		return object, err
	})
}
