package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	blockSize = 4096
	// touchInterval is the precision of an entry's time of last use.
	touchInterval = time.Minute
	// A build may keep the path of a folder between its commands, so one used this recently is never trimmed.
	folderGrace = time.Hour
)

// Usage is the disk space taken by one kind of entry.
type Usage struct {
	Kind    string
	Entries int
	Bytes   int64
}

// Usage returns what the cache holds, ordered by kind.
func (c *Cache) Usage() ([]Usage, error) {
	entries, err := c.entries()
	var usage []Usage
	for _, e := range entries {
		if len(usage) == 0 || usage[len(usage)-1].Kind != e.kind {
			usage = append(usage, Usage{Kind: e.kind})
		}
		last := &usage[len(usage)-1]
		last.Bytes += e.size
		if !e.unfinished {
			last.Entries++
		}
	}
	return usage, err
}

// Clear removes the entries of the given kinds, or all of them if none is given,
// except those being built or in use. It returns the number of the latter.
func (c *Cache) Clear(kinds ...string) (inUse int, err error) {
	entries, err := c.entries()
	for _, e := range entries {
		if len(kinds) > 0 && !slices.Contains(kinds, e.kind) {
			continue
		}
		if failure := e.remove(); errors.Is(failure, errInUse) {
			inUse++
		} else {
			err = errors.Join(err, failure)
		}
	}
	return inUse, err
}

type entry struct {
	kind, path string
	size       int64
	used       time.Time
	folder     bool
	unfinished bool // a lock or temporary file: of a running builder, or of a killed one
}

func (c *Cache) entries() ([]entry, error) {
	kinds, err := os.ReadDir(c.path("", ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []entry
	for _, kind := range kinds {
		if !kind.IsDir() {
			continue
		}
		files, err := os.ReadDir(c.path(kind.Name(), ""))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			info, err := file.Info()
			if err != nil {
				continue // removed meanwhile
			}
			path, ext := c.path(kind.Name(), file.Name()), filepath.Ext(file.Name())
			entries = append(entries, entry{
				kind: kind.Name(), path: path, size: diskSize(path), used: info.ModTime(),
				folder: file.IsDir(), unfinished: ext == tempSuffix || ext == lockSuffix,
			})
		}
	}
	return entries, nil
}

// remove deletes e, unless somebody is building or using it.
func (e entry) remove() error {
	owner := e.path
	if e.unfinished {
		owner = strings.TrimSuffix(e.path, filepath.Ext(e.path))
	}
	unlock, err := tryLock(owner)
	if unlock == nil {
		return err
	}
	defer unlock()
	if e.path == owner+lockSuffix {
		return nil
	}
	return removeUnlessHeld(e.path)
}

// grew notes a new entry, and trims once a tenth of the limit has been added.
// The tally is the length of a file, one byte for each block, because appending needs no lock.
// Failures are ignored: the next trim does the work.
func (c *Cache) grew(size int64) {
	path := c.path("growth", "")
	tally, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		uncounted.Add(size + blockSize)
		return
	}
	defer func() { _ = tally.Close() }()
	_, _ = tally.Write(make([]byte, size/blockSize+1))
	if info, err := tally.Stat(); err == nil && info.Size()*blockSize >= c.limit/10 {
		_ = tally.Truncate(0)
		c.trim()
	}
}

var uncounted atomic.Int64

// Uncounted is how many bytes this process has stored without the right to note that. It should tell one that can Count.
func Uncounted() int64 { return uncounted.Load() }

// Count notes the bytes that another process has stored.
func (c *Cache) Count(size int64) {
	if c != nil && size > 0 {
		c.grew(min(size, c.limit))
	}
}

// trim leaves room for the growth until the next trim.
func (c *Cache) trim() {
	entries, _ := c.entries()
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	room := c.limit - c.limit/10
	for _, e := range entries {
		if !e.unfinished {
			room -= e.size
		}
		recent := e.folder && time.Since(e.used) < folderGrace
		if e.unfinished || room < 0 && !recent {
			_ = e.remove()
		}
	}
}

// touch records a use of the entry at path. A read-only cache does without.
func touch(path string) {
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > touchInterval {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}

// diskSize adds up the files at and under path, each rounded up to whole blocks.
func diskSize(path string) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += (info.Size() + blockSize - 1) &^ (blockSize - 1)
		}
		return nil
	})
	return size
}
