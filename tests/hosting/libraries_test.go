package hosting

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var everyGOARCH = flag.Bool("all", false, "run the real libraries on every GOARCH, and optimize SQLite too")

// A realLibrary has a folder in testdata/libraries, where main.go and native.c do the same with it.
type realLibrary struct {
	name     string
	prepare  string // a shell command, which leaves the sources and headers in the current folder
	flags    []string
	headers  []string
	lastLine string // of the output
}

var realLibraries = []realLibrary{
	{"zlib", `cp "$0"/*.[ch] .`, []string{"-DHAVE_UNISTD_H"}, []string{"zlib.h"}, "damaged: -3 incorrect data check"},
	{"lua", `cp "$0"/src/*.[ch] . && rm lua.c luac.c`, []string{"-DLUA_USE_POSIX"}, []string{"lua.h", "lauxlib.h", "lualib.h"},
		"status 2: script:1: the host says: uncaught"},
	{"sqlite", `mkdir work && cd work && "$0"/configure --disable-tcl && make sqlite3.c && mv sqlite3.[ch] .. && cd .. && rm -r work`,
		[]string{"-DHAVE_USLEEP", "-DSQLITE_OMIT_LOAD_EXTENSION"}, []string{"sqlite3.h"}, "error: collatz needs a positive number"},
}

func TestRealLibrariesAgreeWithNativeBuilds(t *testing.T) {
	testenv.Long(t)
	arches := []string{"host"}
	if *everyGOARCH {
		arches = testenv.Arches(t)
	}
	for _, library := range realLibraries {
		t.Run(library.name, func(t *testing.T) {
			t.Parallel()
			module := t.TempDir()
			if err := os.CopyFS(module, os.DirFS("testdata/libraries")); err != nil {
				t.Fatal(err)
			}
			testenv.OtherModule(t, module, "example.com/app")
			dir, sources := filepath.Join(module, library.name), library.sources(t)
			want := library.runNative(t, dir, sources)
			outputOf(t, dir, nil, testenv.Driver(t), "bind", library.optimization(), "--lang", "go", "--arch", strings.Join(arches, ","),
				"--package", library.name, "-o", library.name, library.pexe(t, sources))
			for _, arch := range arches {
				t.Run(arch, func(t *testing.T) {
					folder := t.TempDir()
					got := runWithoutLLVM(t, dir, arch, folder)
					if diff := cmp.Diff(want, got); diff != "" {
						t.Errorf("native (-) and Go (+):\n%s", diff)
					}
					if library.name == "sqlite" {
						checkDatabases(t, folder)
					}
				})
			}
		})
	}
}

// Optimizing SQLite takes longer than all the rest of the test.
func (l realLibrary) optimization() string {
	if l.name == "sqlite" && !*everyGOARCH {
		return "-O0"
	}
	return "-O2"
}

func (l realLibrary) sources(t *testing.T) string {
	archive, err := download.Lookup(l.name)
	if err != nil {
		t.Fatal(err)
	}
	return testenv.Kept(t, "hosting/"+l.name, []string{archive.SHA256, l.prepare}, func(dir string) {
		outputOf(t, dir, nil, "sh", "-c", l.prepare, testenv.Source(t, l.name))
	})
}

// compile returns the kept file that a compiler makes of the library's sources.
func (l realLibrary) compile(t *testing.T, sources, name string, compiler ...string) string {
	files, err := filepath.Glob(filepath.Join(sources, "*.c"))
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Concat(compiler, l.flags, files, []string{"-w", "-o", name})
	return filepath.Join(testenv.Kept(t, "hosting/"+name, words, func(dir string) { outputOf(t, dir, nil, words...) }), name)
}

func (l realLibrary) pexe(t *testing.T, sources string) string {
	words := []string{testenv.Driver(t), "cc", "--library", l.optimization()}
	for _, header := range l.headers {
		words = append(words, "--export-header="+filepath.Join(sources, header))
	}
	return l.compile(t, sources, l.name+".pexe", words...)
}

// runNative removes native.c afterwards, since Go allows no C file in a package without cgo.
func (l realLibrary) runNative(t *testing.T, dir, sources string) string {
	clang := testenv.Tool(t, "clang")
	outputOf(t, dir, nil, clang, "-Wall", "-Wextra", "-Werror", "-I"+sources, "native.c", l.compile(t, sources, l.name+".o", clang, "-r"),
		"-lm", "-pthread", "-o", "native")
	if err := os.Remove(filepath.Join(dir, "native.c")); err != nil {
		t.Fatal(err)
	}
	output := outputOf(t, dir, nil, "./native", t.TempDir())
	if !strings.HasSuffix(output, "\n"+l.lastLine+"\n") {
		t.Fatalf("the native program did not end with %q:\n%s", l.lastLine, output)
	}
	return output
}

// runWithoutLLVM builds and runs the program in dir, with only qemu on the PATH.
func runWithoutLLVM(t *testing.T, dir, arch, argument string) string {
	target, err := isa.Lookup(arch)
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	words := []string{filepath.Join(bin, "program"), argument}
	variables := []string{"PATH=" + bin, "CGO_ENABLED=0", "GOWORK=off", "GOARCH=" + target.GOARCH}
	outputOf(t, dir, variables, testenv.Tool(t, "go"), "build", "-o", words[0])
	// Go's own runtime crashes under qemu-i386 7.2 when it starts a thread.
	if target.GOARCH != runtime.GOARCH && (target.GOARCH != "386" || runtime.GOARCH != "amd64") {
		words = slices.Insert(words, 0, filepath.Join(bin, target.Qemu))
		if err := os.Symlink(testenv.Tool(t, target.Qemu), words[0]); err != nil {
			t.Fatal(err)
		}
	}
	return outputOf(t, dir, variables, words...)
}

// checkDatabases has the system's SQLite read what the sandboxed one wrote.
func checkDatabases(t *testing.T, folder string) {
	files, err := filepath.Glob(filepath.Join(folder, "*.db"))
	if err != nil || len(files) != 6 {
		t.Fatalf("want six databases, and found %q (%v)", files, err)
	}
	for _, file := range files {
		got := outputOf(t, folder, nil, testenv.Tool(t, "sqlite3"), file, "pragma integrity_check; select count(*), max(turn) from result")
		if want := "ok\n200|199\n"; got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func outputOf(t *testing.T, dir string, variables []string, words ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), variables...), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return string(output)
}
