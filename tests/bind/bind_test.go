package bind

import (
	"flag"
	"go/format"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var update = flag.Bool("update", false, "rewrite the golden of the generated source")

// A module is a user's Go module, which has the checkout in place of a release.
type module struct {
	*testing.T
	dir string
}

func newModule(t *testing.T) module {
	m := module{t, t.TempDir()}
	m.write("go.mod", "module example.com/user\n\ngo 1.26.0\n\nrequire github.com/rules-pnacl/pnacl v0.0.0\n\n"+
		"replace github.com/rules-pnacl/pnacl => \""+testenv.Root(t)+"\"\n")
	m.write("go.sum", read(t, filepath.Join(testenv.Root(t), "go.sum")))
	return m
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (m module) write(name, text string) {
	m.Helper()
	if err := os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666); err != nil {
		m.Fatal(err)
	}
}

func (m module) run(env []string, program string, args ...string) string {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), program, args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func (m module) pnacl(args ...string) string {
	m.Helper()
	return m.run(nil, testenv.Driver(m), args...)
}

func (m module) goCommand(goarch string, args ...string) {
	m.Helper()
	m.run([]string{"GOARCH=" + goarch, "CGO_ENABLED=0", "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=mod -trimpath -buildvcs=false"}, "go", args...)
}

// files reads a folder, and checks that gofmt would leave it alone.
func (m module) files(dir string) map[string]string {
	files, top := map[string]string{}, filepath.Join(m.dir, dir)
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if files[name] = read(m.T, filepath.Join(top, name)); strings.HasSuffix(name, ".go") {
			if formatted, err := format.Source([]byte(files[name])); err != nil || string(formatted) != files[name] {
				m.Errorf("%s/%s is not formatted: %v", dir, name, err)
			}
		}
		return nil
	})
	if err != nil {
		m.Fatal(err)
	}
	return files
}

func TestEveryKindOfType(t *testing.T) {
	t.Parallel()
	m := newModule(t)
	for to, from := range map[string]string{".": "testdata/user", "c": "testdata/kinds"} {
		if err := os.CopyFS(filepath.Join(m.dir, to), os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	header, source := randomLibrary()
	m.write("c/random.h", header)
	m.write("c/random.c", source)
	arches := "--arch=" + strings.Join(testenv.HostArches(t, "aarch64"), ",")
	m.pnacl("cc", "--library", "-O2", "-Wall", "-Wextra", "-Werror", "--export-header=c/kinds.h", "c/kinds.c", "-o", "kinds.pexe",
		"-Wl,--export=counter,--export=greeting,--export=origin,--import=ask_host")
	m.pnacl("cc", "--library", "-O1", "--export-header=c/random.h", "c/random.c", "-o", "random.pexe")
	m.pnacl("bind", "--lang=go", arches, "-O0", "-o", "random", "random.pexe")
	warnings := m.pnacl("bind", "--lang=go", arches, "-o", "kinds", "kinds.pexe")
	m.pnacl("bind", "--lang=go", arches, "-j1", "-o", "c/_again", "kinds.pexe")

	files := m.files("kinds")
	if !cmp.Equal(files, m.files("c/_again")) {
		t.Error("a second run wrote other files")
	}
	compareWithGolden(t, "testdata/kinds.golden", warnings+"\n"+files["bindings.go"])
	m.goCommand(runtime.GOARCH, "vet", "./kinds", "./random")

	for _, name := range testenv.HostArches(t, "aarch64") {
		t.Run(name, func(t *testing.T) {
			m := module{t, m.dir}
			target, err := isa.Lookup(name)
			if err != nil {
				t.Fatal(err)
			}
			m.goCommand(target.GOARCH, "build", "-ldflags=-w", "-o", name, ".")
			command := []string{filepath.Join(m.dir, name)}
			if !target.RunsHere() {
				command = append([]string{testenv.Tool(t, target.Qemu)}, command...)
			}
			if out := m.run(nil, command[0], command[1:]...); out != "ok\n" {
				t.Error(out)
			}
		})
	}
}

func compareWithGolden(t *testing.T, path, got string) {
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), got); diff != "" {
		t.Errorf("%s differs, and -update rewrites it:\n%s", path, diff)
	}
}
