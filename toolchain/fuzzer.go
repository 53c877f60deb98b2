package toolchain

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/archive"
	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
)

//go:embed fuzzer runtime/services.h
var fuzzerFS embed.FS

// fuzzer is LLVM's libFuzzer.
var fuzzer = &optional{library: library{
	name: "fuzzer", source: download.LLVM, folders: llvmFolders, edits: fuzzerEdits,
	recipe: fuzzerRecipe, install: installFuzzer,
}, archives: []string{"fuzzer", "fuzzer_interceptors"}}

const fuzzerSource = "compiler-rt/lib/fuzzer/"

var (
	fuzzerCFlags   = slices.Concat(IncludeFlags("sysroot"), libcxxPortFlags, []string{"-O2", "-fno-builtin", "-D_GNU_SOURCE"})
	fuzzerCXXFlags = slices.Concat(CXXIncludeFlags("libcxx"), IncludeFlags("sysroot"), libcxxPortFlags,
		strings.Fields("-O1 -std=c++17 -fno-access-control -isystem llvm/"+fuzzerSource))
)

// fuzzerEdits make room for what toolchain/fuzzer defines.
var fuzzerEdits = []edit{
	{fuzzerSource + "FuzzerPlatform.h", `#ifdef __linux__`, `#ifdef __pnacl__`},
	{fuzzerSource + "FuzzerBuiltins.h", `__builtin_return_address\(0\)`, `__pnacl_fuzzer_site`},
	{fuzzerSource + "FuzzerTracePC.cpp", `reinterpret_cast<size_t>\(caller_pc\)`, `__pnacl_fuzzer_site`},
	// The link would copy these to every comparison.
	{fuzzerSource + "FuzzerTracePC.cpp", `\nvoid __sanitizer_`, "\nATTRIBUTE_NOINLINE$0"},
	{fuzzerSource + "FuzzerLoop.cpp", `(?s)\nvoid Fuzzer::(DumpCurrentUnit|WriteUnitToFileWithPrefix)\(.*?\n}\n`, "\n"},
	// An uncaught exception would first unwind libFuzzer too.
	{fuzzerSource + "FuzzerLoop.cpp", `CB\(DataCopy, Size\)`, `[&]() noexcept { return $0; }()`},
	{fuzzerSource + "FuzzerIO.cpp", `(?s)\nvoid WriteToFile\(const uint8_t .*?\n}\n`, "\n"},
	{fuzzerSource + "FuzzerIOPosix.cpp", `(?s)\nstd::string TmpDir\(.*?\n}\n`, "\n"},
	{fuzzerSource + "FuzzerUtilPosix.cpp", `(?s)\nsize_t GetPeakRSSMb\(.*?\n}\n`, "\n"},
	{fuzzerSource + "FuzzerDriver.cpp", `  if \(Flags.close_fd_mask & 2\)`, "  RefuseOtherProcesses();\n  UseEdgeDescriptions();\n$0"},
	{fuzzerSource + "FuzzerDriver.cpp", `  SetSignalHandler\(Options\);`, "$0\n  PrepareForCrashes(Options);"},
	{fuzzerSource + "FuzzerDriver.cpp", `(required directory .* does not exist|Failed to create directory).*;`, "$0\n  AdviseGrant();"},
}

func fuzzerRecipe() string {
	return hashStrings(libcHeadersHash(), hashEmbedded(libcxxFS, "libcxx/*.h"), hashEdits(libcxxEdits), hashEmbedded(fuzzerFS, "*"),
		hashStrings(slices.Concat(fuzzerCFlags, fuzzerCXXFlags)...))
}

func installFuzzer(ctx context.Context, w *workspace, dir string) error {
	t, port := w.toolchain, tree{}
	// LibCXX would refuse beside a prebuilt sysroot, which is how a build system has this built.
	ownLibCXX := func(ctx context.Context) (string, error) { return t.installed(ctx, libcxx, &t.libcxx) }
	err := errors.Join(port.add("port", fuzzerFS, "fuzzer"), port.add("port/services.h", fuzzerFS, "runtime/services.h"), port.write(w.dir),
		w.link(ctx, "sysroot", t.Sysroot), w.link(ctx, "libcxx", ownLibCXX))
	if err != nil {
		return err
	}
	contents := hashStrings(download.LLVM.SHA256, hashEdits(fuzzerEdits), fuzzerRecipe())
	built, err := w.library(ctx, "libFuzzer", []batch{
		{files: []string{"port/libfuzzer.cpp"}, flags: fuzzerCXXFlags, contents: contents},
		{files: []string{"port/main.c"}, flags: fuzzerCFlags, contents: contents},
	})
	if err == nil {
		built, err = withPrivateTemplates(built)
	}
	if err != nil {
		return err
	}
	interceptors, err := w.library(ctx, "libFuzzer's interceptors", []batch{{files: []string{"port/interceptors.c"}, flags: fuzzerCFlags, contents: contents}})
	if err != nil {
		return err
	}
	return tree{"lib/libfuzzer.a": built, "lib/libfuzzer_interceptors.a": interceptors}.write(dir)
}

// withPrivateTemplates keeps a library's inline functions to itself. Otherwise libFuzzer would run the program's
// instrumented copy of std::vector, and take its own work for the program's.
func withPrivateTemplates(library []byte) ([]byte, error) {
	a, err := archive.Parse(library)
	if err != nil {
		return nil, err
	}
	for i, member := range a.Members {
		m, err := bitcode.Read(member.Data)
		if err != nil {
			return nil, err
		}
		for _, g := range m.Globals {
			if g.Kind != ir.Variable && g.Linkage == ir.LinkOnceODR {
				g.Linkage, g.Visibility, g.DSOLocal, g.Comdat = ir.Internal, 0, true, nil
			}
		}
		if a.Members[i].Data, err = bitcode.Write(m); err != nil {
			return nil, err
		}
	}
	if err := a.Index(); err != nil {
		return nil, err
	}
	return a.Bytes()
}
