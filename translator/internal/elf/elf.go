// Package elf is the translator's back end for native code. llc compiles each shard of the confined IR, and lld links the
// objects: with the runtime into a nexe, or with only the compiler's helper routines into a library's module.
package elf

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"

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

	Features    []string       // what a CPU that is not the baseline has
	Interface   string         // a library's, as JSON
	Annotations *dwarf.Tracker // nil if there are none
}

// A BackEnd makes one file. Its methods may run at the same time.
type BackEnd struct {
	Config
	scratch       string // the only folder that LLVM's programs may use
	argumentsSize uint64
}

// New prepares to compile the shards of m. The caller closes the result.
func New(m *ir.Module, config Config) (*BackEnd, error) {
	scratch, err := os.MkdirTemp("", "pnacl-translate-")
	return &BackEnd{config, scratch, largestArguments(m)}, err
}

// Close removes the back end's temporary files.
func (e *BackEnd) Close() { _ = os.RemoveAll(e.scratch) }

// Support returns the object that every file of this kind has.
func (e *BackEnd) Support(ctx context.Context) ([]byte, error) {
	defer timing.Phase(ctx, "translate: runtime")()
	find := e.Toolchain.Runtime
	if e.Target.IsModule {
		find = e.Toolchain.Builtins
	}
	path, err := find(ctx, e.Target.Name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Compile turns a shard into an object.
func (e *BackEnd) Compile(ctx context.Context, shard *ir.Module) ([]byte, error) {
	end := timing.Phase(ctx, "translate: write shard")
	input, err := bitcode.Write(shard)
	end()
	if err != nil {
		return nil, err
	}
	args := append([]string{
		fmt.Sprint("-O", e.OptLevel), "-filetype=obj", "-mcpu=" + e.Target.CPU, "-mattr=" + e.Target.LLVMFeatures(),
		"-global-isel=0", "-o", "-",
	}, e.Target.CodeFlags...)
	if !e.Target.ProbesStack {
		args = append(args, "-stack-size-section")
	}
	key := cache.Key([]byte(e.Toolchain.LLVM.Version), []byte(llvm.Quote(args)), input)
	return e.Cache.Bytes(ctx, "shard", key, func() ([]byte, error) {
		defer timing.Phase(ctx, "translate: llc")()
		var messages bytes.Buffer
		object, err := llvm.At(e.Toolchain.LLVM).Filter(ctx, llvm.Command{Tool: "llc", Args: args, Dir: e.scratch, Stderr: &messages, Jail: true}, input)
		// llc only warns of a CPU or an attribute that it does not know.
		if first, _, _ := strings.Cut(messages.String(), "\n"); strings.Contains(first, "is not a recognized") {
			first, _, _ = strings.Cut(first, " for this target")
			return nil, fmt.Errorf("%s for %s\n  list them with: llc -mtriple=%s -mcpu=help", first, e.Target.Name, e.Target.Triple)
		}
		if ctx.Err() == nil && (err != nil || messages.Len() > 0) {
			return nil, fmt.Errorf("llc failed for %s (%v)\n%s", e.Target.Name, err, bytes.TrimSpace(messages.Bytes()))
		}
		return object, err
	})
}
