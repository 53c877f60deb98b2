package release

import (
	"strings"
	"testing"
)

func TestDebugInformationKeptApart(t *testing.T) {
	u := newUser(t)
	bundle := func(flags ...string) result {
		return u.pnacl(append([]string{"bundle", "--arch", "x86-64", "-o", "lean", "probe.pexe"}, flags...)...)
	}
	bundle("--debug-output", "symbols").prints("")
	u.pnacl("bundle", "--add-arch", "arm", "lean").fails("give --debug-output")
	u.pnacl("bundle", "--add-arch", "arm", "--debug-output", "symbols", "lean").prints("")
	for _, name := range u.files("lean") {
		if text := u.read("lean/" + name); strings.Contains(text, "probe.c") || strings.HasSuffix(name, ".debug") {
			t.Errorf("%s holds debug information", name)
		}
	}
	for pexe, want := range map[string]bool{"probe.pexe": true, "lean/probe.pexe": false} {
		u.equal(want, strings.Contains(u.tool("llvm-dis", "-o", "-", pexe).succeeds().stdout, "probe.c"))
	}
	for _, arch := range []string{"x86-64", "arm", "x86-32"} {
		u.pnacl("run", "--arch", arch, "lean").prints("hello\n")
	}
	for _, arch := range []string{"x86-64", "arm"} {
		u.tool("gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set debug-file-directory "+u.path("symbols"),
			"-ex", "info line probe.c:23", "lean/"+arch+"/probe.nexe").says(`probe.c" starts at`)
		u.equal(false, strings.Contains(u.tool("llvm-readelf", "-S", "lean/"+arch+"/probe.nexe").succeeds().stdout, ".debug"))
	}
	reader := u.withoutLLVM()
	reader.stdin = u.pnacl("run", "lean", "trap").stderr
	reader.pnacl("symbolize", "symbols").succeeds().says("obey at probe.c:46")

	u.pnacl("verify", "lean").succeeds()
	u.pnacl("verify", "--retranslate", "lean").fails("give --debug-dir")
	u.pnacl("verify", "--retranslate", "--debug-dir", "assets", "lean").fails("assets has no debug information of this build")
	u.pnacl("verify", "--retranslate", "--debug-dir", "symbols", "lean").succeeds().says("each nexe is what its pexe translates to")

	// A shipped pexe cannot pass for the source of another's nexes.
	u.replace("probe.c", `"hello"`, `"jello"`)
	u.pnacl("cc", "-O1", "-ffreestanding", "-nostdlib", "probe.c", "-o", "other.pexe").succeeds()
	u.rehash("lean", "probe.pexe", u.read("other.pexe"))
	u.pnacl("verify", "--retranslate", "--debug-dir", "symbols", "lean").fails("is not the bundle's probe.pexe")

	bundle("--debug-output", "lean/debug").fails("must lie outside the bundle")
	bundle("--debug-output", "symbols", "--data", "symbols").fails("the data would include the debug information")
}

func TestStamping(t *testing.T) {
	u := newUser(t)
	u.write("stable", "\ufeffSTABLE_VERSION 2.0 {N}\r\nEMPTY\r\n")
	u.write("volatile", "N 7")
	stamped := func(version string) result {
		return u.pnacl("bundle", "--arch", "x86-64", "--version", version, "--stamp", "stable", "--stamp", "volatile", "-o", "out", "probe.pexe")
	}
	stamped("{STABLE_VERSION}+{N}").prints("")
	u.equal("2.0 {N}+7", u.manifest("out").Version)
	stamped("{EMPTY}").fails("the version has {EMPTY}, for which there is no value")
}
