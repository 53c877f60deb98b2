package bench

import (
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
	{"zlib", 100, zlib},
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
	{"lz4", 100, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "lz4"), "lib")
		return append(files(b, dir, "lz4.c lz4hc.c"), "-I"+dir)
	}},
	{"zstd", 60, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "zstd"), "lib")
		return append(files(b, dir, "common/*.c compress/*.c decompress/*.c"), "-I"+dir, "-DZSTD_DISABLE_ASM", "-DZSTD_NO_INTRINSICS", "-DDYNAMIC_BMI2=0",
			"-DZSTD_TRACE=0", "-DZSTD_EXCLUDE_BTLAZY2_BLOCK_COMPRESSOR", "-DZSTD_EXCLUDE_BTOPT_BLOCK_COMPRESSOR", "-DZSTD_EXCLUDE_BTULTRA_BLOCK_COMPRESSOR")
	}},
	{"brotli", 200, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "brotli"), "c")
		return append(files(b, dir, "common/*.c dec/*.c enc/*.c"), "-I"+filepath.Join(dir, "include"))
	}},
	{"jpeg", 100, func(b testing.TB) []string {
		dir := source(b, "libjpeg-turbo")
		unused := regexp.MustCompile(`(arith|ext|565|-tj|jcstest|jdmrg...)\.c$`)
		return append(slices.DeleteFunc(files(b, dir, "j[cd]*.c j[fi]dct*.c jerror.c jmem*.c jquant?.c jsimd_none.c jutils.c"), unused.MatchString),
			"-I"+dir, "-I"+testdata(b, "workloads/config"))
	}},
	{"expat", 100, func(b testing.TB) []string {
		dir := filepath.Join(source(b, "expat"), "expat", "lib")
		return append(files(b, dir, "xmlparse.c xmlrole.c xmltok.c"), "-I"+dir, "-I"+testdata(b, "workloads/config"))
	}},
	{"floats", 100, nil},
	{"cxx", 150, nil},
	{"threads", 150, zlib},
	{"malloc", 200, nil},
}

func zlib(b testing.TB) []string {
	dir := source(b, "zlib")
	return append(files(b, dir, "adler32.c compress.c crc32.c deflate.c inf[fl]a*.c inftrees.c trees.c uncompr.c zutil.c"), "-I"+dir)
}

// hasWasm is false of the workload that needs threads, which wasi-libc lacks.
func (w workload) hasWasm() bool { return w.name != "threads" }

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
func (p *program) native(arch string, flags ...string) string {
	return p.build(".native."+arch, slices.Concat(p.clang("-fuse-ld=lld", "-static"), nativeFlags[arch], flags, p.main())...)
}

func (p *program) pexe(flags ...string) string {
	link := []string{testenv.Driver(p.b), map[bool]string{false: "cc", true: "c++"}[p.isCxx()], "-O2"}
	return made(p.b, p.name+".pexe", slices.Concat(link, flags, p.objects(flags, testdata(p.b, "workloads/main.c"))))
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
