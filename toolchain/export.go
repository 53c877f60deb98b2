package toolchain

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// Export writes a sysroot for Options.Sysroot into dir: include, lib and share as in Sysroot, with SIMDe
// and the optional libraries, and the runtime's objects for every target. It can be moved, and its bytes do not depend on dir.
func (t *Toolchain) Export(ctx context.Context, dir string) error {
	if t.prebuilt != "" {
		return copyPrebuilt(t.prebuilt, dir)
	}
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
		intrinsics, err := t.SIMDe(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(files.addFolder(SIMDeFolder, intrinsics), t.addOptional(ctx, files, false)); err != nil {
			return err
		}
		files[prebuiltSIMDeLicense] = files[SIMDeFolder+"/"+simdeLicense]
		if err := t.addRuntimes(ctx, files); err != nil {
			return err
		}
		return files.write(dir)
	})
}

func (t *Toolchain) addRuntimes(ctx context.Context, files tree) error {
	add := func(object string, err error) error {
		if err == nil {
			files["runtime/"+filepath.Base(object)], err = os.ReadFile(object)
		}
		return err
	}
	for _, target := range slices.Concat(isa.All, isa.OnRequest) {
		if err := cmp.Or(add(t.Runtime(ctx, target.Name)), add(t.Builtins(ctx, target.Name))); err != nil {
			return err
		}
	}
	for _, target := range isa.Wasm {
		if err := cmp.Or(add(t.WasmRuntime(ctx, target.Label(), false)), add(t.WasmRuntime(ctx, target.Label(), true))); err != nil {
			return err
		}
	}
	return nil
}

func copyPrebuilt(from, to string) error {
	files := tree{}
	if err := files.addFolder("", from); err != nil {
		return err
	}
	return files.write(to)
}

// addFolder leaves out the hidden files, in which the cache keeps its checksums.
func (files tree) addFolder(prefix, dir string) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			err = errors.Join(err, files.add(filepath.Join(prefix, e.Name()), os.DirFS(dir), e.Name()))
		}
	}
	return err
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
