package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestPorting runs the shell command of each folder in testdata/porting, which
// uses $CC, $AR and $RUN as a foreign build system would.
func TestPorting(t *testing.T) {
	cases, err := filepath.Glob("testdata/porting/*")
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	run, err := os.ReadFile("testdata/run-everywhere")
	if err != nil {
		t.Fatal(err)
	}
	environment := append(os.Environ(), driverEnvironment(t)...)
	environment = append(environment, "CC=pnacl-clang", "AR=pnacl-ar", "RUN=sh run-everywhere")
	for _, dir := range cases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), "sh", "cmd")
			cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), environment, t.Output()
			if err := os.CopyFS(cmd.Dir, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(cmd.Dir, "run-everywhere"), run, 0o666); err != nil {
				t.Fatal(err)
			}
			want, err := os.ReadFile(filepath.Join(dir, "expected"))
			if err != nil {
				t.Fatal(err)
			}
			got, err := cmd.Output()
			if err != nil {
				t.Error(err)
			}
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("expected (-) and printed (+):\n%s", diff)
			}
		})
	}
}
