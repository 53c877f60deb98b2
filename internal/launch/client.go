package launch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/bundle"
	"github.com/rules-pnacl/pnacl/internal/cache"
	"github.com/rules-pnacl/pnacl/internal/isa"
)

// Client turns what a user names into a Program.
type Client struct {
	Cache    *cache.Cache
	Target   *isa.Target // nil for the best that this machine runs
	OptLevel int         // for a pexe outside a bundle
	Program  string      // which of a bundle's programs
	Trust    bundle.Trust
	Timeout  time.Duration // after which a silent server has stalled

	// Toolchain identifies the translator, for cache keys, or is empty if its work is not to be
	// cached. Only it and Translate need LLVM.
	Toolchain func() (string, error)
	Translate func(context.Context, bundle.Translation) ([]byte, error)
	Warnf     func(format string, args ...any)
	Tracef    func(format string, args ...any) // explains each choice
}

// Prepare takes the path of a nexe, or the path or URL of a pexe, a bundle, its manifest, or an .nmf.
func (c *Client) Prepare(ctx context.Context, name string) (*Program, error) {
	if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		return c.fromURL(ctx, name)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return c.fromFolder(ctx, bundle.OpenFolder(name))
	}
	switch dir, file := filepath.Dir(name), filepath.Base(name); {
	case file == bundle.ManifestName:
		return c.fromFolder(ctx, bundle.OpenFolder(dir))
	case filepath.Ext(file) == ".nmf":
		folder := bundle.OpenFolder(dir)
		return c.fromNMF(ctx, folder, folder, file)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	switch {
	case bundle.IsArchive(name):
		return c.fromArchive(ctx, name, data)
	case bundle.IsELF(data):
		return c.fromNexe(name, data)
	}
	return c.fromPexe(ctx, name, name, data, c.OptLevel)
}

func (c *Client) fromURL(ctx context.Context, link string) (*Program, error) {
	entry, err := url.Parse(link)
	if err != nil {
		return nil, err
	}
	_, file := path.Split(entry.Path)
	extension := path.Ext(file)
	if extension == ".nexe" {
		return nil, fmt.Errorf("%s is native code that nobody vouches for; run its bundle's %s", entry.Redacted(), bundle.ManifestName)
	}
	if file != bundle.ManifestName && extension != ".nmf" && extension != ".pexe" && !bundle.IsArchive(file) {
		entry, file = entry.JoinPath(bundle.ManifestName), bundle.ManifestName
	}
	v := &visit{server: &server{entry, c.Timeout}, cache: c.Cache, logf: c.Warnf, files: map[string][]byte{}}
	program, err := c.fromServer(ctx, v, file)
	if err != nil {
		return nil, err
	}
	if err := v.remember(ctx); err != nil {
		c.Warnf("pnacl: warning: %s will not run with the server down: %v", program.Name, err)
	}
	return program, nil
}

func (c *Client) fromServer(ctx context.Context, v *visit, file string) (*Program, error) {
	if file == bundle.ManifestName {
		b, err := bundle.Load(ctx, v)
		if err != nil {
			return nil, err
		}
		return c.fromBundle(ctx, b, v.server, c.Program)
	}
	if path.Ext(file) == ".nmf" {
		return c.fromNMF(ctx, v, v.server, file)
	}
	data, err := v.Read(ctx, file, bundle.MaxFileSize)
	if err != nil {
		return nil, err
	}
	if bundle.IsArchive(file) {
		return c.fromArchive(ctx, v.url(file).Host+v.entry.Path, data)
	}
	return c.fromPexe(ctx, file, v.Locate(file), data, c.OptLevel)
}

func (c *Client) fromFolder(ctx context.Context, folder bundle.Folder) (*Program, error) {
	b, err := bundle.Load(ctx, folder)
	if err != nil {
		return nil, err
	}
	return c.fromBundle(ctx, b, folder, c.Program)
}

func (c *Client) fromArchive(ctx context.Context, name string, data []byte) (*Program, error) {
	dir, err := c.Cache.Dir(ctx, "archive", cache.Key([]byte("archive 1"), data), func(dir string) error {
		folder := bundle.Folder{Dir: filepath.Join(dir, "bundle"), Name: name}
		if err := bundle.Unpack(ctx, name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), folder.Dir); err != nil {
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
	return c.fromFolder(ctx, bundle.Folder{Dir: filepath.Join(dir, "bundle"), Name: name})
}

// fromNMF runs a program of the bundle that the .nmf is part of. An .nmf on its own has no hashes, so only its pexe counts.
func (c *Client) fromNMF(ctx context.Context, index, content bundle.Source, file string) (*Program, error) {
	text, err := index.Read(ctx, file, bundle.MaxManifestSize)
	if err != nil {
		return nil, err
	}
	if b, err := bundle.Load(ctx, index); err == nil {
		for _, p := range b.Programs {
			if p.NMF.Path != file {
				continue
			}
			if err := b.Check(p.NMF, text); err != nil {
				return nil, err
			}
			return c.fromBundle(ctx, b, content, cmp.Or(c.Program, p.Name))
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := c.refuseBundleOptions(index.Locate(file)); err != nil {
		return nil, err
	}
	pexePath, optLevel, err := bundle.PexeOfNMF(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", index.Locate(file), err)
	}
	pexe, err := index.Read(ctx, pexePath, bundle.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return c.fromPexe(ctx, pexePath, index.Locate(pexePath), pexe, optLevel)
}

func (c *Client) fromNexe(name string, nexe []byte) (*Program, error) {
	target, err := bundle.TargetOf(nexe)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if c.Target != nil && c.Target.Name != target.Name {
		return nil, fmt.Errorf("%s is a nexe for %s, not for %s; run its pexe to choose the ISA", name, target.Name, c.Target.Name)
	}
	return &Program{Name: programName(name), Target: cmp.Or(c.Target, target), Nexe: nexe, Path: name}, c.refuseBundleOptions(name)
}

func (c *Client) fromPexe(ctx context.Context, file, location string, pexe []byte, optLevel int) (*Program, error) {
	if err := c.refuseBundleOptions(location); err != nil {
		return nil, err
	}
	target, err := c.choose(&bundle.Program{})
	if err != nil {
		return nil, err
	}
	nexe, err := c.translate(ctx, bundle.Describe(location, pexe), target, optLevel, func() ([]byte, error) { return pexe, nil })
	return &Program{Name: programName(file), Target: target, Nexe: nexe}, err
}

// programName is the same for a pexe and each of its nexes.
func programName(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".pexe"), ".nexe")
}

func (c *Client) refuseBundleOptions(name string) error {
	switch {
	case c.Trust.Required:
		return fmt.Errorf("%s is no part of a bundle, so it has no signature for --trust to check", name)
	case c.Program != "":
		return fmt.Errorf("%s is no part of a bundle, so --program has nothing to choose from", name)
	}
	return nil
}
