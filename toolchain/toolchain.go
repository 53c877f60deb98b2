// Package toolchain finds LLVM, and builds what programs are compiled against and linked with:
// the sysroot, which holds libc as bitcode, and the service runtime of each ISA.
package toolchain

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/sdk"
)

// Triple is the target that objects are compiled for. Its 1 is the object format's version.
const Triple = "wasm32-pnacl1-unknown"

// Options override what Find would take from the environment.
type Options struct {
	// LLVM is the folder of LLVM's programs, or the one above it. The default is
	// $PNACL_LLVM, then that of the SDK whose driver this is, and then the machine's own installation.
	LLVM string
	// Sysroot is a folder written by Export. The default is $PNACL_SYSROOT. With it,
	// nothing is built or checked, and neither PATH, HOME nor the cache is read.
	// Without it, the driver of an SDK uses that SDK's sysroot and libc++, and still has a cache.
	Sysroot string
	// LibCXX is a folder written by ExportLibCXX. The default is $PNACL_LIBCXX.
	LibCXX string
	// Log receives the command line of every LLVM program that is run.
	Log io.Writer
}

// LLVM is an installation of LLVM.
type LLVM struct {
	// Dir holds clang, opt, llc and ld.lld.
	Dir string
	// Version is the release, as in "22.1.8". With Options.Sysroot it is only the major number.
	Version string
	// Log is Options.Log.
	Log io.Writer
}

// A Toolchain is an installation of LLVM together with a sysroot. It is safe for concurrent use.
type Toolchain struct {
	LLVM LLVM

	prebuilt     string       // Options.Sysroot, or the SDK's
	prebuiltCXX  string       // Options.LibCXX, or the SDK's
	cache        *cache.Cache // nil with Options.Sysroot, or if noCache
	noCache      error
	libc, libcxx memo
	simde        memo
	optional     sync.Map // *optional to *memo
}

// Find locates LLVM and checks its version. Only its first use with an installation starts a process.
func Find(opts Options) (*Toolchain, error) {
	t := &Toolchain{prebuilt: cmp.Or(opts.Sysroot, os.Getenv("PNACL_SYSROOT")), prebuiltCXX: cmp.Or(opts.LibCXX, os.Getenv("PNACL_LIBCXX"))}
	named := cmp.Or(opts.LLVM, os.Getenv("PNACL_LLVM"), sdk.Dir("llvm"))
	var tools *llvm.Tools
	var err error
	if t.prebuilt != "" {
		tools = trustLLVM(named)
	} else {
		t.prebuilt, t.prebuiltCXX = sdk.Dir("sysroot"), cmp.Or(t.prebuiltCXX, sdk.Dir("libcxx"))
		t.cache, t.noCache = cache.Open()
		tools, err = findLLVM(named, t.cache)
	}
	if err != nil {
		return nil, err
	}
	t.LLVM = LLVM{Dir: tools.Dir, Version: tools.Version, Log: opts.Log}
	return t, nil
}

// CacheDir returns the folder of the cache that the toolchain builds into. It is "" with Options.Sysroot.
func (t *Toolchain) CacheDir() string {
	if t.cache == nil {
		return ""
	}
	return t.cache.Root()
}

var abiFlags = []string{
	"--target=" + Triple, "-matomics", "-mbulk-memory", "-Xclang", "-mlong-double-64",
	"-ffp-contract=off", "-fno-vectorize", "-fno-slp-vectorize",
	"--start-no-unused-arguments", "-nostdlibinc", "--end-no-unused-arguments", // -nostdinc makes it unused
	"-D__pnacl__", "-D__unix__", "-D__unix",
	// No macro may promise WebAssembly, or a type that the portable machine lacks.
	"-U__wasm", "-U__wasm__", "-U__wasm32", "-U__wasm32__", "-U__wasm_atomics__",
	"-U__wasm_bulk_memory__", "-U__wasm_bulk_memory_opt__", "-U__wasm_multivalue__",
	"-U__wasm_mutable_globals__", "-U__wasm_nontrapping_fptoint__",
	"-U__wasm_reference_types__", "-U__wasm_sign_ext__", "-U__FLOAT128__",
	// clang refuses these two builtins for its WebAssembly target.
	`-D__builtin_setjmp(b)=__extension__({extern int __pnacl_builtin_setjmp(void*)__asm__("__pnacl_setjmp")` +
		`__attribute__((__returns_twice__));__pnacl_builtin_setjmp(b);})`,
	`-D__builtin_longjmp(b,v)=__extension__({extern void __pnacl_builtin_longjmp(void*,int)__asm__("_longjmp")` +
		`__attribute__((__noreturn__));__pnacl_builtin_longjmp(b,v);})`,
}

// halfFlags give _Float16, which clang refuses for its WebAssembly target, as __fp16. Without the feature, clang would
// add vectors of those as integers.
var halfFlags = []string{
	"-D_Float16=__fp16", "-Xclang", "-fnative-half-arguments-and-returns",
	"-Xclang", "-target-feature", "-Xclang", "+fp16", "-U__wasm_fp16__", "-U__wasm_simd128__",
}

// CompileFlags returns the flags that make clang compile for the portable machine.
// They name no headers and no kind of output: add IncludeFlags and -emit-llvm.
func (t *Toolchain) CompileFlags() []string {
	// With tail calls, clang marks where one coroutine hands over to another.
	return slices.Concat(abiFlags, []string{"-mtail-call", "-U__wasm_tail_call__"}, halfFlags)
}

// IncludeFlags returns the flags that give clang a sysroot's C headers.
// They belong after the user's own -isystem flags.
func IncludeFlags(sysroot string) []string {
	return []string{"-isystem", filepath.Join(sysroot, "include")}
}
