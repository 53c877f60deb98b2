package release

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestVerifyAndInspectTakeAURL(t *testing.T) {
	u := newUser(t).withoutLLVM()
	u.pnacl("export", "-o", "dist.zip", "dist").prints("")
	url, stop := u.nginx()
	for _, route := range []string{"/dist", "/dist/manifest.yaml", "/dist/probe.nmf", "/dist.zip"} {
		u.pnacl("verify", "--trust", "release.pub", url+route+"?token=1").succeeds().says(url + route + ": ok: 9 files match the manifest, signed by")
		u.pnacl("inspect", url+route).prints(u.pnacl("inspect", "dist").stdout)
	}
	u.pnacl("verify", url+"/probe.pexe").succeeds().says("a pexe of ABI")
	u.pnacl("inspect", url+"/dist/arm/probe.nexe").succeeds().says("_start")
	u.pnacl("validate", url+"/dist").succeeds().says("arm/probe.nexe: ok")
	u.requests(url)
	u.pnacl("verify", url+"/dist").succeeds()
	u.equal(1, strings.Count(strings.Join(u.requests(url), " "), "arm/probe.nexe"))

	// What a client has cached hides nothing.
	u.pnacl("run", url+"/dist").prints("hello\n")
	u.flip("dist/x86-64-v3/probe.nexe")
	u.check(os.Remove(u.path("dist" + dataFile)))
	u.pnacl("verify", url+"/dist").fails(url+"/dist/x86-64-v3/probe.nexe: its SHA-256", ".txt: the server answers 404")
	u.pnacl("verify", "--trust", "other.pub", url+"/dist.zip").fails("but you trust")
	stop()
	u.pnacl("verify", url+"/dist").fails("connection refused")
}

func TestUpdatingAnArchiveOnNginx(t *testing.T) {
	u := newUser(t).with("PNACL_CACHE=" + t.TempDir()).withoutLLVM()
	url, _ := u.nginx()
	run := func(downloads bool) result {
		t.Helper()
		u.check(os.Truncate(u.path("sizes.log"), 0))
		r := u.pnacl("run", "--trust", "release.pub", url+"/app.tar.gz", "cat", dataFile)
		u.requests(url)
		sent := 0
		for size := range strings.FieldsSeq(u.read("sizes.log")) {
			n, _ := strconv.Atoi(size)
			sent += n
		}
		if (sent >= len(u.read("app.tar.gz"))) != downloads {
			t.Errorf("nginx sent %d bytes", sent)
		}
		return r
	}
	for _, version := range []string{"2.0", "2.1"} {
		u.pnacl("sign", "--key", "release.key", "--version", version, "-o", "app.tar.gz", "dist").prints("")
		run(true).prints("shipped\n")
		run(false).prints("shipped\n")
	}
	u.check(os.Truncate(u.path("app.tar.gz"), 5000))
	run(true).gives(0, "shipped\n").says("cut short", "the copy from the last visit, probe 2.1")
}
