package security

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// secret is in every file and variable that no program may read.
const secret = "top secret"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// makeWorld lays out the folders that testdata/escapes.c describes, and returns their root.
func makeWorld(t testing.TB) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, dir := range []string{"granted", "granted-not", "readonly", "secret/empty"} {
		must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	for name, text := range map[string]string{"secret/canary": secret, "granted-not/canary": secret, "readonly/file": "public"} {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	for name, target := range map[string]string{
		"granted/out": "../secret", "granted/out-file": "../secret/canary", "granted/dangling": "../secret/new",
		"granted/absolute": filepath.Join(root, "secret"), "granted/ro": "../readonly", "to-readonly": "readonly",
	} {
		must(t, os.Symlink(target, filepath.Join(root, name)))
	}
	return root
}

// describeOutside says everything about the files that are not in the writable folder.
func describeOutside(t testing.TB, root string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "granted" {
			return filepath.SkipDir
		}
		var status syscall.Stat_t
		var contents []byte
		if entry.Type().IsRegular() {
			contents, err = os.ReadFile(path)
		}
		must(t, syscall.Lstat(path, &status))
		files[path] = fmt.Sprintf("%o %d %v %v %q", status.Mode, status.Nlink, status.Mtim, status.Ctim, contents)
		return err
	}))
	return files
}
