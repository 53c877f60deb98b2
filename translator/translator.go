// Package translator turns a pexe into sandboxed machine code for one ISA. A program becomes a nexe, which Linux runs.
// A library becomes a module, which a host loads. The pexe need not be trusted, and the same pexe and Config always give
// the same bytes.
//
// The passes in passes.go verify the pexe, lower it to the ABI's exact meaning, and confine it. shard.go cuts that into parts.
// A back end compiles the parts in parallel, and links them. Last, the validator checks the machine code.
package translator

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/ir/pass"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/toolchain"
)

// Config says what to translate a pexe into. Its zero value asks for quickly made code for this machine.
type Config struct {
	// Toolchain supplies LLVM, the runtime and the cache. If it is nil, Translate finds the default one.
	Toolchain *toolchain.Toolchain
	// Arch is an ISA or a CPU variant, as in "aarch64" or "x86-64-v3". If it is empty or "host", it is this machine's ISA.
	Arch string
	// CPU, if set, lets the code use the instructions of a CPU, as LLVM names it (-mcpu).
	CPU string
	// Attributes add or remove features of the CPU, as in "+avx2" (-mattr).
	Attributes []string
	// OptLevel is 0 to 3. It changes how fast the code is, and never what it does.
	OptLevel int
	// FramePointers makes a program keep them, as -fno-omit-frame-pointer would have.
	FramePointers bool
	// EmitBitcode asks for the confined LLVM IR, as one module, in place of machine code.
	EmitBitcode bool
	// NoCache compiles all the code again, even where the cache has it.
	NoCache bool
	// Name, if set, starts each error's message.
	Name string
	// Jobs bounds the work that runs at once. If it is nil, this translation may use every CPU.
	Jobs *Jobs
}

// Info is what Verify finds out about a pexe.
type Info struct {
	// Version is that of the ABI.
	Version int
	// Library says that the pexe has exports in place of main, and so translates into a module.
	Library bool
}

// Verify returns an error unless pexe follows the ABI. It needs no LLVM.
func Verify(pexe []byte) (Info, error) {
	m, err := abi.ReadPexe(pexe)
	if err != nil {
		return Info{}, err
	}
	return Info{Version: abi.VersionOf(m), Library: abi.IsLibrary(m)}, nil
}

// Translate verifies a pexe, and returns its nexe or, for a library, its module.
func Translate(ctx context.Context, pexe []byte, config Config) ([]byte, error) {
	u, err := newUnit(pexe, config)
	if err != nil {
		return nil, err
	}
	result, err := u.translate(ctx)
	if err != nil && config.Name != "" && ctx.Err() == nil {
		err = fmt.Errorf("%s: %w", config.Name, err)
	}
	return result, err
}

func newUnit(pexe []byte, config Config) (*unit, error) {
	if config.OptLevel < 0 || config.OptLevel > 3 {
		return nil, fmt.Errorf("-O%d: the levels are 0 to 3", config.OptLevel)
	}
	target, err := isa.Lookup(cmp.Or(config.Arch, "host"))
	if err == nil {
		target, err = target.With(config.CPU, config.Attributes)
	}
	if err == nil && config.Toolchain == nil {
		config.Toolchain, err = toolchain.Find(toolchain.Options{})
	}
	if config.Jobs == nil {
		config.Jobs = NewJobs(0)
	}
	return &unit{Config: config, Target: target, pexe: pexe}, err
}

func (u *unit) translate(ctx context.Context) ([]byte, error) {
	if err := u.Jobs.run(ctx, func() error { return pass.Run(pass.Within(ctx, "translate"), u, passes) }); err != nil {
		return nil, err
	}
	if u.EmitBitcode {
		return bitcode.Write(u.module)
	}
	return u.generateCode(ctx)
}
