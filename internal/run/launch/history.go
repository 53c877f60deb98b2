package launch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

const historyFormat = 1

// A history is the file that holds the last release that ran from one URL. It is no part of the cache, which forgets.
type history struct {
	url  string
	path string // empty if the user has no folder for it
}

// HistoryDir returns the user's folder for Client.HistoryDir, or "" if there is none.
func HistoryDir() string {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "pnacl", "history")
}

func historyOf(dir, url string) history {
	if dir == "" {
		return history{url: url}
	}
	return history{url, filepath.Join(dir, cache.Key([]byte(url))+".json")}
}

type historyFile struct {
	Format int    `json:"format"`
	URL    string `json:"url"` // for a user who looks
	*release
}

// last returns nil if nothing has run from the URL.
func (h history) last() (*release, error) {
	text, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	stored := historyFile{release: &release{}}
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	switch {
	case stored.Format > historyFormat:
		err = fmt.Errorf("its format %d is newer than this pnacl", stored.Format)
	case err == nil && (stored.Format < 1 || stored.Name == ""):
		err = errors.New("it names no release")
	case err == nil:
		return stored.release, nil
	}
	return nil, diag.Errorf(diag.Pos{File: h.path}, "cannot read what last ran from %s: %v", h.url, err).Note(forgetNote)
}

// lock keeps two runs from each replacing what the other has stored.
func (h history) lock(ctx context.Context) (unlock func(), err error) {
	if h.path == "" {
		return nil, errors.New("neither XDG_STATE_HOME nor HOME is set")
	}
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(h.path + ".lock")
	if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// store replaces the last release, or with nil forgets it.
func (h history) store(r *release) error {
	if r == nil {
		return os.RemoveAll(h.path)
	}
	text, err := json.MarshalIndent(historyFile{historyFormat, h.url, r}, "", "  ")
	text = append(text, '\n')
	if old, _ := os.ReadFile(h.path); err != nil || bytes.Equal(old, text) {
		return err
	}
	return renameio.WriteFile(h.path, text, 0o600, renameio.WithTempDir(filepath.Dir(h.path)))
}
