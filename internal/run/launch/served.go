package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

// IsURL reports whether name is on a server.
func IsURL(name string) bool { return webScheme.MatchString(name) }

// IsServedFile reports whether name is the URL of a pexe, a nexe or a module.
func IsServedFile(name string) bool {
	link, err := url.Parse(name)
	return IsURL(name) && err == nil && slices.Contains([]string{".pexe", ".nexe", ".module"}, path.Ext(link.Path))
}

// ReadServed downloads one file.
func ReadServed(ctx context.Context, link string, timeout time.Duration) ([]byte, error) {
	entry, err := parseLink(link)
	if err != nil {
		return nil, err
	}
	return (&server{entry: entry, timeout: timeout}).Read(ctx, path.Base(entry.Path), bundle.MaxFileSize)
}

// WithServed calls use on the bundle that a URL offers now. It neither reads nor changes the cache and the history.
func WithServed(ctx context.Context, link string, timeout time.Duration, use func(*bundle.Bundle) error) error {
	entry, err := parseEntry(link)
	if err != nil {
		return err
	}
	if path.Ext(entry.Path) == ".nmf" {
		entry = entry.ResolveReference(&url.URL{Path: bundle.ManifestName, RawQuery: entry.RawQuery})
	}
	dir, err := os.MkdirTemp("", "pnacl-download-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	m := &mirror{server: &server{entry: entry, timeout: timeout}, copies: bundle.Folder{Dir: dir}, results: map[string]error{}}
	if file := path.Base(entry.Path); bundle.IsArchive(file) {
		if err := m.fetch(ctx, file, bundle.MaxArchiveSize); err != nil {
			return err
		}
		return bundle.WithArchive(ctx, filepath.Join(dir, file), entry.Host+entry.Path, use)
	}
	b, err := bundle.Load(ctx, m)
	if err != nil {
		return err
	}
	return use(b)
}

// A mirror is a server whose files are downloaded once, however often they are opened. It serves one goroutine.
type mirror struct {
	*server
	copies  bundle.Folder
	results map[string]error
	down    error // so that a server that stalls is not awaited for each file
}

func (m *mirror) Read(ctx context.Context, file string, limit int64) ([]byte, error) {
	if err, asked := m.results[file]; asked && err == nil {
		return m.copies.Read(ctx, file, limit)
	} else if m.down != nil {
		return nil, m.skipped(file)
	}
	data, err := m.server.Read(ctx, file, limit)
	return data, m.watch(err)
}

func (m *mirror) Open(ctx context.Context, file string, limit int64) (io.ReadCloser, error) {
	if _, asked := m.results[file]; !asked {
		m.results[file] = m.watch(m.fetch(ctx, file, limit))
	}
	if err := m.results[file]; err != nil {
		return nil, err
	}
	return m.copies.Open(ctx, file, limit)
}

func (m *mirror) watch(err error) error {
	if _, down := errors.AsType[outage](err); down {
		m.down = err
	}
	return err
}

func (m *mirror) skipped(file string) error {
	return fmt.Errorf("%s: not asked for, since the server has failed", m.Locate(file))
}

func (m *mirror) fetch(ctx context.Context, file string, limit int64) error {
	if m.down != nil {
		return m.skipped(file)
	}
	body, err := m.server.Open(ctx, file, limit)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	target := filepath.Join(m.copies.Dir, file)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	copied, err := os.Create(target)
	if err != nil {
		return err
	}
	if _, err = bundle.CopyAtMost(ctx, copied, body, limit); err != nil {
		err = fmt.Errorf("%s: %w", m.Locate(file), err)
	}
	return errors.Join(err, copied.Close())
}
