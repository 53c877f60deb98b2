package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// workload is a program of testdata/workloads, and the library that it drives.
type workload struct {
	name    string
	scale   int // for a timed run: about half a second
	library func(b testing.TB) (sourcesAndFlags []string)
}

var workloads = []workload{
	{"zlib", 100, func(b testing.TB) []string {
		dir := source(b, "zlib")
		return append(files(b, dir, "adler32.c compress.c crc32.c deflate.c inf[fl]a*.c inftrees.c trees.c uncompr.c zutil.c"), "-I"+dir)
	}},
	{"bzip2", 130, func(b testing.TB) []string {
		dir := source(b, "bzip2")
		return append(files(b, dir, "blocksort.c bzlib.c *compress.c crctable.c huffman.c randtable.c"), "-I"+dir, "-DBZ_NO_STDIO")
	}},
	{"lua", 120, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "lua"), "src")
		unused := regexp.MustCompile(`/(lua|luac|linit|liolib|loslib|loadlib|ldblib)\.c$`)
		return append(slices.DeleteFunc(files(b, dir, "*.c"), unused.MatchString), "-I"+dir, "-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0")
	}},
	{"sqlite", 100, func(b testing.TB) []string {
		dir := amalgamation(b)
		return append(files(b, dir, "sqlite3.c"), "-I"+dir, "-DSQLITE_THREADSAFE=0", "-DSQLITE_OS_OTHER", "-DSQLITE_TEMP_STORE=3",
			"-DSQLITE_OMIT_LOAD_EXTENSION", "-DLONGDOUBLE_TYPE=double")
	}},
	{"libsodium", 150, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "libsodium"), "src", "libsodium")
		return append(files(b, dir, "sodium/utils.c crypto_verify/sodium/*.c crypto_stream/chacha20/*.c crypto_stream/chacha20/ref/*.c "+
			"crypto_onetimeauth/poly1305/*.c crypto_onetimeauth/poly1305/donna/*.c crypto_hash/sha512/cp/*.c crypto_generichash/blake2b/ref/*.c "+
			"crypto_scalarmult/curve25519/*.c crypto_scalarmult/curve25519/ref10/*.c crypto_core/ed25519/ref10/*.c"),
			"-I"+filepath.Join(dir, "include", "sodium"), "-DCONFIGURED=1", "-DNATIVE_LITTLE_ENDIAN")
	}},
	{"floats", 100, nil},
	{"malloc", 200, nil},
	{"cxx", 150, nil},
}

func files(b testing.TB, dir, patterns string) (paths []string) {
	b.Helper()
	for pattern := range strings.FieldsSeq(patterns) {
		matches, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil || len(matches) == 0 {
			b.Fatalf("no file in %s matches %s", dir, pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}

// amalgamation returns a folder that holds sqlite3.c and sqlite3.h.
func amalgamation(b testing.TB) string {
	return kept(b, "amalgamation", []string{source(b, "sqlite")}, func(dir string) {
		run(b, dir, "sh", "-c", `"$0"/configure --disable-tcl && make sqlite3.c`, source(b, "sqlite"))
	})
}

func testdata(b testing.TB, path string) string {
	return filepath.Join(testenv.Root(b), "tests", "bench", "testdata", path)
}

// program is a workload that is ready to build.
type program struct {
	workload
	b         testing.TB
	arguments []string
}

func (w workload) unpack(b testing.TB) *program {
	p := &program{workload: w, b: b}
	p.arguments = append(files(b, testdata(b, "workloads"), w.name+".c*"), "-O2", "-w", "-ffp-contract=off")
	if w.library != nil {
		p.arguments = append(p.arguments, w.library(b)...)
	}
	return p
}

func named(b testing.TB, name string) *program {
	return workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })].unpack(b)
}

func (p *program) isCxx() bool { return strings.HasSuffix(p.arguments[0], ".cc") }

func (p *program) build(suffix string, compiler ...string) string {
	return made(p.b, p.name+suffix, slices.Concat(compiler, p.arguments, []string{"-lm"}), testdata(p.b, "workloads/work.h"))
}

func (p *program) clang(flags ...string) []string {
	return append([]string{testenv.Tool(p.b, map[bool]string{false: "clang", true: "clang++"}[p.isCxx()]), "-flto"}, flags...)
}

func (p *program) main() []string {
	return []string{"-x", "c", testdata(p.b, "workloads/main.c"), "-x", "none"}
}

