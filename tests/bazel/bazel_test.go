package bazel_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// onlyC leaves out the packages that compile C++.
var onlyC = []string{"//:all", "//hello:all", "//sandboxed:all", "//squeeze:all", "//cases:all"}

// Bazel builds the driver and libc itself. The steps share one server.
func TestBzlmodOn7(t *testing.T) {
	testenv.Long(t)
	cache := "--remote_cache=" + startCache(t)
	w := newWorkspace(t, "first", "7.7.1", cache)
	w.configure(t, prebuiltLibcxx(t))

	t.Run("a native build fetches nothing", func(t *testing.T) {
		w.bazel(t, "build", "--nobuild", "//cases:cc_words")
		fetched, _ := filepath.Glob(filepath.Join(w.state, "output-*/*/external/rules_pnacl~~*"))
		if len(fetched) != 1 || !strings.HasSuffix(fetched[0], "pnacl_toolchains") {
			t.Errorf("fetched %v, want only the hub", fetched)
		}
	})
	spawns := w.logged(t, "test", append(onlyC, "--test_output=errors")...)
	t.Run("five ISAs", func(t *testing.T) { checkZlibTests(t, w, "zlib_test", "zlib_cc_test") })
	t.Run("hermetic", func(t *testing.T) { checkHermetic(t, spawns) })
	t.Run("bundle", func(t *testing.T) { checkBundle(t, w) })
	t.Run("sandboxed libraries", func(t *testing.T) {
		contains(t, read(t, w.path("bazel-testlogs/sandboxed/host_test/test.log")), hostTestOutput...)
		checkSandboxedLibraries(t, w)
	})
	t.Run("another checkout hits the cache", func(t *testing.T) {
		second := newWorkspace(t, "elsewhere/second", "7.7.1", cache)
		second.configure(t, prebuiltLibcxx(t))
		again := second.logged(t, "test", onlyC...)
		var hits int
		for _, s := range again {
			if s.CacheHit {
				hits++
			} else {
				t.Errorf("missed the cache: %s", summary([]spawn{s}))
			}
		}
		if hits < 50 {
			t.Errorf("only %d actions came from the cache", hits)
		}
	})
	t.Run("incremental", func(t *testing.T) { checkIncremental(t, w) })
	t.Run("run", func(t *testing.T) { checkRun(t, w) })
	t.Run("release", func(t *testing.T) { checkRelease(t, w) })
	t.Run("shipping", func(t *testing.T) { checkShipping(t, w) })
	t.Run("mistakes", func(t *testing.T) { checkMistakes(t, w) })
}

// Here all is prebuilt, LLVM comes from an archive, and every command line goes through a file.
func TestBzlmodOn9(t *testing.T) {
	archives := t.TempDir()
	w := newWorkspace(t, "checkout", "9.0.0", "--distdir="+archives, "--min_param_file_size=0")
	llvm := filepath.Dir(filepath.Dir(testenv.Tool(t, "clang")))
	archive := filepath.Join(archives, "llvm.tar")
	command(t, filepath.Dir(llvm), "tar", slices.Concat([]string{"-chf", archive, "--transform=s,^,llvm/,", "-C", llvm},
		strings.Fields("bin/clang bin/opt bin/llc bin/llvm-mc bin/ld.lld bin/llvm-objcopy lib/clang/22/include"))...)
	copyFiles(t, testenv.Driver(t), w.path("driver/pnacl"))
	write(t, w.path("driver/BUILD.bazel"), `exports_files(["pnacl"])`)
	w.configure(t, prebuilt(t), `driver = "//driver:pnacl"`, `llvm_strip_prefix = "llvm"`,
		fmt.Sprintf(`llvm_urls = ["file://%s"], llvm_sha256 = "%x"`, archive, sha256.Sum256([]byte(read(t, archive)))))

	spawns := w.logged(t, "test", "//...", "//sandboxed:zlib_cc.files", "//sandboxed:zlib_go.embedsrcs", "--test_output=errors")
	checkZlibTests(t, w, "zlib_test")
	checkBundle(t, w)
	checkHermetic(t, spawns)
	checkSandboxedLibraries(t, w)
	checkHostsWithoutTheirRules(t, w)
	contains(t, read(t, w.path("bazel-testlogs/words/words_test/test.log")), "caught: no words", "--- PASS arm")
	checkBindingsForAnotherCPU(t, w)
	checkWasm32(t, w)
}

