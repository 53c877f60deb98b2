// Package release tests the way from a pexe to a bundle, to a server, to a running program.
package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// shared holds probe.pexe, two pairs of keys, and "dist", a signed bundle of the probe.
var shared struct {
	sync.Once
	dir   string
	built bool
}

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(shared.dir)
}

// A user has a folder with a copy of the shared files, and an environment.
type user struct {
	testing.TB
	dir, driver string
	env         []string
	stdin       string
}

func newUser(t testing.TB) *user {
	shared.Do(func() { buildShared(t) })
	if !shared.built {
		t.Fatal("the shared bundle could not be built")
	}
	u := userIn(t, t.TempDir())
	u.check(os.CopyFS(u.dir, os.DirFS(shared.dir)))
	return u
}

func userIn(t testing.TB, dir string) *user {
	env := append(os.Environ(), "XDG_CONFIG_HOME="+filepath.Join(dir, "config"), "XDG_STATE_HOME="+filepath.Join(dir, "state"),
		"PNACL_DISTDIR="+testenv.DistDir(t), "PNACL_QUICK=")
	return &user{TB: t, dir: dir, driver: testenv.Driver(t), env: env}
}

var distFlags = []string{"--version", "1.10", "--arch", "x86-64,arm", "--variant", "x86-64-v3", "--data", "assets"}

func buildShared(t testing.TB) {
	dir, err := os.MkdirTemp("", "pnacl-release-test-")
	u := userIn(t, dir)
	u.check(err)
	shared.dir = dir
	source, err := os.ReadFile("testdata/probe.c")
	u.check(err)
	u.write("probe.c", string(source))
	u.write("assets/naïve #1.txt", "shipped\n")
	u.pnacl("cc", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib", "probe.c", "-o", "probe.pexe").succeeds()
	for _, name := range []string{"release", "other"} {
		u.tool("minisign", "-G", "-W", "-s", name+".key", "-p", name+".pub").succeeds()
	}
	u.bundle("dist", "--sign", "release.key").succeeds()
	shared.built = true
}

// bundle makes one like "dist".
func (u *user) bundle(out string, flags ...string) result {
	return u.pnacl(slices.Concat([]string{"bundle", "-o", out, "probe.pexe"}, distFlags, flags)...)
}

func (u *user) with(variables ...string) *user {
	changed := *u
	changed.env = slices.Concat(u.env, variables)
	return &changed
}

func (u *user) withoutLLVM() *user { return u.with("PNACL_LLVM=" + u.path("no-llvm")) }

// withNewCache gives the user a cache that holds only the runtimes, which take long to build, and no history.
func (u *user) withNewCache() *user {
	usual, err := cache.Open()
	u.check(err)
	dir := u.TempDir()
	u.check(os.CopyFS(filepath.Join(dir, "v1", "runtime"), os.DirFS(filepath.Join(usual.Root(), "v1", "runtime"))))
	return u.with("PNACL_CACHE="+dir, "XDG_STATE_HOME="+u.TempDir())
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) write(name, content string) {
	u.Helper()
	u.check(errors.Join(os.MkdirAll(filepath.Dir(u.path(name)), 0o777), os.WriteFile(u.path(name), []byte(content), 0o666)))
}

func (u *user) read(name string) string {
	u.Helper()
	content, err := os.ReadFile(u.path(name))
	u.check(err)
	return string(content)
}

func (u *user) replace(name, old, new string) {
	u.Helper()
	if !strings.Contains(u.read(name), old) {
		u.Fatalf("%s lacks %q", name, old)
	}
	u.write(name, strings.Replace(u.read(name), old, new, 1))
}

// flip changes one bit in the middle of a file.
func (u *user) flip(name string) {
	content := []byte(u.read(name))
	content[len(content)/2] ^= 1
	u.write(name, string(content))
}

// files lists what is under a folder, but for folders.
func (u *user) files(dir string) (names []string) {
	u.Helper()
	u.check(fs.WalkDir(os.DirFS(u.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (u *user) sameFolders(a, b string) {
	u.Helper()
	u.equal(u.files(a), u.files(b))
	for _, name := range u.files(a) {
		u.sameFiles(filepath.Join(a, name), filepath.Join(b, name))
	}
}

func (u *user) sameFiles(a, b string) {
	u.Helper()
	if u.read(a) != u.read(b) {
		u.Errorf("%s and %s differ", a, b)
	}
}

func (u *user) equal(want, got any) {
	u.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		u.Errorf("expected (-) and got (+):\n%s", diff)
	}
}

// hangLimit leaves time to build libc on a busy machine.
const hangLimit = 5 * time.Minute

func (u *user) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), hangLimit)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = u.dir, u.env
	if u.stdin != "" {
		cmd.Stdin = strings.NewReader(u.stdin)
	}
	return cmd
}

func (u *user) pnacl(args ...string) result { return u.run(u.command(u.driver, args...)) }

func (u *user) tool(name string, args ...string) result {
	return u.run(u.command(testenv.Tool(u, name), args...))
}

func (u *user) run(cmd *exec.Cmd) result {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return result{u.TB, cmd.Args, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

type result struct {
	t              testing.TB
	args           []string
	stdout, stderr string
	status         int
}

func (r result) String() string {
	return fmt.Sprintf("%q: status %d\nstdout: %s\nstderr: %s", r.args[1:], r.status, r.stdout, r.stderr)
}

func (r result) succeeds() result {
	r.t.Helper()
	if r.status != 0 {
		r.t.Fatal(r)
	}
	return r
}

func (r result) gives(status int, stdout string) result {
	r.t.Helper()
	if r.status != status || r.stdout != stdout {
		r.t.Errorf("%v\nwant status %d and stdout %q", r, status, stdout)
	}
	return r
}

// prints also wants silence on standard error.
func (r result) prints(stdout string) {
	r.t.Helper()
	if r.gives(0, stdout).stderr != "" {
		r.t.Errorf("%v\nwant nothing on stderr", r)
	}
}

func (r result) says(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("%v\nwant it to say %q", r, text)
		}
	}
	return r
}

// fails wants an error from the driver, and so no output from a program.
func (r result) fails(texts ...string) {
	r.t.Helper()
	r.gives(1, "").says("pnacl: error: ").says(texts...)
}
