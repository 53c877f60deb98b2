// Package cache stores build results under a hash of everything they depend on.
//
// An entry is a file or a folder at ROOT/v1/KIND/KEY. It appears by rename, and
// carries checksums: a file's are verified on every use, and a folder's as check.go says.
// A missing or damaged entry is built under a lock on KEY.lock, in KEY.tmp, so
// concurrent callers build it once, and whatever a killed builder left is
// replaced by the next one. The entries used longest ago go when the cache
// outgrows its limit, but for folders that a process holds.
package cache

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

const (
	layoutVersion = "v1"
	tempSuffix    = ".tmp"
	lockSuffix    = ".lock"

	// DefaultLimit bounds a cache's size, in bytes, unless PNACL_CACHE_MB says otherwise.
	DefaultLimit = 2 << 30
)

// A Cache is safe for use by many goroutines and processes.
// A nil *Cache stores nothing: it builds every time.
type Cache struct {
	root  string
	limit int64
}

// Open returns the user's cache: PNACL_CACHE, or "pnacl" in the user's cache folder.
func Open() (*Cache, error) {
	root := os.Getenv("PNACL_CACHE")
	if root == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("no folder for the cache (%w); set PNACL_CACHE to one", err)
		}
		root = filepath.Join(base, "pnacl")
	}
	return OpenAt(root)
}

// OpenAt returns the cache in the folder root, which is created on first write.
func OpenAt(root string) (*Cache, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	c := &Cache{root: root, limit: DefaultLimit}
	if text := os.Getenv("PNACL_CACHE_MB"); text != "" {
		megabytes, err := strconv.ParseUint(text, 10, 32)
		if err != nil || megabytes == 0 {
			return nil, fmt.Errorf("PNACL_CACHE_MB is %q; it must be a positive number of megabytes", text)
		}
		c.limit = int64(megabytes) << 20
	}
	return c, nil
}

// Of returns the cache that a toolchain builds into, or nil if it has none.
func Of(toolchain interface{ CacheDir() string }) *Cache {
	if toolchain.CacheDir() == "" {
		return nil
	}
	c, _ := OpenAt(toolchain.CacheDir()) // the toolchain has opened it, so this does not fail
	return c
}

// Root returns the cache's folder.
func (c *Cache) Root() string { return c.root }

// Folder returns the folder of one kind of entry.
func (c *Cache) Folder(kind string) string { return c.path(kind, "") }

// Limit returns the size, in bytes, above which old entries are removed.
func (c *Cache) Limit() int64 { return c.limit }

// ThisProgram changes when the running executable is replaced. It belongs in the key of what our own code makes.
var ThisProgram = sync.OnceValue(func() string {
	self, err := os.Stat("/proc/self/exe")
	if err != nil { // so nothing is found, and nothing stale
		return rand.Text()
	}
	return fmt.Sprint(self.Size(), " ", self.ModTime().UnixNano())
})

// Key hashes parts, keeping their boundaries.
func Key(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(part))))
		h.Write(part)
	}
	return hex.EncodeToString(h.Sum(nil)[:20])
}

func (c *Cache) path(kind, key string) string {
	return filepath.Join(c.root, layoutVersion, kind, key)
}

// Bytes returns the stored result for key, or builds and stores it.
// A cache that cannot be written costs only time: the result is still returned.
func (c *Cache) Bytes(ctx context.Context, kind, key string, build func() ([]byte, error)) ([]byte, error) {
	if c == nil {
		return build()
	}
	path := c.path(kind, key)
	if data, ok := readFileEntry(path); ok {
		return data, nil
	}
	unlock, err := lock(ctx, path)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return build()
	}
	defer unlock()
	if data, ok := readFileEntry(path); ok {
		return data, nil
	}
	data, err := build()
	if err != nil {
		return nil, err
	}
	if writeFileEntry(path, data) == nil {
		c.grew(int64(len(data)))
	}
	return data, nil
}

// seal binds an entry's content to its name, so that a misplaced entry is damaged too.
func seal(path string, data []byte) []byte {
	return []byte(Key([]byte(filepath.Base(path)), data) + "\n")
}

func readFileEntry(path string) ([]byte, bool) {
	data, ok := unseal(path)
	if ok {
		touch(path)
	}
	return data, ok
}

func unseal(path string) ([]byte, bool) {
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	header, data, found := bytes.Cut(stored, []byte("\n"))
	if !found || !bytes.Equal(stored[:len(header)+1], seal(path, data)) {
		return nil, false
	}
	return data, true
}

func writeFileEntry(path string, data []byte) error {
	return replace(path, func(temp string) error {
		return os.WriteFile(temp, append(seal(path, data), data...), 0o666)
	})
}

// replace puts what create makes in the place of path. The caller holds the lock.
func replace(path string, create func(temp string) error) error {
	temp := path + tempSuffix
	if err := os.RemoveAll(temp); err != nil {
		return err
	}
	err := create(temp)
	if err == nil {
		err = os.RemoveAll(path)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		if cleanup := os.RemoveAll(temp); cleanup != nil {
			return errors.Join(err, cleanup)
		}
	}
	return err
}

// Get returns what is stored for key, if it is there and undamaged.
func (c *Cache) Get(kind, key string) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	return readFileEntry(c.path(kind, key))
}

// Put stores data for key, in the place of what was there.
func (c *Cache) Put(ctx context.Context, kind, key string, data []byte) error {
	if c == nil {
		return nil
	}
	path := c.path(kind, key)
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	if err := writeFileEntry(path, data); err != nil {
		return err
	}
	c.grew(int64(len(data)))
	return nil
}
