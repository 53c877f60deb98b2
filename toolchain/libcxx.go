package toolchain

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// libc++'s configuration, and the parts of its runtime that are particular to this machine.
//
//go:embed libcxx runtime/services.h
var libcxxFS embed.FS

// libcxxRevision must grow when the code here changes what it writes.
const libcxxRevision = "1"

var libcxx = library{
	name:    "libcxx",
	source:  download.LLVM,
	folders: llvmFolders,
	edits:   libcxxEdits,
	recipe: func() string {
		lists := slices.Concat(libcxxFlags, libcxxPortFlags, libcxxLeftOut, cxxFlags, llvmFolders)
		return hashStrings(libcxxRevision, libcHeadersHash(), hashEmbedded(libcxxFS, "*"), hashStrings(lists...),
			fmt.Sprint(libcxxRedirections))
	},
	install: installLibcxx,
}

var (
	// As on Linux, libc++'s headers need all of libc's declarations.
	cxxFlags = []string{"-nostdinc++", "-D_GNU_SOURCE"}

	libcxxFlags = slices.Concat(CXXIncludeFlags("."), IncludeFlags("sysroot"), strings.Fields(`
		-isystem llvm/libcxx/src -isystem llvm/libcxxabi/src -isystem llvm/libc -std=c++23 -O2 -DNDEBUG
		-D_LIBCPP_BUILDING_LIBRARY -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES -DLIBCXX_BUILDING_LIBCXXABI
		-D_LIBCXXABI_BUILDING_LIBRARY -D_LIBCXXABI_GUARD_ABI_ARM -DLIBC_NAMESPACE=__llvm_libc_common_utils`))
	libcxxPortFlags = []string{"-Wall", "-Wextra", "-Werror"}
)

// libcxxLeftOut is what the port, libc or libc++abi replaces, and what serves other systems.
var libcxxLeftOut = strings.Fields(`
	libcxx/src/atomic libcxx/src/new libcxx/src/filesystem/int128_builtins
	libcxxabi/src/cxa_noexception libcxxabi/src/cxa_personality libcxxabi/src/cxa_thread_atexit
`)

// libcxxRedirections make a file call a function of the port in the place of another.
var libcxxRedirections = map[string][]string{
	"libcxxabi/src/cxa_default_handlers.cpp": {"-D__cxa_demangle=__pnacl_type_name"},
	"libcxxabi/src/cxa_handlers.cpp":         {"-D__cxa_get_globals_fast=__pnacl_begin_terminate"},
	"libcxx/src/filesystem/operations.cpp":   {"-Dcopy_file_range=__pnacl_copy_file_range"},
}

// LibCXX returns the folder that holds libc++, and builds it on first use. It has the headers
// in include, and lib/libc++.a, of which libc++abi is a part.
func (t *Toolchain) LibCXX(ctx context.Context) (string, error) {
	switch {
	case t.prebuiltCXX != "":
		return t.prebuiltCXX, nil
	case t.prebuilt != "":
		return "", diag.Errorf(diag.Pos{}, "a prebuilt sysroot holds no C++ library").
			Note("write one with 'pnacl setup --libcxx-output DIR', and set PNACL_LIBCXX to DIR")
	}
	return t.installed(ctx, libcxx, &t.libcxx)
}

// ExportLibCXX writes into dir what LibCXX returns, for Options.LibCXX.
func (t *Toolchain) ExportLibCXX(ctx context.Context, dir string) error {
	if t.prebuiltCXX != "" {
		return copyPrebuilt(t.prebuiltCXX, dir)
	}
	return t.withCache(func(t *Toolchain) error {
		built, err := t.installed(ctx, libcxx, &t.libcxx)
		if err != nil {
			return err
		}
		files := tree{}
		if err := errors.Join(files.add("include", os.DirFS(built), "include"), files.add("lib", os.DirFS(built), "lib")); err != nil {
			return err
		}
		if err := t.addOptional(ctx, files, true); err != nil {
			return err
		}
		return files.write(dir)
	})
}

// CXXIncludeFlags returns the flags that give clang the headers in LibCXX's folder.
// They belong just before IncludeFlags.
func CXXIncludeFlags(libcxx string) []string {
	return append(slices.Clone(cxxFlags), "-isystem", filepath.Join(libcxx, "include"))
}

func installLibcxx(ctx context.Context, w *workspace, dir string) error {
	llvm, installed, port := os.DirFS(w.path(download.LLVM.Name)), tree{}, tree{}
	err := errors.Join(
		installed.add("include", llvm, "libcxx/include"),
		installed.add("include", llvm, "libcxxabi/include"),
		installed.add("include/fuzzer", llvm, "compiler-rt/include/fuzzer"),
		installed.add("include/__assertion_handler", llvm, "libcxx/vendor/llvm/default_assertion_handler.in"),
		installed.add("include/__config_site", libcxxFS, "libcxx/config_site.h"),
		port.add("port", libcxxFS, "libcxx"),
		port.add("port/services.h", libcxxFS, "runtime/services.h"))
	installed["include/module.modulemap"] = installed["include/module.modulemap.in"]
	maps.DeleteFunc(installed, func(name string, _ []byte) bool {
		// __cxx03 is a second copy of the headers, which only an experimental macro selects.
		return strings.HasPrefix(name, "include/__cxx03/") || matchesAny([]string{"include/*.in", "include/*.txt"}, name)
	})
	if err := errors.Join(err, installed.write(w.dir), port.write(w.dir), w.link(ctx, "sysroot", w.toolchain.Sysroot)); err != nil {
		return err
	}
	if installed["lib/libc++.a"], err = w.library(ctx, "libc++", libcxxBatches(llvm)); err != nil {
		return err
	}
	return installed.write(dir)
}

// libcxxBatches has a batch for each file: these take far longer than clang's start-up.
func libcxxBatches(llvm fs.FS) (batches []batch) {
	headers := hashStrings(libcxxRevision, download.LLVM.SHA256, libcHeadersHash(), hashEmbedded(libcxxFS, "libcxx/*.h"),
		hashEdits(libcxxEdits))
	for _, folder := range []string{"libcxxabi/src", "libcxx/src", "libcxx/src/filesystem", "libcxx/src/ryu"} {
		files, _ := fs.Glob(llvm, folder+"/*.cpp")
		for _, file := range files {
			flags := append(slices.Clone(libcxxFlags), "-w")
			flags = append(flags, libcxxRedirections[file]...)
			if !matchesAny(libcxxLeftOut, strings.TrimSuffix(file, ".cpp")) {
				batches = append(batches, batch{files: []string{"llvm/" + file}, flags: flags, contents: headers})
			}
		}
	}
	files, _ := fs.Glob(libcxxFS, "libcxx/*.cpp")
	for _, file := range files {
		batches = append(batches, batch{
			files: []string{"port/" + path.Base(file)}, flags: slices.Concat(libcxxFlags, libcxxPortFlags),
			contents: hashStrings(headers, hashEmbedded(libcxxFS, file, "runtime/services.h")),
		})
	}
	return batches
}
