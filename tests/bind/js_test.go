package bind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// newNodeProject has the scripts of testdata/js, and a space and an accent in its path.
func newNodeProject(t *testing.T) module {
	m := module{t, filepath.Join(t.TempDir(), "my café")}
	if err := os.CopyFS(m.dir, os.DirFS("testdata/js")); err != nil {
		t.Fatal(err)
	}
	return m
}

func (m module) node(args ...string) {
	m.Helper()
	m.run(nil, testenv.Tool(m, "node"), append([]string{"--test-reporter=spec"}, args...)...)
}

// tsc checks the declarations too, and knows neither a browser nor Node.js.
func (m module) tsc(files ...string) {
	m.Helper()
	flags := strings.Fields("--noEmit --strict --module nodenext --target es2022 --lib es2022")
	m.run(nil, filepath.Join(testenv.NodeModules(m), ".bin/tsc"), append(flags, files...)...)
}

func TestJavaScript(t *testing.T) {
	t.Parallel()
	m, kinds := newNodeProject(t), filepath.Join(testenv.Root(t), "tests/bind/testdata/kinds/kinds")
	if err := os.CopyFS(filepath.Join(m.dir, "node_modules/@bjorn3"), os.DirFS(filepath.Join(testenv.NodeModules(t), "@bjorn3"))); err != nil {
		t.Fatal(err)
	}
	header, source := randomLibrary()
	m.write("random.h", header)
	m.write("random.c", source)
	m.pnacl("cc", "--library", "-O2", "--export-header="+kinds+".h", kinds+".c", "-o", "kinds.pexe",
		"-Wl,--export=counter,--export=greeting,--export=origin,--import=ask_host")
	m.pnacl("cc", "--library", "-O1", "--export-header=random.h", "random.c", "-o", "random.pexe")
	m.pnacl("bind", "--lang=js", "-O0", "-o", "random", "random.pexe")
	if warnings := m.pnacl("bind", "--lang=js", "-o", "kinds", "kinds.pexe"); !strings.Contains(warnings, "cannot bind too_wide") {
		t.Errorf("the warnings are %q", warnings)
	}
	m.pnacl("bind", "--lang=js", "-j1", "-o", "a/gain", "kinds.pexe")
	if !cmp.Equal(m.files("kinds"), m.files("a/gain")) {
		t.Error("a second run wrote other files")
	}
	t.Run("Kinds", func(t *testing.T) { module{t, m.dir}.node("kinds.mjs") })
	t.Run("TypeScript", func(t *testing.T) { module{t, m.dir}.tsc("use.mts", "random/index.d.ts") })
	for _, debug := range []string{"-g0", "-g"} { // which moves the memory
		t.Run("Rough"+debug, func(t *testing.T) {
			m := module{t, m.dir}
			m.pnacl("c++", "--library", "-O1", debug, "-Wall", "-Wextra", "-Werror", "--export-header=rough.h", "-Wl,--import=on_start", "rough.cc", "-o", "rough.pexe")
			m.pnacl("bind", "--lang=js", "-O1", "-o", "rough"+debug, "rough.pexe")
			m.node("rough.mjs", "./rough"+debug+"/index.js")
		})
	}
}

// The shim is packed from its installed copy, so npm needs no registry. It would ask one if the versions disagreed.
func TestZlibThroughNpm(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	m, zlib := newNodeProject(t), testenv.Source(t, "zlib")
	sources, _ := filepath.Glob(filepath.Join(zlib, "*.c"))
	m.pnacl(append([]string{"cc", "--library", "-O1", "-w", "-DHAVE_UNISTD_H", "--export-header=" + zlib + "/zlib.h", "-o", "zlib.pexe"}, sources...)...)
	m.pnacl("bind", "--lang=js", "-O1", "--package=zlib-wasm@1.2.3", "--notice", zlib+"/LICENSE", "-o", "package", "zlib.pexe")
	npm := func(args ...string) {
		m.run([]string{"npm_config_cache=" + t.TempDir(), "npm_config_update_notifier=false"}, testenv.Tool(t, "npm"),
			append(args, "--offline", "--ignore-scripts", "--no-audit")...)
	}
	npm("pack", "./package")
	m.run(nil, "tar", "-czf", "shim.tgz", "-C", filepath.Join(testenv.NodeModules(t), "@bjorn3"), "browser_wasi_shim")
	m.write("package.json", `{"private": true}`)
	npm("install", "./shim.tgz", "./zlib-wasm-1.2.3.tgz")
	if diff := cmp.Diff(m.files("package"), m.files("node_modules/zlib-wasm")); diff != "" {
		t.Error(diff)
	}
	m.node("zlib.mjs", zlib+"/LICENSE")
	m.write("use.mts", `import { load, Z_OK } from "zlib-wasm"; const ok: boolean = (await load()).compress(new Uint8Array(9), [9], "a", 1) === Z_OK;`)
	m.tsc("use.mts")
}
