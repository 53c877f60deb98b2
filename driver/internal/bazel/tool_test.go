package bazel

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAnActionHasAnExecroot(t *testing.T) {
	for _, name := range []string{"BUILD_WORKING_DIRECTORY", "TEST_SRCDIR"} {
		t.Setenv(name, "")
	}
	action, workspace := resolved(t.TempDir()), t.TempDir()
	must(t, os.MkdirAll(action+"/bazel-out/bin", 0o777), os.Symlink(action+"/bazel-out", workspace+"/bazel-out"))
	for _, c := range []struct {
		tool            bool
		top, here, want string
	}{
		{true, action, action, action},
		{true, action, action + "/bazel-out/bin", action},
		{true, action, workspace, ""},
		{true, workspace, workspace, ""},
		{false, action, action, ""},
	} {
		p := &Plan{Tool: c.tool, root: c.top + "/bazel-out/bin/tool.runfiles"}
		if got := p.execroot(c.here); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDeliver(t *testing.T) {
	write := func(name string) func(string) error {
		return func(bin string) error {
			return errors.Join(os.MkdirAll(filepath.Dir(bin+name), 0o777), os.RemoveAll(bin+name), os.WriteFile(bin+name, []byte("new"), 0o666))
		}
	}
	for _, c := range []struct {
		tool          func(bin string) error
		file, refusal string
	}{
		{write("deep/out"), "deep/out", ""},
		{write("begun"), "begun", ""},
		{func(bin string) error { return errors.Join(write("out")(bin), os.Symlink("out", bin+"link")) }, "link", ""},
		{write("linked"), "", "not an output"},
		{write("finished"), "", "not an output"},
		{func(bin string) error { return os.Symlink("../../..", bin+"link") }, "", "neither a file nor a link"},
	} {
		v, source := &actionView{execroot: t.TempDir(), scratch: t.TempDir()}, filepath.Join(t.TempDir(), "source")
		bin := v.execroot + "/bazel-out/bin/"
		must(t, os.MkdirAll(bin, 0o777), os.WriteFile(source, []byte("old"), 0o666), os.Symlink(source, bin+"linked"),
			os.WriteFile(bin+"finished", []byte("old"), 0o555), os.WriteFile(bin+"begun", []byte("old"), 0o666))
		_, err := v.open(v.execroot, nil)
		must(t, err, c.tool(v.outputs()+"/bin/"))
		if err := v.deliver(); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
		for name, want := range map[string]string{"linked": "old", "finished": "old", c.file: "new"} {
			if got, _ := os.ReadFile(bin + name); name != "" && string(got) != want {
				t.Errorf("%+v: %s holds %q", c, name, got)
			}
		}
	}
}
