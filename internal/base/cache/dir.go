package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Dir returns the stored folder for key, which callers must not change. If there
// is none, build fills an empty folder with regular files, which is then moved into place.
// The folder stays until this process ends.
// A nil *Cache builds in a temporary folder that the caller removes.
func (c *Cache) Dir(ctx context.Context, kind, key string, build func(dir string) error) (string, error) {
	if c == nil {
		dir, err := os.MkdirTemp("", "pnacl-"+kind+"-")
		if err != nil {
			return "", err
		}
		return dir, build(dir)
	}
	path := c.path(kind, key)
	if hold(path) && intact(path) {
		return path, nil
	}
	unlock, err := lock(ctx, path)
	if err != nil {
		return "", fmt.Errorf("cannot write to the cache (set PNACL_CACHE to use another folder): %w", err)
	}
	defer unlock()
	exists := hold(path)
	if exists && intact(path) {
		return path, nil
	}
	create := func(temp string) error {
		if err := os.Mkdir(temp, 0o777); err != nil {
			return err
		}
		if err := build(temp); err != nil {
			return err
		}
		return writeManifest(temp)
	}
	if exists {
		err = repair(path, create)
	} else {
		err = replace(path, create)
	}
	if err != nil {
		return "", err
	}
	hold(path)
	c.grew(diskSize(path))
	return path, nil
}

// HasDir reports whether Dir would find key's folder without building it.
func (c *Cache) HasDir(kind, key string) bool {
	return c != nil && intact(c.path(kind, key))
}

// repair is replace for a folder that others may be using: they never miss a file.
func repair(path string, create func(temp string) error) error {
	temp := path + tempSuffix
	err := os.RemoveAll(temp)
	if err == nil {
		err = create(temp)
	}
	if err == nil {
		err = moveInto(path, temp)
	}
	return errors.Join(err, os.RemoveAll(temp))
}

// moveInto gives dir the files under from, and no others. It keeps the folders that both have.
func moveInto(dir, from string) error {
	old, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range old {
		if info, err := os.Lstat(filepath.Join(from, e.Name())); err != nil || info.IsDir() != e.IsDir() {
			if err := os.RemoveAll(filepath.Join(dir, e.Name())); err != nil {
				return err
			}
		}
	}
	fresh, err := os.ReadDir(from)
	for _, e := range fresh {
		source, target := filepath.Join(from, e.Name()), filepath.Join(dir, e.Name())
		moved := os.Rename(source, target)
		if errors.Is(moved, fs.ErrExist) && e.IsDir() {
			moved = moveInto(target, source)
		}
		err = errors.Join(err, moved)
	}
	return err
}
