// Package elf is the translator's back end for native code. llc compiles each shard of the confined IR to assembly, package
// repair edits that, and llvm-mc assembles it. lld links the objects into an image: with the runtime that is a nexe, and alone
// a library's module.
package elf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation/dwarf"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/toolchain"
	"github.com/rules-pnacl/pnacl/translator/internal/leakcheck"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
	"github.com/rules-pnacl/pnacl/translator/internal/sfi"
)

// Config says what to make.
type Config struct {
	Toolchain *toolchain.Toolchain
	Cache     *cache.Cache // of shards; may be nil
	Target    *isa.Target
	OptLevel  int

	Image       *sfi.Image
	CPUNeeds    []string       // what the code uses of a CPU that is not the baseline
	Interface   string         // a library's, as JSON
	Annotations *dwarf.Tracker // nil if there are none
}

// A BackEnd makes one file. Its methods may run at the same time.
type BackEnd struct {
	Config
	scratch       string // the only folder that LLVM's programs may use
	argumentsSize uint64
	hasLines      bool // whether the program has debug information
}

// New prepares to compile the shards of m. The caller closes the result.
func New(m *ir.Module, config Config) (*BackEnd, error) {
	scratch, err := os.MkdirTemp("", "pnacl-translate-")
	return &BackEnd{config, scratch, largestArguments(m), len(m.NamedNodes("llvm.dbg.cu")) > 0}, err
}

// Close removes the back end's temporary files.
func (e *BackEnd) Close() { _ = os.RemoveAll(e.scratch) }

// Compile turns a shard into an object.
func (e *BackEnd) Compile(ctx context.Context, shard *ir.Module) ([]byte, error) {
	return e.compile(ctx, shard, e.OptLevel)
}

func (e *BackEnd) compile(ctx context.Context, shard *ir.Module, optLevel int) ([]byte, error) {
	end := timing.Phase(ctx, "translate: write shard")
	input, err := bitcode.Write(shard)
	end()
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{fmt.Sprint("-O", optLevel), "-show-mc-encoding", "-stack-size-section", "-global-isel=0"}, e.cpuFlags(), e.Target.CodeFlags, flagsForSize(shard))
	var names []byte
	for _, f := range shard.Functions() {
		names = append(append(names, e.Image.Names[f.Name]...), 0)
	}
	key := cache.Key([]byte(cache.ThisProgram()), []byte(e.Toolchain.LLVM.Version), []byte(llvm.Quote(args)), fmt.Append(nil, e.Target.IsHosted(), e.Target.FarCalls), names, input)
	return e.Cache.Bytes(ctx, "shard", key, func() ([]byte, error) {
		assembly, err := e.generate(ctx, args, input)
		if _, leaks := errors.AsType[*leakcheck.Leak](err); leaks {
			args = slices.Concat(args, literalFlags)
			assembly, err = e.generate(ctx, args, input)
		}
		for _, simplify := range []func(*ir.Module){sfi.HideParams, forbidJumpTables} {
			if !errors.Is(err, repair.ErrLost) {
				break
			}
			simplify(shard)
			if input, err = bitcode.Write(shard); err == nil {
				assembly, err = e.generate(ctx, slices.Concat(args, cautiousFlags), input)
			}
		}
		if errors.Is(err, repair.ErrLost) {
			return nil, Refusal(e.Target, err)
		} else if leak, ok := errors.AsType[*leakcheck.Leak](err); ok {
			return nil, diag.Errorf(diag.Pos{File: leak.File, Line: leak.Line}, "the code for %s is not constant-time: %v", e.Target.Name, leak).
				Note("LLVM made this from code that has no leak; please report it, with the pexe").
				Note("another -O, or the same step written with masks, may avoid it")
		} else if err != nil {
			return nil, err
		}
		return e.assemble(ctx, assembly)
	})
}

// cautiousFlags keep llc from moving instructions between blocks, and from merging those that read alike.
var cautiousFlags = []string{
	"-enable-tail-merge=false", "-disable-branch-fold", "-disable-machine-licm", "-disable-postra-machine-licm", "-disable-machine-cse",
	"-disable-machine-sink", "-disable-postra-machine-sink",
}

// forbidJumpTables is the last resort. Where many values are live, llc may spill a table's entry before it jumps there.
func forbidJumpTables(shard *ir.Module) {
	for _, f := range shard.Functions() {
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(f.Attrs.OfFunc()), ir.StringAttr("no-jump-tables", "true")))
	}
}

// literalFlags keep llc from deriving a public value from a secret one, which only looks like a leak, and from some real ones.
var literalFlags = []string{
	"-disable-lsr", "-aarch64-enable-copyelim=false", "-riscv-enable-copyelim=false", "-disable-early-ifcvt",
}

// generate returns assembly that is repaired, and checked for leaks.
func (e *BackEnd) generate(ctx context.Context, args []string, input []byte) ([]byte, error) {
	assembly, err := e.run(ctx, "llc", args, input)
	if err != nil {
		return nil, err
	}
	end := timing.Phase(ctx, "translate: repair")
	assembly, err = repair.Assembly(assembly, e.Target, e.Image.Names)
	if end(); errors.Is(err, repair.ErrLost) {
		return nil, err
	} else if err != nil {
		return nil, Refusal(e.Target, err)
	}
	defer timing.Phase(ctx, "translate: check for leaks")()
	return leakcheck.Assembly(assembly, e.Target)
}

// Refusal is the error for code that cannot be shown safe.
func Refusal(target *isa.Target, cause error) error {
	return diag.Errorf(diag.Pos{}, "the translation for %s was refused: %v", target.Name, cause).
		Note("this is a fault in the translator; please report it, with the pexe")
}

func (e *BackEnd) cpuFlags() []string {
	return []string{"-mcpu=" + e.Target.CPU, "-mattr=" + e.Target.LLVMFeatures()}
}

func (e *BackEnd) assemble(ctx context.Context, assembly []byte) ([]byte, error) {
	return e.run(ctx, "llvm-mc", slices.Concat([]string{"-filetype=obj", "-fdebug-compilation-dir=.", "-triple=" + e.Target.Triple}, e.cpuFlags(), e.Target.AssemblerFlags), assembly)
}

// run takes even a warning for a failure.
func (e *BackEnd) run(ctx context.Context, tool string, args []string, input []byte) ([]byte, error) {
	defer timing.Phase(ctx, "translate: "+tool)()
	var messages bytes.Buffer
	command := llvm.Command{Tool: tool, Args: append(args, "-o", "-"), Dir: e.scratch, Stderr: &messages, Jail: true}
	output, err := llvm.At(e.Toolchain.LLVM).Filter(ctx, command, input)
	if ctx.Err() == nil && (err != nil || messages.Len() > 0) {
		return nil, fmt.Errorf("%s failed for %s (%v)\n%s", tool, e.Target.Name, err, bytes.TrimSpace(messages.Bytes()))
	}
	return output, err
}
