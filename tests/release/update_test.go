package release

import (
	"os"
	"syscall"
	"testing"
)

func TestRollingBack(t *testing.T) {
	u := newUser(t).with("PNACL_CACHE=" + t.TempDir()).withoutLLVM()
	url, _ := u.serve()
	publish := func(version string) {
		u.pnacl("sign", "--key", "release.key", "--version", version, "-o", "site", "dist").prints("")
		u.pnacl("verify", "--trust", "release.pub", "site").succeeds()
		u.tool("minisign", "-V", "-p", "release.pub", "-m", "site/manifest.yaml").succeeds().says("probe " + version)
	}
	run := func(flags ...string) result {
		return u.pnacl(append(append([]string{"run", "--trust", "release.pub"}, flags...), url+"/site/")...)
	}
	publish("2.0")
	run().prints("hello\n")
	u.pnacl("cache", "clear").prints("")
	publish("1.9")
	run().fails("probe 2.0 ran from here before, but now the server offers the older probe 1.9", "pnacl sign --version", "--forget")
	publish("2.0.1")
	run().prints("hello\n")
	publish("2.0")
	run().fails("the older probe 2.0")
	run("--forget").prints("hello\n")
	run().prints("hello\n")
}

func TestLargeDataIsStreamed(t *testing.T) {
	const size = 96 << 20
	u := newUser(t)
	u.write("assets/large", "")
	u.check(os.Truncate(u.path("assets/large"), size))
	url, _ := u.serve()
	lean := func(args ...string) {
		t.Helper()
		cmd := u.command(u.driver, args...)
		u.run(cmd).succeeds()
		if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > size*3/4 {
			t.Errorf("%q takes %d MiB for a file of %d MiB", args, peak>>20, size>>20)
		}
	}
	lean("bundle", "--arch", "x86-64", "--nexe", "probe/x86-64=dist/x86-64/probe.nexe", "--data", "assets", "--sign", "release.key", "-o", "large", "probe.pexe")
	lean("sign", "--key", "release.key", "-o", "large.tgz", "large")
	lean("verify", "large.tgz")
	store := t.TempDir()
	u = u.with("PNACL_CACHE=" + store)
	for _, route := range []string{"large", "large.tgz", url + "/large", url + "/large.tgz"} {
		lean("run", "--trust", "release.pub", route, "cat", dataFile)
		u.check(os.RemoveAll(store))
	}
}