func TestWorkspaceOn7(t *testing.T) {
	w := newWorkspace(t, "checkout", "7.7.1", "--noenable_bzlmod")
	w.configure(t, prebuilt(t))
	w.bazel(t, "test", "//:all", "//squeeze:all", "//sandboxed:host_test", "//cases:cc_words_test", "--test_output=errors")
	checkZlibTests(t, w, "zlib_test", "zlib_cc_test")
	checkBundle(t, w)
}

func TestStarlarkAgreesWithGo(t *testing.T) {
	root := testenv.Root(t)
	pins := read(t, filepath.Join(root, "rules/private/toolchain/library_repositories.bzl"))
	for _, archive := range []download.Archive{download.Musl, download.LLVM, download.SIMDe} {
		contains(t, pins, archive.File, archive.SHA256, archive.Others[0].URL, archive.Others[0].SHA256)
	}
	for _, archive := range []download.Archive{download.WASIShim, download.JSYAML} {
		contains(t, read(t, filepath.Join(root, "rules/private/toolchain/npm_repository.bzl")), archive.NPM, archive.File, archive.SHA256)
		contains(t, read(t, filepath.Join(root, "scripts/sdk")), strings.TrimSuffix(archive.File, ".tgz"))
	}
	contains(t, read(t, filepath.Join(root, "rules/private/archs.bzl")), `ARCHS = ["`+strings.Join(isa.Names(), `", "`)+`"]`)
	for _, arch := range isa.Names() {
		target, _ := isa.Lookup(arch)
		contains(t, read(t, filepath.Join(root, "rules/private/archs.bzl")), fmt.Sprintf("%q: %q", arch, target.GOARCH))
	}
}

// Bazel builds the driver again only when a folder that it watches changes.
func TestBazelWatchesEveryFolderOfTheDriver(t *testing.T) {
	root := testenv.Root(t)
	rule := read(t, filepath.Join(root, "rules/private/toolchain/tool_repositories.bzl"))
	watched := regexp.MustCompile(`_GO_FOLDERS = \[[^]]*`).FindString(rule)
	for _, path := range strings.Fields(command(t, root, "go", "list", "-deps", "./cmd/pnacl")) {
		if inside, isOurs := strings.CutPrefix(path, "github.com/rules-pnacl/pnacl/"); isOurs {
			folder, _, _ := strings.Cut(inside, "/")
			contains(t, watched, `"`+folder+`"`)
		}
	}
}

// Nothing here runs rules_go, which would be the first to notice a missing repository.
func TestModuleNamesEveryGoDependency(t *testing.T) {
	root := testenv.Root(t)
	module := read(t, filepath.Join(root, "MODULE.bazel"))
	used := command(t, root, "grep", "-rhoP", "--include=BUILD.bazel", `(?<="@)\w+`, "archive", "cmd", "driver", "host", "internal", "linker", "toolchain", "translator")
	for _, repository := range strings.Fields(used) {
		if !strings.Contains(module, `"`+repository+`"`) {
			t.Fatalf("add %s to use_repo(go_deps) in MODULE.bazel", repository)
		}
	}
}

