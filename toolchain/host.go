package toolchain

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/embedded"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

//go:embed host runtime/embed/embed.h
var hostFS embed.FS

var hostFlags = []string{
	"-std=gnu17", "-O2", "-Wall", "-Wextra", "-Werror", "-nostdlibinc", "-fPIC", "-fvisibility=hidden",
	"-fno-strict-aliasing", "-fasynchronous-unwind-tables", "-fno-ident", "-fno-addrsig",
}

// HostHeaders returns the headers of the C host, by their names.
func HostHeaders() map[string][]byte {
	headers := map[string][]byte{}
	for _, name := range []string{"pnacl_host.h", "pnacl_host.hpp"} {
		headers[name], _ = hostFS.ReadFile("host/" + name) // they are embedded
	}
	return headers
}

// HostObject returns the C host for an ISA, with the embedded runtime in it, as a native object.
func (t *Toolchain) HostObject(ctx context.Context, arch string) ([]byte, error) {
	target, err := isa.Lookup(arch)
	if err != nil {
		return nil, err
	}
	image, err := embedded.For(target.Name)
	if err != nil {
		return nil, err
	}
	source := fmt.Sprintf("#define PNACL_QEMU %q\n#include \"host/host.c\"\n", target.Qemu)
	compile := func() ([]byte, error) {
		return t.CompileForHost(ctx, arch, source, map[string][]byte{"runtime.elf": image})
	}
	if t.cache == nil || t.prebuilt != "" { // an SDK needs no cache that can be written
		return compile()
	}
	key := hashStrings(t.LLVM.Version, hashStrings(nativeFlags(target)...), source, string(image), hashEmbedded(hostFS, "."))
	dir, err := t.cache.Dir(ctx, "host", key, func(dir string) error {
		object, err := compile()
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "host.o"), object, 0o644)
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "host.o"))
}

func nativeFlags(target *isa.Target) []string { return slices.Concat(target.ClangFlags(), hostFlags) }

// CompileForHost makes a position-independent native object of C, which sees the files and the folder host.
func (t *Toolchain) CompileForHost(ctx context.Context, arch, source string, files map[string][]byte) ([]byte, error) {
	target, err := isa.Lookup(arch)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pnacl-host-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, hostFS); err != nil {
		return nil, err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return nil, err
		}
	}
	args := append(nativeFlags(target), "-x", "c", "-c", "-", "-o", "-")
	object, err := llvm.At(t.LLVM).Filter(ctx, llvm.Command{Tool: "clang", Args: args, Dir: dir}, []byte(source))
	if err != nil {
		return nil, fmt.Errorf("cannot build the C host for %s: %w", target.Name, err)
	}
	return object, nil
}
