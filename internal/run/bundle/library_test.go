package bundle

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The file stands for those that users have shipped. If this fails, mend the code, never the file.
func TestFrozenLibraryManifest(t *testing.T) {
	text, err := os.ReadFile("testdata/format2.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, err := ParseManifest("m.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, f := range m.Files() {
		paths = append(paths, f.Path)
	}
	if diff := cmp.Diff([]string{"arm/sum.module", "licenses/musl.txt", "sum.pexe", "x86-64/sum.module"}, paths); diff != "" {
		t.Errorf("the files differ (-want +got):\n%s", diff)
	}
	if again, err := m.marshal(); err != nil || string(again) != string(text) {
		t.Errorf("it is written back as:\n%s%v", again, err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"format: 2", "format: 1", "need format 2"},
		{"modules:", "nexes:", `unknown key "nexes"`},
		{"arch: x86-64", "arch: arm", "two modules for arm"},
	} {
		_, err := ParseManifest("m.yaml", []byte(strings.Replace(string(text), c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q, the error is %v, want %q", c.new, err, c.want)
		}
	}
}

func TestFrozenLauncherManifest(t *testing.T) {
	text, err := os.ReadFile("testdata/format2-launcher.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, err := ParseManifest("m.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	if launcher := m.Programs[0].Launcher; launcher.Path != "bin/probe" || !slices.Contains(m.Files(), *launcher) || !m.keepsDebugApart() {
		t.Errorf("it is read as %+v", m)
	}
	if _, err := ParseManifest("m.yaml", []byte(strings.Replace(string(text), "format: 2", "format: 1", 1))); err == nil || !strings.Contains(err.Error(), "needs format 2") {
		t.Errorf("with format 1, the error is %v", err)
	}
}