func TestEveryAttributeIsDocumented(t *testing.T) {
	root := testenv.Root(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs/bazel*.md"))
	manual := "`outs` `probe` `report_srcs`" // only the macros set these
	for _, page := range pages {
		manual += read(t, page)
	}
	files, _ := filepath.Glob(filepath.Join(root, "rules/private/*.bzl"))
	for _, file := range append(files, filepath.Join(root, "rules/private/toolchain/repositories.bzl")) {
		if base := filepath.Base(file); base == "command.bzl" || base == "release.bzl" { // nor do users declare their rules
			continue
		}
		for _, match := range regexp.MustCompile(`"([a-z]\w*)": attr\.`).FindAllStringSubmatch(read(t, file), -1) {
			if !strings.Contains(manual, "`"+match[1]+"`") {
				t.Errorf("docs/bazel*.md do not describe %s, of %s", match[1], filepath.Base(file))
			}
		}
	}
}

// prebuilt exports the libraries from the driver's cache, and returns the options that name them.
func prebuilt(t *testing.T) string {
	dir := t.TempDir()
	command(t, dir, testenv.Driver(t), "setup", "--output=sysroot")
	return fmt.Sprintf(`sysroot_path = "%s/sysroot", %s`, dir, prebuiltLibcxx(t))
}

func prebuiltLibcxx(t *testing.T) string {
	dir := t.TempDir()
	command(t, dir, testenv.Driver(t), "setup", "--libcxx-output=libcxx")
	return fmt.Sprintf(`libcxx_path = "%s/libcxx"`, dir)
}

func checkZlibTests(t *testing.T, w *workspace, names ...string) {
	for _, name := range names {
		log := read(t, w.path("bazel-testlogs/"+name+"/test.log"))
		report := read(t, w.path("bazel-testlogs/"+name+"/test.xml"))
		for _, arch := range isa.Names() {
			contains(t, log, "--- PASS "+arch+"\n")
			contains(t, report, `<testcase name="`+arch+`"`)
		}
		if runs := strings.Count(log, "inflate with dictionary: hello, hello!"); runs != 5 {
			t.Errorf("%s reached its last check %d times, want 5", name, runs)
		}
	}
}

// checkBundle has the driver alone, in another folder and with its own libc, make the same release.
func checkBundle(t *testing.T, w *workspace) {
	pnacl, zlib := testenv.Driver(t), testenv.Source(t, "zlib")
	dir := t.TempDir()
	copyFiles(t, w.path("squeeze"), filepath.Join(dir, "squeeze"))
	sources, _ := filepath.Glob(filepath.Join(zlib, "*.c"))
	compile := []string{"cc", "-O0", "-w", "-DHAVE_UNISTD_H", "-I.", "-I" + zlib}
	command(t, dir, pnacl, slices.Concat(compile, []string{"-c", "squeeze/slurp.c"}, sources)...)
	command(t, dir, pnacl, "ar", "rcs", "libslurp.a", "slurp.o")
	objects := []string{"ar", "rcs", "libz.a"}
	for _, file := range sources {
		objects = append(objects, strings.TrimSuffix(filepath.Base(file), ".c")+".o")
	}
	command(t, dir, pnacl, objects...)
	command(t, dir, pnacl, append(compile, "squeeze/squeeze.c", "libslurp.a", "libz.a", "-o", "squeeze.pexe")...)
	for _, output := range []string{"release", "release.tar.gz"} {
		command(t, dir, pnacl, "bundle", "-O0", "--version=1.0", "--data=squeeze/sample.txt=squeeze/sample.txt", "-o", output, "squeeze.pexe")
		command(t, dir, "diff", "-r", output, w.path("bazel-bin/squeeze/"+output))
	}
	contains(t, command(t, dir, pnacl, "run", "--arch=riscv64", "release", "/data/squeeze/sample.txt"), squeezed)
}

const squeezed = "squeeze/sample.txt: 309 -> "

func checkHermetic(t *testing.T, spawns []spawn) {
	// For each kind of action: the most inputs, and what it must and must not be given.
	limits := map[string]struct {
		inputs     int
		has, lacks string
	}{
		"PnaclCompile":     {400, "bin/clang", "bin/(opt|llc)|libc\\.a|/runtime/"},
		"CppCompile":       {400, "bin/clang", "bin/(opt|llc)|libc\\.a|/runtime/"},
		"PnaclArchive":     {30, "\\.o$", "pnacl_llvm|pnacl_sysroot"},
		"CppArchive":       {30, "\\.o$", "pnacl_llvm|pnacl_sysroot"},
		"PnaclLink":        {40, "lib/libc\\.a", "bin/(clang|llc)|\\.h$"},
		"PnaclTranslate":   {30, "/runtime/", "libc\\.a|\\.h$"},
		"PnaclBindC":       {50, "\\.module$", "bin/(opt|llc)|libc\\.a|/runtime/"},
		"PnaclBindGo":      {10, "\\.module$", "pnacl_llvm|libc\\.a|/runtime/"},
		"PnaclLinkLibrary": {400, "bin/clang", "bin/llc|/runtime/"},
		"PnaclBundle":      {40, "\\.(nexe|module)$", "bin/clang|libc\\.a"},
		"PnaclSysroot":     {80, "musl.*tar", "qemu"},
	}
	absolute := regexp.MustCompile(`(^|^-\w+|[=,:@])/`)
	compiled := map[string]int{}
	for _, s := range spawns {
		limit, ours := limits[s.Mnemonic]
		if !ours || strings.Contains(slices.Min(s.ListedOutputs), "/host_test/") { // the machine's own compiler builds that
			continue
		}
		name := summary([]spawn{s})[0]
		words := slices.Clone(s.CommandArgs)
		for _, variable := range s.EnvironmentVariables {
			// Bazel itself sets PWD for its C++ actions.
			if entry := variable.Name + "=" + variable.Value; strings.HasPrefix(entry, "PNACL_") {
				words = append(words, entry)
			} else if entry != "PATH=none" && entry != "PWD=/proc/self/cwd" {
				t.Errorf("%s has %s in its environment", name, entry)
			}
		}
		if i := slices.IndexFunc(words, absolute.MatchString); i >= 0 {
			t.Errorf("%s has an absolute path: %s", name, words[i])
		}
		var inputs []string
		for _, input := range s.Inputs {
			inputs = append(inputs, input.Path)
			if strings.HasSuffix(input.Path, "/adler32.c") {
				compiled[s.Mnemonic]++
			}
		}
		isCxx := strings.Contains(name, "words") || s.Mnemonic == "CppCompile" // a cc_toolchain has one set of files
		if usesLibcxx := slices.ContainsFunc(inputs, regexp.MustCompile("pnacl_libcxx").MatchString); usesLibcxx != isCxx && (usesLibcxx || s.Mnemonic == "PnaclLink") {
			t.Errorf("%s: libc++ is an input: %v", name, usesLibcxx)
		}
		if len(inputs) > limit.inputs && !isCxx {
			t.Errorf("%s has %d inputs, over %d", name, len(inputs), limit.inputs)
		}
		if !slices.ContainsFunc(inputs, regexp.MustCompile(limit.has).MatchString) {
			t.Errorf("%s has no input like %s", name, limit.has)
		}
		if i := slices.IndexFunc(inputs, regexp.MustCompile(limit.lacks).MatchString); i >= 0 {
			t.Errorf("%s has the needless input %s", name, inputs[i])
		}
	}
	if compiled["PnaclCompile"] != 1 {
		t.Errorf("adler32.c was compiled %d times for two programs and five ISAs", compiled["PnaclCompile"])
	}
}

func checkIncremental(t *testing.T, w *workspace) {
	const release = "//squeeze:release"
	rebuilds := func(change string, want ...string) {
		t.Helper()
		got := summary(w.logged(t, "build", release, "--noremote_accept_cached"))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("after %s (-want +got):\n%s", change, diff)
		}
	}
	w.edit(t, "squeeze/BUILD.bazel", `version =`, `archs = ["arm"], version =`)
	w.edit(t, "squeeze/BUILD.bazel", `"slurp.h"`, `"slurp.h", "spare.h"`)
	write(t, w.path("squeeze/spare.h"), "")
	w.bazel(t, "build", release)

	write(t, w.path("squeeze/spare.h"), "#error no source includes this\n")
	rebuilds("editing a header that nothing includes")
	w.edit(t, "squeeze/slurp.c", `"rb"`, `"r"`)
	rebuilds("editing one source", "PnaclArchive libslurp.a", "PnaclBundle release", "PnaclBundle release.tar.gz",
		"PnaclCompile slurp.c.o", "PnaclLink squeeze.pexe", "PnaclTranslate squeeze.arm.nexe")
	w.edit(t, "squeeze/BUILD.bazel", `["arm"]`, `["arm", "riscv64"]`)
	rebuilds("adding an ISA", "PnaclBundle release", "PnaclBundle release.tar.gz", "PnaclTranslate squeeze.riscv64.nexe")
	w.edit(t, "squeeze/slurp.h", "#endif", "// A comment.\n#endif")
	rebuilds("editing a comment in a header", "PnaclCompile slurp.c.o", "PnaclCompile squeeze.c.o")
}

