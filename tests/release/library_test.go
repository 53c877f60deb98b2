package release

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
)

const librarySource = `#include <fcntl.h>
#include <unistd.h>
int add(int a, int b) { return a + b; }
int first_byte(const char *path) {
  char c;
  return read(open(path, O_RDONLY), &c, 1) == 1 ? c : -1;
}
`

func TestLibraryBundle(t *testing.T) {
	u := newUser(t)
	u.write("sum.c", librarySource)
	u.write("NOTICE_test.go", "package main\n")
	link := []string{"cc", "--library", "-O1", "-g", "-Wl,--export=add,--export=first_byte", "sum.c", "-o"}
	u.pnacl(append(link, "sum.pexe")...).prints("")
	flags := []string{"bundle", "--arch", "x86-64", "--data", "assets", "--notice", "NOTICE_test.go", "--split-debug"}
	u.pnacl(append(flags, "-o", "lib", "sum.pexe")...).prints("")
	u.pnacl("bundle", "--add-arch", "arm", "--sign", "release.key", "lib").prints("")
	u.pnacl("sign", "--key", "release.key", "-o", "lib.zip", "lib").prints("")

	// The same interface, and another result.
	u.replace("sum.c", "a + b", "a - b")
	u.pnacl(append(link, "difference.pexe")...).prints("")
	u.pnacl("translate", "--arch", "x86-64", "difference.pexe").prints("")

	step := func(name string, check func(u *user)) { t.Run(name, func(t *testing.T) { check(userIn(t, u.dir)) }) }
	step("layout", func(u *user) {
		m := u.manifest("lib")
		u.equal([]int{2, 0, 1}, []int{m.Format, len(m.Programs), len(m.Libraries)})
		u.equal(1, u.manifest("dist").Format)
		for name, want := range map[string]bool{"sum.pexe": true, "x86-64/sum.module": true, "arm/sum.module": true, "sum.nmf": false} {
			u.equal(want, slices.Contains(u.files("lib"), name))
		}
		u.tool("sh", "-c", "cd lib && sha256sum --strict -c SHA256SUMS").succeeds()
		u.pnacl("verify", "--trust", "release.pub", "--retranslate", "lib.zip").succeeds().says("all machine code is what its pexe translates to")
		u.pnacl("inspect", "--top", "1000", "lib").succeeds().says("Largest functions of arm/sum.module", "  first_byte\n")
	})
	step("call", func(u *user) {
		server := httptest.NewServer(http.FileServer(http.Dir(u.dir)))
		defer server.Close()
		for _, route := range []string{"lib", "lib/manifest.yaml", "lib.zip", server.URL + "/lib/"} {
			u.withoutLLVM().pnacl("call", "--trust", "release.pub", route, "add", "2", "3").prints("5\n")
		}
		u.pnacl("call", "--trust", "release.pub", "lib", "first_byte", dataFile).prints("115\n")
		u.pnacl("call", server.URL+"/sum.pexe").fails("is no bundle")
		u.pnacl("call", "--trust", "other.pub", "lib", "add", "2", "3").fails("but you trust")
		u.pnacl("call", "--trust", "release.pub", "sum.pexe", "add", "2", "3").fails("is no bundle")
	})
	step("updates", func(u *user) {
		url, _ := u.serve()
		u = u.with("PNACL_CACHE=" + t.TempDir())
		call := func(flags ...string) result {
			return u.pnacl(slices.Concat([]string{"call", "--trust", "release.pub"}, flags, []string{url + "/site", "add", "2", "3"})...)
		}
		publish := func(pexe, module string) {
			userIn(t, u.dir).pnacl("bundle", "--arch", "x86-64", "--nexe", "sum/x86-64="+module, "--sign", "release.key", "-o", "site", "sum="+pexe).prints("")
		}
		publish("sum.pexe", "lib/x86-64/sum.module")
		call().prints("5\n")
		publish("difference.pexe", "difference.module")
		u.flip("site/x86-64/sum.module")
		call().gives(0, "5\n").says("the copy from the last visit")
		call("--no-fallback").fails("its SHA-256")
		u.flip("site/x86-64/sum.module")
		call().prints("-1\n")
		publish("sum.pexe", "lib/x86-64/sum.module")
		call().fails("an earlier build")
	})
	step("a module needs no key, but must be valid", func(u *user) {
		u.pnacl("bundle", "--arch", "x86-64", "--nexe", "sum/x86-64=difference.module", "--sign", "release.key", "-o", "odd", "sum.pexe").prints("")
		u.pnacl("call", "--trust", "release.pub", "odd", "add", "2", "3").prints("-1\n")
		u.withoutLLVM().pnacl("call", "odd", "add", "2", "3").prints("-1\n")
		u.pnacl("verify", "--retranslate", "odd").fails("sum.module: it is not what its pexe translates to")
		altered, _ := u.altered("odd/x86-64/sum.module", systemCalls["x86-64"].code)
		u.rehash("odd", "x86-64/sum.module", altered)
		for _, command := range []string{
			"call odd add 2 3", "call odd/x86-64/sum.module add 2 3", "verify odd",
			"bind --lang go --arch x86-64 -o refused odd", "bind --lang c --arch x86-64 -o refused odd",
			"bundle --arch x86-64 --nexe sum/x86-64=odd/x86-64/sum.module -o refused sum.pexe",
		} {
			u.pnacl(strings.Fields(command)...).fails("its code is not valid", "(rule instruction)")
		}
		u.pnacl("sign", "--key", "release.key", "odd").succeeds()
		u.flip("odd/x86-64/sum.module")
		u.pnacl("call", "--trust", "release.pub", "odd", "add", "2", "3").fails("sum.module: its SHA-256")
	})
	step("bind", func(u *user) {
		bind := []string{"bind", "--lang", "go", "--trust", "release.pub", "-o", "bound", "lib.zip"}
		u.withoutLLVM().pnacl(bind...).fails("the bundle has no module for")
		u.withoutLLVM().pnacl(append(bind, "--arch", "x86-64,arm")...).succeeds().says("do not hold the bundle's data")
		u.sameFiles("lib/arm/sum.module", "bound/arm.module")
		u.equal([]string{"NOTICE_test.go.txt", "musl.txt"}, u.files("bound/licenses"))
	})
	step("libraries and programs", func(u *user) {
		u.pnacl("run", "lib").fails("sum is a library, and has no main", "pnacl call", "pnacl bind")
		u.pnacl("call", "dist", "main").fails("probe is a program, not a library", "pnacl run")
		u.pnacl("bundle", "--arch", "x86-64", "--variant", "x86-64-v3", "-o", "both", "sum.pexe", "probe.pexe", "difference.pexe").prints("")
		u.pnacl("run", "both").prints("hello\n")
		u.pnacl("run", "--program", "sum", "both").fails("sum is a library")
		u.pnacl("call", "both", "add", "2", "3").prints("5\n")
		u.pnacl("call", "--library", "difference", "both", "add", "2", "3").prints("-1\n")
		u.pnacl("call", "--library", "product", "both").fails(`no library "product"`, "it has sum, difference")

		bad := []string{"bundle", "--arch", "x86-64", "-o", "bad"}
		u.pnacl(append(bad, "--nexe", "sum/x86-64=dist/x86-64/probe.nexe", "sum.pexe")...).fails("it is a nexe, which is a program")
		u.pnacl(append(bad, "--nexe", "probe/x86-64=difference.module", "probe.pexe")...).fails("it is a library's module")
		u.pnacl(append(bad, "--variant", "riscv32-ami", "sum.pexe")...).fails("runs only whole programs")
		if _, err := os.Stat(u.path("bad")); err == nil {
			u.Error("a refused bundle was written")
		}
	})
}
