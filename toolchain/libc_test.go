package toolchain

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

func sysroot(t *testing.T) (*Toolchain, string) {
	t.Setenv("PNACL_DISTDIR", testenv.DistDir(t))
	found, err := Find(Options{})
	check(t, err)
	dir, err := found.Sysroot(t.Context())
	check(t, err)
	return found, dir
}

func TestLibCXXNamesNoFolder(t *testing.T) {
	testenv.Long(t)
	found, dir := sysroot(t)
	cxx, err := found.LibCXX(t.Context())
	check(t, err)
	library := filepath.Join(cxx, "lib", "libc++.a")
	data, err := os.ReadFile(library)
	check(t, err)
	for _, folder := range []string{dir, found.LLVM.Dir, "pnacl-libcxx-"} {
		if bytes.Contains(data, []byte(folder)) {
			t.Errorf("libc++.a names the folder %s", folder)
		}
	}
}

func TestWhyAbsent(t *testing.T) {
	for name, want := range map[string]string{
		"fork": "processes", "execvp": "processes", "posix_spawnp": "processes", "dlopen": "statically",
		"getifaddrs": "network", "epoll_create1": "poll", "sbrk": "malloc",
	} {
		if got := WhyAbsent(name); !strings.Contains(got, want) {
			t.Errorf("the reason for %s is %q", name, got)
		}
	}
	for _, name := range []string{"execute", "forks", "inflate", ""} {
		if got := WhyAbsent(name); got != "" {
			t.Errorf("the user's own %q has the reason %q", name, got)
		}
	}
}

func TestEveryHeaderCompiles(t *testing.T) {
	found, dir := sysroot(t)
	headers := tree{}
	check(t, headers.add("", os.DirFS(dir), "include"))
	var lines []string
	for name := range headers {
		if !strings.HasPrefix(name, "/bits/") {
			lines = append(lines, fmt.Sprintf("#include <%s>\n", name[1:]))
		}
	}
	slices.Sort(lines)
	for _, language := range []string{"c", "c++"} {
		args := slices.Concat(found.CompileFlags(), IncludeFlags(dir), []string{"-D_GNU_SOURCE", "-fsyntax-only", "-x", language, "-"})
		_, err := llvm.At(found.LLVM).Filter(t.Context(), llvm.Command{Tool: "clang", Args: args}, []byte(strings.Join(lines, "")))
		check(t, err)
	}
}

func TestNoMacroNamesAMachine(t *testing.T) {
	found, _ := sysroot(t)
	args := append(found.CompileFlags(), "-dM", "-E", "-xc", "-")
	macros, err := llvm.At(found.LLVM).Filter(t.Context(), llvm.Command{Tool: "clang", Args: args}, nil)
	check(t, err)
	if names := regexp.MustCompile(`(?i)#define \w*(wasm|linux|float128)\w*`).FindAll(macros, -1); names != nil {
		t.Errorf("%s", names)
	}
	if !bytes.Contains(macros, []byte("#define __pnacl__ 1")) {
		t.Error("__pnacl__ is not defined")
	}
}

// The second build has no cache, no home, and another scratch folder, as under Bazel.
func TestExportIsTheSameAnywhere(t *testing.T) {
	testenv.Long(t)
	export := func(found *Toolchain) tree {
		dir, files := t.TempDir(), tree{}
		check(t, found.Export(t.Context(), filepath.Join(dir, "out")))
		check(t, files.add("", os.DirFS(dir), "out"))
		return files
	}
	cached, _ := sysroot(t)
	want := export(cached)

	scratch := filepath.Join(t.TempDir(), `dépôt "2" $x`)
	check(t, os.Mkdir(scratch, 0o777))
	for name, value := range map[string]string{"TMPDIR": scratch, "HOME": "", "XDG_CACHE_HOME": "", "PNACL_CACHE": "", "PATH": ""} {
		t.Setenv(name, value)
	}
	bare, err := Find(Options{LLVM: cached.LLVM.Dir})
	check(t, err)
	got := export(bare)
	if len(got) != len(want) || len(want["/lib/libc.a"]) == 0 || !bytes.Contains(want["/share/licenses/musl.txt"], []byte("MIT")) {
		t.Errorf("the two builds have %d and %d files, or lack libc or its licence", len(want), len(got))
	}
	if !bytes.Contains(want["/share/simde/simde.txt"], []byte("Evan Nemerson")) || want["/include/bits/simde/neon/arm_neon.h"] == nil {
		t.Error("SIMDe or its licence is missing")
	}
	for name := range want {
		if !bytes.Equal(got[name], want[name]) {
			t.Errorf("%s differs", name)
		}
	}
	if left, _ := fs.Glob(os.DirFS(scratch), "*"); left != nil {
		t.Errorf("left in the scratch folder: %q", left)
	}
}
