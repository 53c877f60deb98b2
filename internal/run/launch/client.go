package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// Client turns what a user names into a Program.
type Client struct {
	Cache    *cache.Cache
	Target   *isa.Target // nil for the best that this machine runs
	OptLevel int         // for a pexe outside a bundle
	Program  string      // which of a bundle's programs
	Trust    bundle.Trust
	Timeout  time.Duration // after which a silent server has stalled

	// ForThisCPU lets a translation for a nil Target use all of this CPU, which qemu may not have.
	ForThisCPU bool
	// Postpone, if it is set, lets a large pexe start at -O0. It must have the translation that it gets put into the cache, without waiting for that.
	Postpone func(bundle.Translation) error

	// Unvalidated lets a nexe of version 1 run if the user names it.
	Unvalidated bool

	HistoryDir string // holds what last ran from each URL
	Forget     bool   // run what a URL offers, whatever ran from it before
	NoFallback bool   // fail rather than run the copy from the last visit

	// Toolchain identifies the translator, for cache keys, or is empty if its work is not to be
	// cached. Only it and Translate need LLVM.
	Toolchain func() (string, error)
	Translate func(context.Context, bundle.Translation) ([]byte, error)
	Warnf     func(format string, args ...any)
	Tracef    func(format string, args ...any) // explains each choice

	// takeLibrary is set by OpenLibrary, and gets the bundle in place of the code that finds a program.
	takeLibrary func(ctx context.Context, b *bundle.Bundle) (*Program, error)
}

var (
	webScheme = lazy.MustCompile(`^(?i)https?://`)
	userPart  = lazy.MustCompile(`//[^/]*@`)
)

// Describe spells what the user named for a message: a URL loses its user and its query, which may hold secrets.
func Describe(name string) string {
	if !webScheme.MatchString(name) {
		return name
	}
	name, _, _ = strings.Cut(userPart.ReplaceAllString(name, "//"), "?")
	return name
}

// Prepare takes the path of a nexe, or the path or URL of a pexe, a bundle, its manifest, or an .nmf.
func (c *Client) Prepare(ctx context.Context, name string) (*Program, error) {
	if webScheme.MatchString(name) {
		return c.fromURL(ctx, name)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return c.fromFolder(ctx, bundle.OpenFolder(name), nil)
	}
	switch dir, file := filepath.Dir(name), filepath.Base(name); {
	case file == bundle.ManifestName:
		return c.fromFolder(ctx, bundle.OpenFolder(dir), nil)
	case filepath.Ext(file) == ".nmf":
		folder := bundle.OpenFolder(dir)
		return c.fromNMF(ctx, folder, folder, file, nil)
	case bundle.IsArchive(name):
		return c.fromLocalArchive(ctx, name)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	}
	if nexe.IsELF(data) {
		return c.fromNexe(name, data)
	} else if wasm.Is(data) {
		return c.fromWasm(name, data)
	}
	return c.fromPexe(ctx, name, name, data, c.OptLevel)
}

func (c *Client) fromServer(ctx context.Context, v *visit) (*Program, error) {
	file := path.Base(v.entry.Path)
	switch {
	case file == bundle.ManifestName:
		b, err := bundle.Load(ctx, v)
		if err != nil {
			return nil, err
		}
		return c.fromBundle(ctx, b, v.server, c.Program, v)
	case path.Ext(file) == ".nmf":
		return c.fromNMF(ctx, v, v.server, file, v)
	case bundle.IsArchive(file):
		return c.fromServedArchive(ctx, v, file)
	}
	pexe, err := v.Read(ctx, file, bundle.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return c.fromPexe(ctx, file, v.Locate(file), pexe, c.OptLevel)
}

// fromFolder, like the others, takes the visit that brought the files, or nil.
func (c *Client) fromFolder(ctx context.Context, folder bundle.Folder, v *visit) (*Program, error) {
	b, err := bundle.Load(ctx, folder)
	if err != nil {
		return nil, err
	}
	return c.fromBundle(ctx, b, folder, c.Program, v)
}

// fromNMF runs a program of the bundle that the .nmf is part of. An .nmf on its own has no hashes, so only its pexe counts.
func (c *Client) fromNMF(ctx context.Context, index, content bundle.Source, file string, v *visit) (*Program, error) {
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
			return c.fromBundle(ctx, b, content, cmp.Or(c.Program, p.Name), v)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := c.refuseBundleOptions(index.Locate(file)); err != nil {
		return nil, err
	}
	if err := v.admit(ctx, nil); err != nil {
		return nil, err
	}
	pexePath, optLevel, err := bundle.PexeOfNMF(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", index.Locate(file), err)
	}
	if v != nil {
		v.query = bundle.QueryOfNMF(text)
	}
	pexe, err := index.Read(ctx, pexePath, bundle.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return c.fromPexe(ctx, pexePath, index.Locate(pexePath), pexe, optLevel)
}

func (c *Client) fromNexe(name string, data []byte) (*Program, error) {
	target, err := nexe.TargetOf(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if file, err := nexe.Open(data); err == nil && file.IsModule() {
		return nil, LibraryError(name)
	}
	if c.Target != nil && c.Target.Name != target.Name {
		return nil, fmt.Errorf("%s is a nexe for %s, not for %s; run its pexe to choose the ISA", name, target.Name, c.Target.Name)
	}
	if err := c.refuseBundleOptions(name); err != nil {
		return nil, err
	}
	p := &Program{Name: programName(name), Target: cmp.Or(c.Target, target), Nexe: data, Path: name, vouchedFor: c.Unvalidated}
	switch p.start, err = p.validated(); {
	case errors.Is(err, nexe.ErrNoImage):
		return nil, fmt.Errorf("%s: %w\n  run its pexe, or translate that again; if you trust whoever made the nexe, start it directly,\n"+
			"  or give --unvalidated to check or leaks", name, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p, nil
}

// LibraryError says what to do with a library, which cannot be run.
func LibraryError(name string) error {
	return fmt.Errorf("%s is a library, and has no main to run\n"+
		"  try one of its functions with 'pnacl call %[1]s FUNCTION', or call it from Go or C with 'pnacl bind'", name)
}

func (c *Client) fromPexe(ctx context.Context, file, location string, pexe []byte, optLevel int) (*Program, error) {
	if err := c.refuseBundleOptions(location); err != nil {
		return nil, err
	}
	target, err := c.choose(&bundle.Program{})
	if err != nil {
		return nil, err
	}
	target = bundle.TargetFor(c.fitted(target), pexe)
	nexe, err := c.translate(ctx, bundle.Describe(location, pexe), target, optLevel, func() ([]byte, error) { return pexe, nil })
	return &Program{Name: programName(file), Target: target, Nexe: nexe}, err
}

// programName is the same for a pexe and each of its nexes.
func programName(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".pexe"), ".nexe"), wasm.Suffix)
}

func (c *Client) refuseBundleOptions(name string) error {
	switch {
	case c.takeLibrary != nil:
		return fmt.Errorf("%s is no bundle; download it, and name the file", name)
	case c.Trust.Required:
		return fmt.Errorf("%s is no part of a bundle, so it has no signature for --trust to check", name)
	case c.Program != "":
		return fmt.Errorf("%s is no part of a bundle, so --program has nothing to choose from", name)
	}
	return nil
}
