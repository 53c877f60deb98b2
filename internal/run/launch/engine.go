package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/memexec"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/rv32"
	"github.com/rules-pnacl/pnacl/internal/run/wasi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// wasmFor chooses between wasm32 and its variant, for a bundle's program.
func (c *Client) wasmFor(ctx context.Context, b *bundle.Bundle, p bundle.Entry, named *isa.Target) (*isa.Target, error) {
	for _, target := range slices.Backward(isa.Wasm) {
		if p.Nexe(target) != nil && (target.WasmThreads || !named.WasmThreads) {
			return target, nil
		}
	}
	pexe, err := c.fetch(ctx, b, p.Pexe)
	return bundle.TargetFor(named, pexe), err
}

func (c *Client) fromWasm(name string, data []byte) (*Program, error) {
	if c.Target != nil && !c.Target.IsWasm() {
		return nil, fmt.Errorf("%s is a WebAssembly module, not a nexe for %s; run its pexe to choose the ISA", name, c.Target.Name)
	}
	if ending := filepath.Ext(name); c.Target == nil && (ending == ".nexe" || ending == ".pexe") { // its user counts on the validator and seccomp
		return nil, fmt.Errorf("%s is a WebAssembly module, despite its name; give --arch wasm32 to run it in wazero's sandbox", name)
	}
	if err := c.refuseBundleOptions(name); err != nil {
		return nil, err
	}
	target, err := isa.Lookup("wasm32")
	if err != nil {
		return nil, err
	}
	p := &Program{Name: programName(name), Target: target, Nexe: data, Path: name}
	if p.start, err = p.validated(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// outlined checks only a module's sections. The engine validates its code before any of it runs.
func (p *Program) outlined() (*start, error) {
	file, err := wasm.Open(p.Nexe)
	if err == nil && file.IsLibrary() {
		err = fmt.Errorf("it is a library's module, but %s is a program; call it from JavaScript with 'pnacl bind --lang js'", p.Name)
	}
	return &start{executable: p.Nexe}, err
}

// RefuseWasm is for what watches a program's machine code as it runs.
func (p *Program) RefuseWasm(what string) error {
	if !p.Target.IsWasm() {
		return nil
	}
	return fmt.Errorf("%s does not work on %s, whose machine code is the engine's: run the pexe for another ISA", what, p.Target.Name)
}

// runInEngine is Exec for WebAssembly.
func (p *Program) runInEngine(args, env []string) error {
	if _, err := p.validated(); err != nil {
		return fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	signal.Reset()
	store, _ := cache.Open() // without one, each run compiles the module again
	exit, err := wasi.Run(context.Background(), p.Nexe, slices.Concat([]string{p.Name}, args), env, store)
	if err != nil {
		fmt.Fprintf(os.Stderr, "pnacl: error: cannot start %s: %v\n", p.Name, err)
		exit.Status = wasi.StatusRefused
	}
	rv32.Exit{Status: exit.Status, Signal: exit.Signal}.Imitate()
	return nil
}

// runInChild is Run for WebAssembly. Only the end of its process can stop the engine, so another driver runs it.
func (p *Program) runInChild(ctx context.Context, run Invocation) (status int, err error) {
	env, err := p.Environment(run.Grants)
	if err != nil {
		return 0, err
	}
	if store, err := cache.Open(); err == nil {
		env = append(env, "PNACL_CACHE="+store.Root())
	}
	driver, err := os.Executable()
	if err != nil {
		return 0, err
	}
	module, err := memexec.File("module", p.Nexe)
	if err != nil {
		return 0, err
	}
	defer func() { _ = module.Close() }()
	cmd := exec.CommandContext(ctx, driver, slices.Concat([]string{"launch", "--name", p.Name, "/proc/self/fd/3"}, run.Args)...)
	cmd.Args[0], cmd.Env, cmd.Dir, cmd.ExtraFiles = "pnacl", env, p.startFolder(run.Grants), []*os.File{module}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = run.Streams[0], run.Streams[1], run.Streams[2]
	return exitStatus(ctx, cmd.Run())
}
