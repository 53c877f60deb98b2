package toolchain

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

//go:embed profile
var profileFS embed.FS

// profile is compiler-rt's library for coverage and for profile-guided optimization.
var profile = &optional{library: library{
	name: "profile", source: download.LLVM, folders: llvmFolders, edits: profileEdits,
	recipe: profileRecipe, install: installProfile,
}}

const profileSource = "compiler-rt/lib/profile/"

var (
	profileFiles = strings.Fields(`
		GCDAProfiling InstrProfiling InstrProfilingBuffer InstrProfilingFile InstrProfilingInternal InstrProfilingMerge
		InstrProfilingMergeFile InstrProfilingNameVar InstrProfilingPlatformLinux InstrProfilingUtil InstrProfilingValue
		InstrProfilingVersionVar InstrProfilingWriter`)

	// It reaches the counters through the bounds of their section. Inlined, that would seem to be other memory.
	profileFlags = slices.Concat(IncludeFlags("sysroot"), []string{"-O2", "-fno-inline", "-D_GNU_SOURCE"})

	// As for WebAssembly, there is no fork and no ELF header. As for ELF, counters can move into a mapped file.
	compilerRTFlags = strings.Fields(`
		-w -D__wasm__ -D__ELF__ -isystem llvm/compiler-rt/include -include port/files.h
		-DCOMPILER_RT_HAS_ATOMICS=1 -DCOMPILER_RT_HAS_FCNTL_LCK=1 -DCOMPILER_RT_HAS_UNAME=1`)
)

// profileEdits report each failure to write, with the way out.
var profileEdits = []edit{
	{profileSource + "GCDAProfiling.c", `fprintf\(stderr, "profiling: %s: cannot open[^;]*;`, `__pnacl_report_unwritten(filename, "GCOV_PREFIX");`},
	{profileSource + "GCDAProfiling.c", `fflush\(output_file\);`, `if (!__pnacl_flushed(output_file)) __pnacl_report_unwritten(filename, "GCOV_PREFIX");`},
	{profileSource + "GCDAProfiling.c", `lprofLockFd\(fd\);`, `$0 __pnacl_drop_stale_counts(fd, filename, version, checksum);`},
	// It would count a run in the first file alone.
	{profileSource + "GCDAProfiling.c", `run_counted = 1;`, ``},
	{profileSource + "InstrProfilingFile.c", `PROF_ERR\("Failed to write file \\"%s[^;]*;`, `__pnacl_report_unwritten(Filename, "LLVM_PROFILE_FILE");`},
	{profileSource + "InstrProfilingFile.c", `RetVal = lprofWriteData\([^;]*;`, `$0 if (!__pnacl_flushed(OutputFile)) RetVal = -1;`},
	{profileSource + "InstrProfilingFile.c", `\n    if \(!File\)\n      return;`, `
		if (!File) { __pnacl_report_unwritten(Filename, "LLVM_PROFILE_FILE"); return; }`},
}

func profileRecipe() string {
	return hashStrings(libcHeadersHash(), hashEmbedded(profileFS, "*"), hashStrings(slices.Concat(profileFiles, profileFlags, compilerRTFlags)...))
}

func installProfile(ctx context.Context, w *workspace, dir string) error {
	port := tree{}
	if err := errors.Join(port.add("port", profileFS, "profile"), port.write(w.dir), w.link(ctx, "sysroot", w.toolchain.Sysroot)); err != nil {
		return err
	}
	contents := hashStrings(download.LLVM.SHA256, hashEdits(profileEdits), profileRecipe())
	theirs := batch{flags: slices.Concat(profileFlags, compilerRTFlags), contents: contents}
	for _, name := range profileFiles {
		theirs.files = append(theirs.files, download.LLVM.Name+"/"+profileSource+name+".c")
	}
	ours := batch{files: []string{"port/files.c", "port/start.c"}, flags: slices.Concat(profileFlags, libcxxPortFlags), contents: contents}
	built, err := w.library(ctx, "the profiling library", []batch{theirs, ours})
	if err != nil {
		return err
	}
	return tree{"lib/libprofile.a": built}.write(dir)
}