func checkRun(t *testing.T, w *workspace) {
	contains(t, w.bazel(t, "run", "//squeeze"), squeezed)
	contains(t, w.bazel(t, "run", "//cases:imported_cat", "--", "/data/cases/input.txt"), "read from the runfiles")

	testenv.Tool(t, "gdb")
	gdb := "--run_under=gdb -nx -batch -ex 'break cat.c:5' -ex run -ex 'print argv[i]' -ex continue --args"
	contains(t, w.bazel(t, "run", "-c", "dbg", gdb, "//cases:cat"), "main (argc=2", `FILE *file = fopen(argv[i], "r");`, `"cases/input.txt"`, "read from the runfiles")

	// The program sees the user's files only when they are granted.
	contains(t, w.fails(t, "run", "//cases:cat", "--", w.path("WORKSPACE")), "read from the runfiles", "WORKSPACE: ")
	t.Setenv("PNACL_READONLY_DIRS", ".")
	contains(t, w.bazel(t, "run", "//cases:cat", "--", w.path("WORKSPACE")), "local_repository")

	w.bazel(t, "build", "//cases:as_tool")
	contains(t, read(t, w.path("bazel-bin/cases/as_tool.txt")), "int left(void)")

	w.bazel(t, "run", "@rules_pnacl//rules:pnacl", "--", "cc", "-c", "-DPRIVATE=2", "-Icases/include", "cases/left/util.c")
	command(t, w.dir, testenv.Tool(t, "llvm-ar"), "rcs", "cases/libbitcode.a", "util.o")
	w.bazel(t, "run", "//cases:uses_bitcode")
}

