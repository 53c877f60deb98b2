package toolchain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Export writes a sysroot for Options.Sysroot into dir: include, lib and share as in Sysroot,
// and runtime/ARCH.o and runtime/ARCH-builtins.bc for every ISA. It can be moved, and its bytes do not depend on dir.
func (t *Toolchain) Export(ctx context.Context, dir string) error {
	return t.withCache(func(t *Toolchain) error {
		sysroot, err := t.Sysroot(ctx)
		if err != nil {
			return err
		}
		files := tree{}
		for _, part := range []string{"include", "lib", "share"} {
			if err := files.add(part, os.DirFS(sysroot), part); err != nil {
				return err
			}
		}
		if err := t.addOptional(ctx, files, false); err != nil {
			return err
		}
		for _, target := range slices.Concat(isa.All, isa.OnRequest) {
			for _, build := range []func(context.Context, string) (string, error){t.Runtime, t.Builtins} {
				object, err := build(ctx, target.Name)
				if err != nil {
					return err
				}
				if files["runtime/"+filepath.Base(object)], err = os.ReadFile(object); err != nil {
					return err
				}
			}
		}
		return files.write(dir)
	})
}

// withCache lends a temporary cache where there is none, as in a build system's action.
func (t *Toolchain) withCache(do func(*Toolchain) error) error {
	if t.cache != nil {
		return do(t)
	}
	root, err := os.MkdirTemp("", "pnacl-cache-")
	if err != nil {
		return err
	}
	temporary, err := cache.OpenAt(root)
	if err == nil {
		err = do(&Toolchain{LLVM: t.LLVM, prebuilt: t.prebuilt, cache: temporary})
	}
	return errors.Join(err, os.RemoveAll(root))
}
