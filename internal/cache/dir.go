package cache

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// manifestName is a file entry, inside a folder entry, that lists its files' checksums.
const manifestName = ".manifest"

// Dir returns the stored folder for key, which callers must not change. If there
// is none, build fills an empty folder with regular files, which is then moved into place.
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
	if intact(path) {
		return path, nil
	}
	unlock, err := lock(ctx, path)
	if err != nil {
		return "", fmt.Errorf("cannot write to the cache (set PNACL_CACHE to use another folder): %w", err)
	}
	defer unlock()
	if intact(path) {
		return path, nil
	}
	err = replace(path, func(temp string) error {
		if err := os.Mkdir(temp, 0o777); err != nil {
			return err
		}
		if err := build(temp); err != nil {
			return err
		}
		return writeManifest(temp)
	})
	if err != nil {
		return "", err
	}
	c.grew(diskSize(path))
	return path, nil
}

// HasDir reports whether Dir would find key's folder without building it.
func (c *Cache) HasDir(kind, key string) bool {
	return c != nil && intact(c.path(kind, key))
}

func writeManifest(dir string) error {
	var manifest []byte
	var sums checksummer
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		sum, err := sums.file(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		manifest = fmt.Appendf(manifest, "%s %s\x00", sum, name)
		return os.Chtimes(filepath.Join(dir, name), storedTime, storedTime)
	})
	if err != nil {
		return err
	}
	return writeFileEntry(filepath.Join(dir, manifestName), manifest)
}

// intact reports whether dir holds every file that it was stored with, unchanged.
func intact(dir string) bool {
	manifest, ok := readFileEntry(filepath.Join(dir, manifestName))
	if !ok {
		return false
	}
	var sums checksummer
	for record := range strings.FieldsFuncSeq(string(manifest), func(r rune) bool { return r == 0 }) {
		want, name, _ := strings.Cut(record, " ")
		path := dir + "/" + name
		if unwritten(path, want) {
			continue
		}
		if sum, err := sums.file(path); err != nil || sum != want {
			return false
		}
	}
	touch(dir)
	return true
}

// storedTime is the date of every file in a folder entry. Any write changes it.
var storedTime = time.Unix(1e9, 0)

// unwritten reports whether a file still has the date and the size that it was stored with. Such a file is not
// read, since reading the whole sysroot would add a fifth to the time of a small compilation.
func unwritten(path, sum string) bool {
	info, err := os.Stat(path)
	sizeAndCRC, _ := strconv.ParseUint(sum, 16, 64)
	return err == nil && info.ModTime().Equal(storedTime) && uint64(info.Size()) == sizeAndCRC>>32
}

// A checksummer gives a file's size and CRC as one number.
type checksummer struct{ buffer [64 << 10]byte }

func (c *checksummer) file(path string) (string, error) {
	// Unlike os.Open, this does not try to register the file with the poller.
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, c.buffer[:])
	return strconv.FormatUint(uint64(size)<<32|uint64(sum.Sum32()), 16), err
}
