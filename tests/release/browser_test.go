package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

const probeWasm = "wasm32/probe.wasm"

func TestABundleForWasm32(t *testing.T) {
	u := newUser(t)
	u.bundle("site", "--arch", "wasm32", "--sign", "release.key").prints("")
	u.pnacl("bundle", "--add-arch", "wasm32", "--sign", "release.key", "dist").prints("")
	u.sameFolders("site", "dist")
	u.equal(2, u.manifest("dist").Format)
	u.tool("cat", "dist/web/js-yaml/LICENSE", "dist/web/browser_wasi_shim/LICENSE-MIT").succeeds().says("Permission is hereby granted")
	u.pnacl("verify", "--retranslate", "dist").succeeds().says("each nexe is what its pexe translates to")

	u = u.withoutLLVM()
	u.pnacl("run", "--arch", "wasm32", "--trust", "release.pub", "dist", "cat", relativeData).prints("shipped\n")
	u.pnacl("run", "--arch", "wasm32", "dist", "write", dataFile).gives(1, "")
	u.pnacl("validate", "dist").succeeds().says(probeWasm + ": ok: valid WebAssembly")
	u.pnacl("verify", "dist/"+probeWasm).fails("is WebAssembly")
	var inspection bundle.Inspection
	u.decode(u.pnacl("inspect", "--json", "--top", "1000", "dist/"+probeWasm).succeeds().stdout, &inspection)
	sizes := inspection.Files[0]
	u.equal([]any{"wasm32", true, true}, []any{sizes.Target, sizes.Debug > 0, slices.ContainsFunc(sizes.Largest, func(f bundle.FunctionSize) bool { return f.Name == "_start" })})

	u.pnacl("export", "--per-isa", "out", "--oci", "image", "--sign", "release.key", "dist").prints("")
	u.pnacl("run", "--arch", "wasm32", "--trust", "release.pub", "out/probe-wasm32.tar.gz").prints("hello\n")
	for archive, want := range map[string][2]bool{"wasm32": {true, false}, "arm": {false, true}} {
		listing := u.tool("tar", "tf", "out/probe-"+archive+".tar.gz").succeeds().stdout
		u.equal(want, [2]bool{strings.Contains(listing, "/index.html"), strings.Contains(listing, "/bin/")})
	}
	u.pnacl("export", "--oci", "none", "out/probe-wasm32.tar.gz").fails("no nexes for a platform of containers")

	module := u.read("dist/" + probeWasm)
	u.forge(probeWasm, strings.Replace(module, "\x60\x00\x00", "\x60\x00\x01", 1)) // a type that is cut short
	for command, status := range map[string]int{"verify": 1, "validate": 1, "export -o none": 1, "run --arch wasm32": 125} {
		u.equal(status, u.pnacl(append(strings.Fields(command), "dist")...).says("not a valid WebAssembly module").status)
	}
	u.forge(probeWasm, u.read("dist/arm/probe.nexe"))
	u.pnacl("run", "--arch", "wasm32", "dist").fails(probeWasm, "WebAssembly")
	u.forge("x86-64/probe.nexe", module)
	u.pnacl("run", "--arch", "x86-64", "dist").fails("x86-64/probe.nexe")
}