// nativeFlags build for the CPU that each ISA's nexe assumes.
var nativeFlags = map[string][]string{
	"x86-32":  {"--target=i686-linux-gnu", "-march=pentium4"},
	"x86-64":  {"--target=x86_64-linux-gnu"},
	"arm":     {"--target=arm-linux-gnueabihf", "-march=armv7-a", "-mfpu=vfpv3-d16", "-marm"},
	"aarch64": {"--target=aarch64-linux-gnu"},
	"riscv64": {"--target=riscv64-linux-gnu", "-march=rv64gc"},
}

// native builds with clang and glibc.
func (p *program) native(arch string) string {
	return p.build(".native."+arch, slices.Concat(p.clang("-fuse-ld=lld", "-static"), nativeFlags[arch], p.main())...)
}

func (p *program) pexe(flags ...string) string {
	link := []string{testenv.Driver(p.b), map[bool]string{false: "cc", true: "c++"}[p.isCxx()], "-O2"}
	return made(p.b, p.name+".pexe", append(link, p.objects(flags, testdata(p.b, "workloads/main.c"))...))
}

// objects compiles the workload, its library and any further files.
func (p *program) objects(flags []string, further ...string) (paths []string) {
	isFlag := func(word string) bool { return word[0] == '-' }
	flags = slices.Concat(flags, slices.DeleteFunc(slices.Clone(p.arguments), func(word string) bool { return !isFlag(word) }))
	for _, file := range append(slices.DeleteFunc(slices.Clone(p.arguments), isFlag), further...) {
		paths = append(paths, object(p.b, file, flags...))
	}
	return paths
}

// object compiles a file with "pnacl cc". It is kept while the driver gives clang the same command.
func object(b testing.TB, file string, flags ...string) string {
	const name = "object.o"
	words := slices.Concat([]string{testenv.Driver(b), "cc", "-c", file, "-o", name}, flags)
	plan := strings.Fields(plan(b, "", words))
	return filepath.Join(kept(b, filepath.Base(file), append(plan, file, testdata(b, "workloads/work.h")), func(dir string) {
		run(b, dir, words...)
	}), name)
}

// plan is the clang command behind a command of the driver.
func plan(b testing.TB, dir string, words []string) string {
	return run(b, dir, slices.Concat([]string{"sh", "-c", `exec "$@" -### 2>&1`, "sh"}, words)...).output
}

func (p *program) nexe(pexe, arch string) string {
	return made(p.b, p.name+".nexe."+arch, []string{testenv.Driver(p.b), "translate", "--arch", arch, pexe})
}

// wasiClang builds with wasi-libc. That has neither exceptions nor setjmp, so it pays for neither.
func (p *program) wasiClang(flags ...string) []string {
	return append(p.clang("--target=wasm32-wasi", "-Wl,-z,stack-size=1048576", "-s", "-mcpu=mvp", "-mbulk-memory", "-msign-ext",
		"-mnontrapping-fptoint", "-fno-exceptions", "-D_WASI_EMULATED_SIGNAL", "-I"+testdata(p.b, "wasm/include")), flags...)
}

// wasm is a module that exports the workload.
func (p *program) wasm() string {
	return p.build(".wasm", p.wasiClang("-mexec-model=reactor", "-Wl,--export=work")...)
}

// wasmCommand is the whole program, as the pexe is.
func (p *program) wasmCommand() string { return p.build(".command.wasm", p.wasiClang(p.main()...)...) }

var wasiImport = regexp.MustCompile(`(?m)^\w+ (Z_wasi_snapshot_preview1Z_\w+)\(`)

// wasm2c turns a module into C, and builds that as native does. Each system call fails, as in wasm/run.js.
func (p *program) wasm2c(module string) string {
	convert := []string{testenv.Tool(p.b, "wasm2c"), module, "-n", "module", "-o", "module.c"}
	dir := kept(p.b, p.name+".c", convert, func(dir string) {
		run(p.b, dir, convert...)
		var imports []byte
		for _, match := range wasiImport.FindAllSubmatch(read(p.b, filepath.Join(dir, "module.h")), -1) {
			imports = fmt.Appendf(imports, "int %s(void) { return 8; }\n", match[1])
		}
		write(p.b, filepath.Join(dir, "imports.c"), imports)
	})
	words := slices.Concat([]string{
		testenv.Tool(p.b, "clang"), "-O2", "-flto", "-fuse-ld=lld", "-static", "-w", "-I" + dir, "-I/usr/share/wabt/wasm2c", "-lm",
		"/usr/share/wabt/wasm2c/wasm-rt-impl.c", testdata(p.b, "wasm/host.c"), testdata(p.b, "workloads/main.c"),
	}, files(p.b, dir, "module.c imports.c"))
	if len(read(p.b, filepath.Join(dir, "imports.c"))) > 0 {
		words = append(words, "-DHAS_IMPORTS")
	}
	return made(p.b, p.name+".wasm2c", words)
}
