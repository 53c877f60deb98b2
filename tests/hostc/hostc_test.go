package hostc

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var emulateAll = flag.Bool("emulate-all", false, "run all of host.c under qemu too, which takes minutes")

func command(t testing.TB, dir string, words ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, testenv.Tool(t, words[0]), words[1:]...)
	cmd.Dir = dir
	return cmd
}

func run(t testing.TB, dir string, words ...string) string {
	t.Helper()
	output, err := command(t, dir, words...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, output)
	}
	return string(output)
}

// bindLibraries returns a copy of testdata, with the bindings of its two libraries in the folder "bound".
func bindLibraries(t *testing.T, arches []string) string {
	dir, pnacl := t.TempDir(), testenv.Driver(t)
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	run(t, dir, pnacl, "cc", "-O1", "-c", "shapes.c")
	run(t, dir, pnacl, "c++", "-O1", "--library", "--export-header=shapes.h", "-Wl,--export=counter", "-Wl,--import=host_twice", "shapes.o", "throws.cpp", "-o", "shapes.pexe")
	run(t, dir, pnacl, "cc", "-O1", "-g", "--library", "-Wl,--export=add", "-Wl,--export=wide", "other.c", "-o", "other.pexe")
	bind := []string{pnacl, "bind", "--lang", "c", "-O0", "--arch", strings.Join(arches, ","), "-o", "bound"}
	if said := run(t, dir, append(bind, "shapes.pexe")...); said != "" {
		t.Errorf("bind said: %s", said)
	}
	if said := run(t, dir, append(bind, "other.pexe")...); !strings.Contains(said, "cannot bind wide: ") {
		t.Errorf("bind did not name the function that it left out: %s", said)
	}
	return dir
}

const (
	warnings = " -Wall -Wextra -Werror -Wshadow -Wno-missing-field-initializers -Ibound "
	cross    = " -static --target="
)

// hosts are the ways in which a program is built.
var hosts = []struct{ name, arch, compiler, qemu string }{
	{"gcc", "x86-64", "gcc -O1 host.c", ""},
	{"musl", "x86-64", "x86_64-linux-musl-gcc -static host.c", ""},
	{"clang", "x86-64", "clang -fuse-ld=lld host.c", ""},
	{"g++", "x86-64", "g++ -std=c++17 host.cpp", ""},
	{"gcc-m32", "x86-32", "gcc -m32 host.c", ""},
	{"clang++-m32", "x86-32", "clang++ -std=c++20 -m32 host.cpp", ""},
	{"arm", "arm", "clang host.c" + cross + "arm-linux-gnueabihf", "qemu-arm"},
	{"aarch64", "aarch64", "clang host.c" + cross + "aarch64-linux-gnu", "qemu-aarch64"},
	{"riscv64", "riscv64", "clang host.c" + cross + "riscv64-linux-gnu", "qemu-riscv64"},
}

func TestHosts(t *testing.T) {
	arches := testenv.Arches(t)
	dir := bindLibraries(t, arches)
	for _, host := range hosts {
		if !slices.Contains(arches, host.arch) {
			continue
		}
		t.Run(host.name, func(t *testing.T) {
			t.Parallel()
			program := filepath.Join(t.TempDir(), "host")
			link := fmt.Sprintf("-pthread -Lbound/%s -Wl,--whole-archive -lshapes_sandbox -lother_sandbox -Wl,--no-whole-archive", host.arch)
			run(t, dir, append(strings.Fields(host.compiler+warnings+link), "-o", program)...)
			rounds := map[string]string{"separate": "24", "inside": "200"}
			if host.arch == "x86-32" || host.arch == "arm" {
				delete(rounds, "inside")
			}
			for mode, count := range rounds {
				words := []string{program, mode, count}
				if host.qemu != "" && *emulateAll {
					words = []string{host.qemu, program, mode, "2"}
				} else if host.qemu != "" {
					words = []string{host.qemu, program, mode, "briefly"}
				}
				if target, _ := isa.Lookup(host.arch); host.qemu != "" && target.RunsHere() {
					words = words[1:]
				}
				if said := run(t, t.TempDir(), words...); said != "passed\n" {
					t.Errorf("%s: %s", mode, said)
				}
			}
		})
	}
	t.Run("headers", func(t *testing.T) { testHeaders(t, dir) })
	t.Run("shared", func(t *testing.T) {
		for _, arch := range arches {
			run(t, dir, "ld.lld", "-shared", "-o", "lib.so", "--whole-archive", "bound/"+arch+"/libshapes_sandbox.a")
		}
	})
	t.Run("misuse", func(t *testing.T) { testMisuse(t, dir) })
	t.Run("again", func(t *testing.T) { testSameBytes(t, dir, arches[0]) })
}

func testHeaders(t *testing.T, dir string) {
	const strict = warnings + "-pedantic -Wconversion -fsyntax-only -include shapes.h -include shapes_sandbox.h /dev/null"
	for _, compiler := range []string{"gcc -x c -std=c99", "clang -x c -std=c99", "gcc -x c++ -std=c++11", "clang -x c++ -std=c++11"} {
		run(t, dir, strings.Fields(compiler+strict)...)
	}
}

func testMisuse(t *testing.T, dir string) {
	source, err := os.ReadFile("testdata/misuse.cpp")
	if err != nil {
		t.Fatal(err)
	}
	var want []int
	for i, line := range strings.Split(string(source), "\n") {
		if strings.HasSuffix(line, "// refused") {
			want = append(want, i+1)
		}
	}
	output, _ := command(t, dir, "clang++", "-std=c++17", "-w", "-ferror-limit=0", "-fsyntax-only", "-Ibound", "misuse.cpp").CombinedOutput()
	got := map[int]bool{}
	for _, match := range regexp.MustCompile(`(?m)^misuse.cpp:(\d+):\d+: (error|note: in instantiation)`).FindAllSubmatch(output, -1) {
		line, _ := strconv.Atoi(string(match[1]))
		got[line] = true
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(got))); diff != "" {
		t.Errorf("the lines with errors (-want +got):\n%s\n%s", diff, output)
	}
}

func testSameBytes(t *testing.T, dir, arch string) {
	elsewhere := t.TempDir()
	run(t, elsewhere, testenv.Driver(t), "bind", "--lang", "c", "-O0", "--arch", arch, "-o", ".", filepath.Join(dir, "shapes.pexe"))
	for _, name := range []string{"shapes_sandbox.h", "shapes_sandbox.hpp", arch + "/libshapes_sandbox.a"} {
		first, _ := os.ReadFile(filepath.Join(dir, "bound", name))
		if second, err := os.ReadFile(filepath.Join(elsewhere, name)); err != nil || !bytes.Equal(first, second) {
			t.Errorf("%s differs in a second run (%v)", name, err)
		}
	}
}