func TestAPageOfTheUsers(t *testing.T) {
	u := newUser(t)
	build := func(u *user, flags ...string) result {
		return u.pnacl(slices.Concat([]string{"bundle", "--arch", "wasm32", "-o", "out", "probe.pexe"}, flags)...)
	}
	u.write("my site/.env", "")
	build(u, "--page", "my site").fails("must be a folder with an index.html")
	u.write("my site/index.html", "<!doctype html>mine")
	u.write("pnacl.yaml", "page: my site\n")
	build(u, "--config", "pnacl.yaml").succeeds().says("left out of the page as private: my site/.env")
	u.sameFiles("my site/index.html", "out/index.html")
	u.equal([]bool{true, false}, []bool{slices.Contains(u.files("out"), "web/loader.js"), slices.Contains(u.files("out"), "web/page.js")})
	url, _ := u.serve()
	u.pnacl("verify", url+"/out/").succeeds()
	u.bundle("native", "--page", "my site").fails("a page comes only with wasm32")
	for _, name := range []string{"web/loader.js", "manifest.yaml", "probe.pexe", "riscv64/probe.nexe", "data"} {
		site := "site for " + strings.ReplaceAll(name, "/", "")
		u.write(site+"/index.html", "")
		u.write(site+"/"+name, "")
		build(u, "--page", site).fails(name + " cannot be part of the page")
	}

	offline := u.withNewCache().with("PNACL_DISTDIR=", "PATH=")
	build(offline, "--libc-notices=false").fails("cannot download the npm package", "PNACL_DISTDIR", "--web=false")
	build(offline, "--libc-notices=false", "--web=false").prints("")
	u.equal([]any{1, 0}, []any{u.manifest("out").Format, len(u.manifest("out").Web)})
}

func TestWasm32WithThreadsAndALibrary(t *testing.T) {
	testenv.Long(t)
	u := newUser(t)
	u.write("threads.c", `#include <pthread.h>
static void *same(void *argument) { return argument; }
int main(void) { pthread_t t; void *result; return pthread_create(&t, 0, same, (void *)7) || pthread_join(t, &result) ? 1 : (int)result; }`)
	u.write("sum.c", "int add(int a, int b) { return a + b; }\n")
	u.pnacl("cc", "-O1", "threads.c", "-o", "threads.pexe").succeeds()
	u.pnacl("cc", "-O1", "--library", "-Wl,--export=add", "sum.c", "-o", "sum.pexe").succeeds()
	u.pnacl("run", "--arch", "wasm32", "dist").prints("hello\n")
	u.pnacl("bundle", "--arch", "x86-64", "-o", "native", "threads.pexe").prints("")
	u.pnacl("run", "--arch", "wasm32", "native").gives(7, "")
	u.pnacl("bundle", "--arch", "wasm32", "-o", "out", "threads.pexe", "probe.pexe", "sum.pexe").succeeds().says("in a browser, threads cannot start a thread")
	modules := slices.DeleteFunc(u.files("out"), func(name string) bool { return !strings.HasSuffix(name, ".wasm") })
	u.equal([]string{probeWasm, "wasm32/sum.wasm", "wasm32/threads.wasm", "wasm32-threads/threads.wasm"}, modules)
	u.withoutLLVM().pnacl("run", "--arch", "wasm32", "out").gives(7, "")
	u.withoutLLVM().pnacl("verify", "out").succeeds()

	for given, refusal := range map[string]string{
		"threads/wasm32=out/wasm32-threads/threads.wasm": "it is a module for wasm32-threads, not for wasm32",
		"threads/wasm32=out/wasm32/sum.wasm":             "it is a library's module",
		"sum/wasm32=out/wasm32/threads.wasm":             "it is a program, but sum is a library",
	} {
		u.pnacl("bundle", "--arch", "wasm32", "--nexe", given, "-o", "other", "threads.pexe", "sum.pexe").fails(refusal)
	}
}

func TestWasm32DebugInformationKeptApart(t *testing.T) {
	u := newUser(t)
	u.pnacl("bundle", "--arch", "wasm32", "--web=false", "--debug-output", "symbols", "-o", "lean", "probe.pexe").prints("")
	u.equal(false, strings.Contains(u.read("lean/"+probeWasm), "probe.c"))
	id := u.manifest("lean").Programs[0].Nexes[0].BuildID
	u.tool("llvm-dwarfdump", "--name", "obey", "symbols/.build-id/"+id[:2]+"/"+id[2:]+".debug").succeeds().says("probe.c")
	u.pnacl("verify", "--retranslate", "--debug-dir", "symbols", "lean").succeeds()
	u.withoutLLVM().pnacl("run", "--arch", "wasm32", "lean").prints("hello\n")
}
