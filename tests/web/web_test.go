// Package web runs bundles in headless Chromium. The checks are in the scripts of testdata, for Node.js's test runner.
package web

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var all = flag.Bool("all", false, "run all checks of the loader, and not only a few")

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PNACL="+testenv.Driver(t), "PNACL_DISTDIR="+testenv.DistDir(t),
		"CHROMIUM="+testenv.Tool(t, "chromium"), "NODE_MODULES="+testenv.NodeModules(t), fmt.Sprint("ALL=", *all))
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
}

func inCheckout(t *testing.T, path string) string { return filepath.Join(testenv.Root(t), path) }

// browse runs a script of testdata in dir.
func browse(t *testing.T, dir, script string) {
	t.Helper()
	run(t, dir, testenv.Tool(t, "node"), "--test-reporter=spec", inCheckout(t, "tests/web/testdata/"+script))
}

// With SCREENSHOT set to a path, it also saves a picture of the page.
func TestExample(t *testing.T) {
	testenv.Long(t)
	dir := t.TempDir()
	run(t, dir, inCheckout(t, "examples/web/build"), ".")
	browse(t, dir, "example.mjs")
}

func TestLoader(t *testing.T) {
	testenv.Long(t)
	dir := t.TempDir()
	run(t, dir, testenv.Driver(t), "cc", "-O1", "-g", "-Wall", "-Wextra", "-Werror", inCheckout(t, "tests/web/testdata/probe.c"), "-o", "probe.pexe")
	browse(t, dir, "loader.mjs")
}