func checkRelease(t *testing.T, w *workspace) {
	minisign := testenv.Tool(t, "minisign")
	command(t, w.dir, minisign, "-G", "-W", "-p", "key.pub", "-s", "key.key")
	write(t, w.path("cases/.env"), "private\n")
	write(t, w.path("cases/.env.public"), "public\n")
	w.bazel(t, "run", "//cases:everything.sign", "--", "--key", "key.key")
	command(t, w.dir, testenv.Tool(t, "unzip"), "-q", "everything-signed.zip", "-d", "unpacked")
	command(t, w.dir, minisign, "-V", "-p", "key.pub", "-m", "unpacked/cats-1.10/manifest.yaml")
	contains(t, read(t, w.path("unpacked/cats-1.10/manifest.yaml")), "cats", "1.10", "x86-64-v3", "hello.pexe", "données 1.txt", "input.txt", "optimization: 2")
	if private, _ := filepath.Glob(w.path("unpacked/cats-1.10/data/cases/.env*")); len(private) != 1 || filepath.Base(private[0]) != ".env.public" {
		t.Errorf("of the private files, the bundle has %q", private)
	}
	for _, path := range []string{"cases/input.txt", "/data/cases/input.txt"} {
		contains(t, command(t, w.dir, testenv.Driver(t), "run", "--trust=key.pub", "--program=cat", "everything-signed.zip", path), "read from the runfiles")
	}
	w.bazel(t, "run", "//cases:everything.verify", "--", "--retranslate")

	// With -c opt the release is the same, and so it keeps its signature.
	command(t, w.dir, minisign, "-G", "-W", "-p", "second.pub", "-s", "second.key")
	w.bazel(t, "run", "-c", "opt", "//cases:everything.sign", "--", "--key", "second.key")
	command(t, w.dir, testenv.Driver(t), "verify", "--trust=key.pub", "everything-signed.zip")

	write(t, w.path("cases/.env.public"), read(t, w.path("key.key")))
	contains(t, w.fails(t, "build", "-c", "opt", "//cases:everything"), "would include the secret key (minisign)")
}

func checkMistakes(t *testing.T, w *workspace) {
	command(t, w.dir, testenv.Tool(t, "clang"), "-c", "-DPRIVATE=2", "-Icases/include", "cases/left/util.c")
	command(t, w.dir, testenv.Tool(t, "llvm-ar"), "rcs", "cases/libnative.a", "util.o")
	contains(t, w.fails(t, "test", "--keep_going", "--test_output=errors", "//cases:wrong_arch", "//cases:uses_native",
		"//cases:archive_in_srcs", "//cases:differs_test", "//cases:violates_test", "//cases:fails_test",
		"//cases:undeclared", "//cases:exports_nothing"),
		"exports nothing. Name its headers in export_hdrs",
		`archs has "x86_64", which is no ISA. Did you mean "x86-64"?`,
		"libnative.a(util.o)", "native",
		"srcs has cases/libnative.a, which is not C",
		"--- PASS x86-64\n--- FAIL arm: line 2 of its output is \"noise ",
		"with \\result = 1, x = 1\n--- FAIL arm: pnacl check: exit status 1",
		"--- FAIL x86-64: exit status 3",
		"'parts.h' file not found")
	contains(t, w.fails(t, "build", "--spawn_strategy=local", "//cases:undeclared"),
		"cases/left/util.c includes cases/include/parts.h, which its rule does not declare")
}
