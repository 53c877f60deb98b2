package launch

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/cache"
)

// A visit reads from a server the files that have no hash to be cached by: the
// manifest, its signature, an .nmf. If the server is down, it replays the last
// visit that ended in a program.
type visit struct {
	*server
	cache   *cache.Cache
	logf    func(format string, args ...any)
	files   map[string][]byte
	offline bool
}

const visitKind = "visit"

func (v *visit) key() string { return cache.Key([]byte("visit 1"), []byte(v.entry.String())) }

func (v *visit) Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	if !v.offline {
		data, err := v.server.Read(ctx, path, limit)
		if err == nil {
			v.files[path] = data
		}
		// Files of two visits must not mix, so only the first request can fall back.
		if _, down := errors.AsType[outage](err); !down || len(v.files) > 0 {
			return data, err
		}
		if v.files = v.last(); len(v.files) == 0 {
			return nil, err
		}
		v.offline = true
		v.logf("pnacl: warning: %v\n  running the copy from the last visit", err)
	}
	if data, ok := v.files[path]; ok {
		return data, nil
	}
	return nil, fmt.Errorf("%s is not in the cache: %w", v.Locate(path), fs.ErrNotExist)
}

// last returns the files of the last visit, which are stored as a tar archive.
func (v *visit) last() map[string][]byte {
	files := map[string][]byte{}
	stored, _ := v.cache.Get(visitKind, v.key())
	archive := tar.NewReader(bytes.NewReader(stored))
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		files[header.Name], _ = io.ReadAll(archive)
	}
	return files
}

// remember stores the visit, unless the last one holds all that it saw.
func (v *visit) remember(ctx context.Context) error {
	last, news := v.last(), false
	for path, data := range v.files {
		news = news || !bytes.Equal(last[path], data)
	}
	if !news {
		return nil
	}
	var stored bytes.Buffer
	archive := tar.NewWriter(&stored)
	for _, path := range slices.Sorted(maps.Keys(v.files)) {
		if err := archive.WriteHeader(&tar.Header{Name: path, Size: int64(len(v.files[path]))}); err != nil {
			return err
		}
		if _, err := archive.Write(v.files[path]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return v.cache.Put(ctx, visitKind, v.key(), stored.Bytes())
}
