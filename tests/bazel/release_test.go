package bazel_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// checkShipping takes the package in testdata/shipping through each step of a release.
func checkShipping(t *testing.T, w *workspace) {
	const release, greeting = "//shipping:release", "hello from a cc_library\nshipped\n"
	pnacl := testenv.Driver(t)
	copyFiles(t, "testdata/shipping", w.path("shipping"))
	write(t, w.path("status"), "#!/bin/sh\necho STABLE_VERSION 4.2\n")
	command(t, w.dir, "chmod", "+x", "status")
	status := "--workspace_status_command=" + w.path("status")
	manifest := func() string { return read(t, w.path("bazel-bin/shipping/release/manifest.yaml")) }

	w.bazel(t, "build", "-c", "opt", status, release)
	contains(t, manifest(), "version: unstamped")
	contains(t, w.bazel(t, "run", release+".run"), greeting)
	contains(t, w.fails(t, "test", "--test_output=all", release+".test", "//shipping:release_test", "//shipping:wrong_test"),
		"--- PASS arm", "--- FAIL x86-64: its output is not that of greeting.txt", "2 tests pass and 1 fails")

	command(t, w.dir, testenv.Tool(t, "minisign"), "-G", "-W", "-p", "ship.pub", "-s", "ship.key")
	contains(t, w.fails(t, "run", release+".sign", "--", "--key", "ship.key"), "{STABLE_VERSION}, for which there is no value")
	w.bazel(t, "run", status, release+".sign", "--", "--key", "ship.key")
	contains(t, w.bazel(t, "run", status, release+".verify", "--", "--trust", "ship.pub", "--retranslate"),
		"release-signed.tar.gz: ok", "each nexe is what its pexe translates to", "signed by the trusted key")
	command(t, w.dir, "tar", "xf", "release-signed.tar.gz")

	w.bazel(t, "build", status, release+".debug", release+".oci", release+".archives")
	symbols := w.path("bazel-bin/shipping/release.debug")
	contains(t, command(t, w.dir, testenv.Tool(t, "gdb-multiarch"), "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set debug-file-directory "+symbols,
		"-ex", "info line app.c:7", "-ex", "info line greet.c:3", "app-4.2/arm/app.nexe"), `shipping/app.c" starts at`, `shipping/greet.c" starts at`)
	shipped := command(t, w.dir, "sh", "-c", `find app-4.2 -type f -print -exec cat {} + && "$0" -o - app-4.2/app.pexe`, testenv.Tool(t, "llvm-dis"))
	if strings.Contains(shipped, "app.c") || strings.Contains(shipped, ".build-id/") {
		t.Error("debug information is shipped")
	}
	contains(t, read(t, w.path("app-4.2/licenses/sbom.spdx.json")), `"musl"`, "pkg:generic/greet@1.0")
	contains(t, command(t, w.dir, testenv.Tool(t, "skopeo"), "inspect", "oci:bazel-bin/shipping/release.oci:4.2"), "PNACL_READONLY_DIRS=/data")
	dir := t.TempDir()
	command(t, dir, "tar", "xf", w.path("bazel-bin/shipping/release.archives/app-x86-64.tar.gz"))
	contains(t, command(t, dir, filepath.Join(dir, "app-4.2/bin/app")), greeting)
	w.bazel(t, "run", status, release+".export", "--", "--per-isa", "downloads", "--sign", "ship.key")
	command(t, w.dir, pnacl, "verify", "--trust=ship.pub", "downloads/app-arm.tar.gz")

	if err := os.Truncate(w.path("release-signed.tar.gz"), 1000); err != nil {
		t.Fatal(err)
	}
	contains(t, w.fails(t, "run", status, release+".verify"), "release-signed.tar.gz: the archive is cut short")
}

func checkWasm32(t *testing.T, w *workspace) {
	copyFiles(t, "testdata/shipping", w.path("shipping"))
	w.bazel(t, "test", "-c", "opt", "--test_output=errors", "//shipping:site", "//shipping:site_test", "//shipping:app_test", "//shipping:app_test.wasm32.wasm")
	for _, test := range []string{"site_test", "app_test"} {
		contains(t, read(t, w.path("bazel-testlogs/shipping/"+test+"/test.log")), "--- PASS wasm32")
	}
	contains(t, read(t, w.path("bazel-bin/shipping/site/manifest.yaml")), "wasm32/whole.wasm", "index.html", "web/browser_wasi_shim/wasi.js")
}
