package elf

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/timing"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/repair"
	"github.com/rules-pnacl/pnacl/translator/internal/sfi"
)

// Support returns the jobs that make the objects which come from no shard.
func (e *BackEnd) Support() []func(context.Context) ([]byte, error) {
	return []func(context.Context) ([]byte, error){e.runtime, e.helpers, e.stubsAndData}
}

// runtime is nil for a module.
func (e *BackEnd) runtime(ctx context.Context) ([]byte, error) {
	if e.Target.IsModule {
		return nil, nil
	}
	defer timing.Phase(ctx, "translate: runtime")()
	path, err := e.Toolchain.Runtime(ctx, e.Target.Name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// helpers are the routines that llc calls where an ISA has no instruction. They must validate like any other code.
func (e *BackEnd) helpers(ctx context.Context) ([]byte, error) {
	path, err := e.Toolchain.Builtins(ctx, e.Target.Name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := bitcode.Read(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, f := range m.Functions() {
		// Without clang's list of features, they get the translation's, which reserves registers.
		hints := f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return strings.HasPrefix(a.Key, "target-") })
		hints = append(hints.Without(func(a ir.Attr) bool { return a.Kind == ir.AttrUWTable }), sfi.UnwindTables)
		f.Name, f.Section, f.Attrs = strings.TrimPrefix(f.Name, "\x01")+repair.HelperSuffix, nexe.Section, f.Attrs.WithFunc(hints)
	}
	return e.compile(ctx, m, 2)
}

// The symbols of what stubsAndData puts in the image.
const dataSymbol, cpuNeedsSymbol = "pnacl.data", "pnacl.cpu_needs"

func (e *BackEnd) stubsAndData(ctx context.Context) ([]byte, error) {
	assembly := repair.Stubs(e.Target, e.Image.Services, e.Image.Tables)
	for _, a := range e.Image.Addresses {
		assembly = fmt.Appendf(assembly, ".globl %s\n.set %[1]s, %d\n", a.Symbol.Name, a.Value)
	}
	// The bytes are the pexe's, and the assembler only copies them.
	include := func(section, symbol string, contents []byte) error {
		assembly = fmt.Appendf(assembly, ".section %s\n.p2align 4\n.globl %s\n.hidden %[2]s\n%[2]s: .incbin \"%[2]s\"\n", section, symbol)
		return os.WriteFile(filepath.Join(e.scratch, symbol), contents, 0o600)
	}
	err := include(".rodata", cpuNeedsSymbol, []byte(strings.Join(e.CPUNeeds, "\x00")+"\x00\x00"))
	if err == nil {
		err = include(".rodata", dataSymbol, e.Image.Data)
	}
	if err == nil && e.Target.IsModule {
		err = include(nexe.InterfaceSection+`,"",%progbits`, "pnacl.interface", []byte(e.Interface))
	}
	if err == nil && e.hasLines { // a placeholder, until the link has given the addresses
		err = include(nexe.LinesSection+`,"",%progbits`, "pnacl.lines", []byte{0})
	}
	if err != nil {
		return nil, err
	}
	return e.assemble(ctx, assembly)
}
