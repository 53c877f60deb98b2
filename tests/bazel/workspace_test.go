// Package bazel_test has real Bazel build examples/bazel, and the cases in testdata, from a copy of
// the checkout.
package bazel_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// A workspace is examples/bazel in a copy of the checkout, with a Bazel server of its own.
type workspace struct {
	checkout, dir string
	state         string
	version       string
	flags         []string // for every command
}

func newWorkspace(t *testing.T, folder, version string, flags ...string) *workspace {
	t.Helper()
	testenv.Long(t)
	top := t.TempDir()
	w := &workspace{checkout: filepath.Join(top, folder), state: filepath.Join(top, "state"), version: version, flags: flags}
	w.dir = filepath.Join(w.checkout, "examples/bazel")
	root := testenv.Root(t)
	for _, name := range strings.Fields("archive cmd driver host internal linker rules scripts toolchain translator examples/bazel go.mod go.sum BUILD.bazel MODULE.bazel WORKSPACE") {
		copyFiles(t, filepath.Join(root, name), filepath.Join(w.checkout, name))
	}
	copyFiles(t, "testdata/cases", filepath.Join(w.dir, "cases"))
	t.Cleanup(func() {
		w.shutdown(t)
		command(t, top, "chmod", "-R", "u+w", ".") // Bazel's outputs are read-only
	})
	return w
}

// copyFiles leaves out symbolic links, such as those to an earlier build's outputs.
func copyFiles(t *testing.T, from, to string) {
	t.Helper()
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			info, _ := entry.Info()
			write(t, to+strings.TrimPrefix(path, from), read(t, path))
			return os.Chmod(to+strings.TrimPrefix(path, from), info.Mode().Perm()|0o200)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (w *workspace) try(t *testing.T, verb string, args ...string) (stdout, all string, err error) {
	t.Helper()
	// These servers live for a minute, which does not repay an optimizing JIT or a concurrent collector.
	startup := []string{w.version, "--max_idle_secs=300", "--host_jvm_args=-XX:TieredStopAtLevel=1", verb}
	if verb != "shutdown" {
		args = slices.Concat(w.flags, []string{"--noshow_progress"}, args)
	}
	cmd := exec.Command(filepath.Join(w.checkout, "scripts/offline-bazel"), slices.Concat(startup, args)...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "OFFLINE_BAZEL_STATE="+w.state, "PNACL_DISTDIR="+testenv.DistDir(t))
	var out, messages bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &messages
	err = cmd.Run()
	return out.String(), out.String() + messages.String(), err
}

// bazel runs a command that must succeed, and returns its standard output.
func (w *workspace) bazel(t *testing.T, verb string, args ...string) string {
	t.Helper()
	stdout, all, err := w.try(t, verb, args...)
	if err != nil {
		t.Fatalf("bazel %s %s: %v\n%s", verb, strings.Join(args, " "), err, all)
	}
	return stdout
}

// fails runs a command that must fail, and returns all that it printed.
func (w *workspace) fails(t *testing.T, verb string, args ...string) string {
	t.Helper()
	_, all, err := w.try(t, verb, args...)
	if err == nil {
		t.Fatalf("bazel %s %s succeeded:\n%s", verb, strings.Join(args, " "), all)
	}
	return all
}

func (w *workspace) shutdown(t *testing.T) { w.bazel(t, "shutdown") }

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) edit(t *testing.T, name, old, replacement string) {
	t.Helper()
	text := read(t, w.path(name))
	contains(t, text, old)
	write(t, w.path(name), strings.Replace(text, old, replacement, 1))
}

// configure passes options to the toolchain, in MODULE.bazel and in WORKSPACE.
func (w *workspace) configure(t *testing.T, options ...string) {
	t.Helper()
	list := strings.Join(options, ", ")
	w.edit(t, "WORKSPACE", "pnacl_register_toolchains()", "pnacl_register_toolchains("+list+")")
	w.edit(t, "MODULE.bazel", "zlib = ", `use_extension("@rules_pnacl//rules:extensions.bzl", "pnacl").toolchain(`+list+")\nzlib = ")
}

// A spawn is an entry of Bazel's execution log.
type spawn struct {
	CommandArgs          []string
	EnvironmentVariables []struct{ Name, Value string }
	Inputs               []struct {
		Path   string
		Digest struct{ Hash string }
	}
	ListedOutputs []string
	Mnemonic      string
	CacheHit      bool
}

// logged runs a command that must succeed, and returns the actions that it ran or took from a cache.
func (w *workspace) logged(t *testing.T, verb string, args ...string) (spawns []spawn) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log.json")
	if output := w.bazel(t, verb, append(args, "--execution_log_json_file="+log)...); strings.Contains(output, "/tree\n") {
		t.Errorf("the toolchain's own actions must print nothing:\n%s", output)
	}
	for decoder := json.NewDecoder(strings.NewReader(read(t, log))); ; {
		var s spawn
		if err := decoder.Decode(&s); errors.Is(err, io.EOF) {
			return spawns
		} else if err != nil {
			t.Fatal(err)
		}
		spawns = append(spawns, s)
	}
}

// summary names each action by its kind and its first output.
func summary(spawns []spawn) (lines []string) {
	for _, s := range spawns {
		lines = append(lines, s.Mnemonic+" "+filepath.Base(slices.Min(s.ListedOutputs)))
	}
	slices.Sort(lines)
	return lines
}

// startCache serves an empty remote cache from nginx, on loopback, and returns its URL.
func startCache(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "nginx.conf"), fmt.Sprintf(`daemon off; master_process off; pid pid; events {}
http {
  access_log off;
  client_body_temp_path tmp; fastcgi_temp_path tmp; proxy_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
  server { listen %s; root cache; dav_methods PUT; create_full_put_path on; client_max_body_size 0; log_not_found off; }
}`, address))
	nginx := exec.CommandContext(t.Context(), testenv.Tool(t, "nginx"), "-p", dir, "-c", "nginx.conf", "-e", "errors.log")
	if err := nginx.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = nginx.Wait() })
	for range 300 {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			return "http://" + address
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("nginx did not start: %s", read(t, filepath.Join(dir, "errors.log")))
	return ""
}

func command(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
