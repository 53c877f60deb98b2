package bazel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

const checksum = "300286872" // the Adler-32 of "Wikipedia"

var hostTestOutput = []string{"adler32: " + checksum, "survived: "}

func checkSandboxedLibraries(t *testing.T, w *workspace) {
	pnacl := testenv.Driver(t)
	bundle := w.path("bazel-bin/sandboxed/release.tar.gz")
	command(t, w.dir, pnacl, "verify", "--retranslate", bundle)
	contains(t, command(t, w.dir, pnacl, "call", bundle, "adler32", "1", "Wikipedia", "9"), checksum)
	contains(t, read(t, w.path("bazel-bin/sandboxed/release/licenses/LICENSE")), "Mark Adler")

	contains(t, command(t, w.dir, pnacl, "inspect", "bazel-bin/cases/mixed"), "x86-64-v2/cat.nexe", "x86-64/plugin.module")

	// Only debug information has these types, though the build has no -g.
	modules, _ := filepath.Glob(w.path("bazel-bin/cases/imported_plugin.*.module"))
	if len(modules) != 1 {
		t.Fatalf("the modules are %q, want the host's", modules)
	}
	contains(t, command(t, w.dir, pnacl, "call", modules[0]), "scaled_sum(struct point p)")
	bound := t.TempDir()
	command(t, w.dir, pnacl, "bind", "--lang=go", "--arch=host", "-O0", "-o", bound, "bazel-bin/cases/plugin.pexe")
	contains(t, read(t, filepath.Join(bound, "bindings.go")), "func WithLogPoint(", "func WithHostOffset(")
}

func checkBindingsForAnotherCPU(t *testing.T, w *workspace) {
	w.bazel(t, "build", "--platforms=//cases:linux_aarch64", "//cases:greeter_cc.files")
	files := w.path("bazel-bin/cases/greeter_cc.files")
	contains(t, read(t, files+"/greeter_sandbox.h"), "greeter_sandbox_greeting_length(")
	contains(t, command(t, files, testenv.Tool(t, "llvm-readelf"), "-h", "aarch64/libgreeter_sandbox.a"), "AArch64")
}

// The local registry has neither rules_go nor, for Bazel 9, rules_cc. So the compilers take the rules' outputs directly.
func checkHostsWithoutTheirRules(t *testing.T, w *workspace) {
	dir, files := t.TempDir(), w.path("bazel-bin/sandboxed/zlib_cc.files")
	archives, _ := filepath.Glob(filepath.Join(files, "*/libzlib_sandbox.a"))
	command(t, dir, testenv.Tool(t, "gcc"), append([]string{"-I" + files, w.path("sandboxed/host_test.c"), "-pthread", "-o", "host"}, archives...)...)
	contains(t, command(t, dir, "./host"), hostTestOutput...)

	if err := os.CopyFS(filepath.Join(dir, "zlib"), os.DirFS(w.path("bazel-bin/sandboxed/zlib_go"))); err != nil {
		t.Fatal(err)
	}
	root := testenv.Root(t)
	write(t, filepath.Join(dir, "main.go"), read(t, w.path("sandboxed/main.go")))
	write(t, filepath.Join(dir, "go.sum"), read(t, filepath.Join(root, "go.sum")))
	write(t, filepath.Join(dir, "go.mod"), fmt.Sprintf("module example.com/app\n\ngo 1.26.0\n\n"+
		"require github.com/rules-pnacl/pnacl v0.0.0\n\nreplace github.com/rules-pnacl/pnacl => %q\n", root))
	contains(t, command(t, dir, "go", "run", "-mod=mod", "main.go"), "adler32: "+checksum)
}
