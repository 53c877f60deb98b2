package sources_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/driver/internal/sources"
)

func TestFolders(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	for _, name := range []string{"here.c", "a/twice.c", "b/twice.c", "a/deep/once.c", "lib/src/up.c", ".hidden/secret.c"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string][]string{
		"here.c": nil, "twice.c": nil, "absent.c": nil, "secret.c": nil, "/abs/once.c": nil, "other/once.c": nil,
		"once.c": {top + "/a/deep"}, "deep/once.c": {top + "/a"}, "../src/up.c": {top + "/lib/src"},
	} {
		if got := sources.Folders([]string{file}, "."); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	if got := sources.Folders([]string{"twice.c"}, ".", "b"); !slices.Equal(got, []string{top + "/b"}) {
		t.Errorf("the program's own folder does not count first: got %q", got)
	}
}
