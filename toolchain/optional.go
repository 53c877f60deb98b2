package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// An optional is a library that only some flags link, such as the sanitizers' runtime.
type optional struct {
	library
	// archives names each lib/libNAME.a that it installs. The default is the library's own name.
	archives []string
}

var optionalLibraries = []*optional{
	sanitizer,
	profile,
	fuzzer,
}

// llvmFolders are the parts of LLVM's source that any library needs. With one list, the archive is unpacked once.
var llvmFolders = []string{
	"libcxx/include", "libcxx/src", "libcxx/vendor", "libcxxabi/include", "libcxxabi/src",
	"libc/hdr", "libc/include", "libc/shared", "libc/src/__support", // for from_chars
	"compiler-rt/include", "compiler-rt/lib/fuzzer", "compiler-rt/lib/profile",
}

// followsLibCXX says which prebuilt folder holds the library. Only libc++'s is built with LLVM's source at hand.
func (o *optional) followsLibCXX() bool { return o.source.Name == download.LLVM.Name }

// OptionalLibrary returns the path of the archive libNAME.a that a flag such as -fsanitize links, and builds it on first use.
func (t *Toolchain) OptionalLibrary(ctx context.Context, name string) (path string, err error) {
	i := slices.IndexFunc(optionalLibraries, func(o *optional) bool { return o.name == name || slices.Contains(o.archives, name) })
	if i < 0 {
		return "", fmt.Errorf("there is no optional library %q", name)
	}
	var dir string
	switch o := optionalLibraries[i]; {
	case o.followsLibCXX() && (t.prebuilt != "" || t.prebuiltCXX != ""):
		dir, err = t.LibCXX(ctx)
	case t.prebuilt != "":
		dir, err = t.Sysroot(ctx)
	default:
		dir, err = t.installedOptional(ctx, o)
	}
	return filepath.Join(dir, "lib", "lib"+name+".a"), err
}

func (t *Toolchain) installedOptional(ctx context.Context, o *optional) (string, error) {
	known, _ := t.optional.LoadOrStore(o, new(memo))
	return t.installed(ctx, o.library, known.(*memo))
}

// addOptional adds the optional libraries of one of the two prebuilt folders.
func (t *Toolchain) addOptional(ctx context.Context, files tree, withLibCXX bool) error {
	for _, o := range optionalLibraries {
		if o.followsLibCXX() != withLibCXX {
			continue
		}
		dir, err := t.installedOptional(ctx, o)
		if err != nil {
			return err
		}
		for _, part := range []string{"include", "lib"} {
			if err := files.add(part, os.DirFS(dir), part); err != nil && (part == "lib" || !os.IsNotExist(err)) {
				return err
			}
		}
	}
	return nil
}
