package bind

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Write puts the files in dir, and leaves its other files alone, since users keep their own code beside ours.
// Nothing there changes until every file has been written in full.
func (o *Output) Write(dir string) error {
	dir = filepath.Clean(dir)
	names := slices.Sorted(maps.Keys(o.Files))
	for _, name := range names {
		if err := checkReplaceable(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	_, err := os.Stat(dir)
	isNew, parent := errors.Is(err, fs.ErrNotExist), dir
	if isNew {
		parent = filepath.Dir(dir)
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(parent, ".pnacl-bind-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	stage := filepath.Join(temp, "new") // unlike temp, it gets the permissions of the umask
	for _, name := range names {
		path := filepath.Join(stage, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, o.Files[name], 0o666); err != nil {
			return err
		}
	}
	if isNew {
		return os.Rename(stage, dir)
	}
	return o.replace(dir, stage, names)
}

func (o *Output) replace(dir, stage string, names []string) error {
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777); err != nil {
			return err
		}
	}
	for _, name := range o.Stale {
		if path := filepath.Join(dir, name); checkReplaceable(path) == nil {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(stage, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// checkReplaceable makes sure that nothing written by hand is lost.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("cannot write %s: it is not a plain file", path)
	case !slices.Contains([]string{".go", ".c", ".h", ".hpp", ".js", ".ts"}, filepath.Ext(path)) && filepath.Base(path) != "package.json":
		return nil
	}
	text, err := os.ReadFile(path)
	if first, _, _ := bytes.Cut(text, []byte("\n")); err == nil && !bytes.Contains(first, []byte(Marker)) {
		return diag.Errorf(diag.Pos{}, "will not replace %s, which pnacl bind did not write", path).
			Note("move it away, or choose another folder with -o")
	}
	return err
}
