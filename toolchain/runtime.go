package toolchain

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

//go:embed runtime/services.h runtime/core runtime/process runtime/arch
var runtimeFS embed.FS

var runtimeFlags = []string{
	"-std=gnu17", "-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlibinc", "-fvisibility=hidden",
	"-fno-stack-protector", "-fno-strict-aliasing", "-ffp-contract=off", "-ffunction-sections", "-fno-ident",
}

// unwindFlags ask for .eh_frame, which on arm is not the default; and for the frame pointers that perf follows.
var unwindFlags = []string{"-fno-omit-frame-pointer", "-fasynchronous-unwind-tables", "-fdwarf-exceptions"}

// Runtime returns the relocatable object that holds an ISA's service runtime, and builds it on first use.
func (t *Toolchain) Runtime(ctx context.Context, arch string) (object string, err error) {
	target, err := isa.Lookup(arch)
	if err != nil {
		return "", err
	}
	return t.nativeObject(ctx, target, "runtime/process/process.c", target.Name+".o", unwindFlags...)
}

// Builtins returns the bitcode of the routines that llc calls where an ISA has no instruction.
func (t *Toolchain) Builtins(ctx context.Context, arch string) (bitcode string, err error) {
	target, err := isa.Lookup(arch)
	if err != nil {
		return "", err
	}
	return t.nativeObject(ctx, target, "runtime/core/helpers.c", target.Name+"-builtins.bc", "-O2", "-emit-llvm", "-fomit-frame-pointer")
}

func (t *Toolchain) nativeObject(ctx context.Context, target *isa.Target, source, name string, moreFlags ...string) (object string, err error) {
	flags := slices.Concat(target.ClangFlags(), runtimeFlags, moreFlags, []string{
		fmt.Sprintf(`-DPNACL_ARCH_HEADER="../arch/%s.h"`, target.Name), fmt.Sprintf("-DPNACL_RESERVE=%#x", target.Reserve),
	})
	return t.runtimeObject(ctx, target, runtimeFS, source, name, flags)
}

// runtimeObject finds the object of that name in a prebuilt sysroot, or else compiles its source.
func (t *Toolchain) runtimeObject(ctx context.Context, target *isa.Target, sources embed.FS, source, name string, flags []string) (object string, err error) {
	if t.prebuilt != "" {
		object = filepath.Join(t.prebuilt, "runtime", name)
		if _, err := os.Stat(object); err != nil {
			return "", fmt.Errorf("the sysroot has no runtime for %s (`pnacl setup --output DIR` writes one): %w", target.Name, err)
		}
		return object, nil
	}
	if t.noCache != nil {
		return "", t.noCache
	}
	key := hashStrings(t.LLVM.Version, name, hashStrings(flags...), hashEmbedded(sources, "runtime"))
	dir, err := t.cache.Dir(ctx, "runtime", key, func(dir string) error {
		if err := os.CopyFS(dir, sources); err != nil {
			return err
		}
		args := append(flags, "-c", source, "-o", name)
		if err := llvm.At(t.LLVM).Run(ctx, llvm.Command{Tool: "clang", Args: args, Dir: dir}); err != nil {
			return fmt.Errorf("cannot build the runtime for %s: %w", target.Name, err)
		}
		return os.RemoveAll(filepath.Join(dir, "runtime"))
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, name), nil
}
