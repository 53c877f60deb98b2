package bazel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPrerequisites(t *testing.T) {
	got := prerequisites("object: a.c my\\ dir/é.h \\\n  cost$$.h \\#1.h\n\nmy\\ dir/é.h:\n")
	if diff := cmp.Diff([]string{"a.c", "my dir/é.h", "cost$.h", "#1.h"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestHeaderCheck(t *testing.T) {
	check := HeaderCheck{Toolchain: []string{"sysroot"}}
	declared := func() []string { return []string{"lib/a.c", "lib/a.h", "top.h", "lib/spare.h"} }
	unused, err := check.compare(declared(), []string{"./lib/a.h", "lib/../top.h", "sysroot/include/stdio.h"})
	if diff := cmp.Diff([]string{"lib/spare.h"}, unused); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, path := range []string{"lib/other.h", "/usr/include/zlib.h", "sysroot2/a.h", "sysroot/../a.h"} {
		if _, err := check.compare(declared(), []string{path}); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestFirstDifference(t *testing.T) {
	for _, c := range [][3]string{
		{"a\nb\n", "a\nc\n", `line 2 of its output is "c\n", but on arm it is "b\n"`},
		{"a\n", "a\nb", `line 2 of its output is "b", but on arm it is ""`},
		{"a\n", "a", `line 1 of its output is "a", but on arm it is "a\n"`},
	} {
		if got := firstDifference(result{Arch: "arm", Stdout: c[0]}, result{Stdout: c[1]}); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func TestPlanVersions(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("RUNFILES_DIR", dir)
	const frozen = `{"data":["_main/a.txt"],"label":"//:t","nexes":[{"arch":"arm","path":"_main/t.arm.nexe"}],"sameOutput":true,"version":1}`
	for name, text := range map[string]string{"one": frozen, "two": strings.Replace(frozen, ":1}", ":3}", 1)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if plan, err := ReadPlan("one"); err != nil || !plan.SameOutput || plan.Nexes[0] != (Nexe{"arm", "_main/t.arm.nexe"}) {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := ReadPlan("two"); err == nil || !strings.Contains(err.Error(), "format version 3") {
		t.Errorf("got %v, want a refusal of the version", err)
	}
}
