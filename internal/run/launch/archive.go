package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func (c *Client) fromLocalArchive(ctx context.Context, name string) (*Program, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	content, err := bundle.CopyAtMost(ctx, io.Discard, file, bundle.MaxArchiveSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return c.fromArchive(ctx, name, content.SHA256, io.NewSectionReader(file, 0, content.Size), nil)
}

// fromServedArchive keeps only the archive's hash and description for a later visit, since the cache has its files.
func (c *Client) fromServedArchive(ctx context.Context, v *visit, file string) (*Program, error) {
	name, hashName, knownName := v.entry.Host+v.entry.Path, file+".sha256", file+".json"
	if v.offline {
		return c.fromArchive(ctx, name, string(v.files[hashName]), nil, v)
	}
	use := func(hash string, known *servedArchive, archive *io.SectionReader) (_ *Program, err error) {
		v.files[hashName] = []byte(hash)
		if v.files[knownName], err = json.Marshal(known); err != nil {
			return nil, err
		}
		return c.fromArchive(ctx, name, hash, archive, v)
	}
	var known *servedArchive
	last := v.last()
	if c.Forget || !c.Cache.HasDir(archiveKind, archiveKey(string(last[hashName]))) || json.Unmarshal(last[knownName], &known) != nil {
		known = nil
	}
	body, err := v.openArchive(ctx, known)
	if err != nil {
		return nil, err
	} else if body == nil {
		c.Tracef("pnacl: %s has not changed", v.Locate(file))
		return use(string(last[hashName]), known, nil)
	}
	defer func() { _ = body.Close() }()
	dir := os.TempDir()
	if c.Cache != nil && os.MkdirAll(c.Cache.Root(), 0o777) == nil {
		dir = c.Cache.Root() // the other may lie in memory
	}
	archive, err := os.CreateTemp(dir, "download-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	if err := os.Remove(archive.Name()); err != nil {
		return nil, err
	}
	content, err := bundle.CopyAtMost(ctx, archive, body, bundle.MaxArchiveSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.Locate(file), err)
	}
	section := io.NewSectionReader(archive, 0, content.Size)
	if known, err = describeArchive(body, section); err != nil {
		return nil, err
	}
	return use(content.SHA256, known, section)
}

const archiveKind = "archive"

func archiveKey(hash string) string { return cache.Key([]byte("archive 2"), []byte(hash)) }

// fromArchive needs the archive only if the cache lacks the files of one with that hash.
func (c *Client) fromArchive(ctx context.Context, name, hash string, archive *io.SectionReader, v *visit) (*Program, error) {
	dir, err := c.Cache.Dir(ctx, archiveKind, archiveKey(hash), func(dir string) error {
		if archive == nil {
			return fmt.Errorf("%s is no longer in the cache", name)
		}
		folder := bundle.Folder{Dir: filepath.Join(dir, "bundle"), Name: name}
		if err := bundle.Unpack(ctx, name, archive, folder.Dir); err != nil {
			return err
		}
		b, err := bundle.Load(ctx, folder)
		if err != nil {
			return err
		}
		return checkFiles(ctx, b, b.Files())
	})
	if err != nil {
		return nil, err
	}
	return c.fromFolder(ctx, bundle.Folder{Dir: filepath.Join(dir, "bundle"), Name: name}, v)
}
