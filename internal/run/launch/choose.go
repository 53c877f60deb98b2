package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

const parallelDownloads = 6

// fromBundle takes the nexe that fits, and if there is none that can run, translates the pexe.
// The files that the manifest lists come from content.
func (c *Client) fromBundle(ctx context.Context, b *bundle.Bundle, content bundle.Source, name string, v *visit) (*Program, error) {
	trusted := false
	if len(c.Trust.Keys) > 0 {
		signature, err := b.Signature(ctx, c.Trust)
		if err != nil {
			return nil, err
		}
		if trusted = signature != nil && signature.Trusted; trusted {
			c.warnOfRetirement(b, signature)
		}
	}
	if err := v.admit(ctx, b); err != nil {
		return nil, err
	}
	b.Source = content
	if c.takeLibrary != nil {
		return c.takeLibrary(ctx, b)
	}
	p, err := b.Program(name)
	if err != nil {
		return nil, err
	}
	target, err := c.choose(p.Program)
	if err == nil && target.IsWasm() {
		target, err = c.wasmFor(ctx, b, p, target)
	}
	if err != nil {
		return nil, err
	}
	program := &Program{Name: p.Name, Target: target}
	program.Nexe, err = c.machineCode(ctx, b, p, target, func(code []byte) (err error) {
		program.start, err = (&Program{Name: p.Name, Target: target, Nexe: code, vouchedFor: trusted}).validated()
		return err
	})
	if err == nil && len(b.Data) > 0 {
		program.DataDir, err = c.data(ctx, b)
	}
	return program, err
}

// warnOfRetirement tells a user who lacks the publisher's next key, while the old one still signs.
func (c *Client) warnOfRetirement(b *bundle.Bundle, signature *bundle.Signature) {
	next, retiring := signature.Successor()
	if retiring && !slices.ContainsFunc(c.Trust.Keys, func(key bundle.PublicKey) bool { return key.Equal(next) }) {
		c.Warnf("pnacl: warning: the publisher of %s is replacing the key %s by the key %s, which you lack\n"+
			"  add --trust %v, or save that line as a .pub file in your trusted-keys folder", b.Name, signature.KeyID, bundle.KeyID(next.ID()), next)
	}
}

// machineCode returns p's nexe or module for target. One that the bundle holds must pass check, unless it is of version 1.
func (c *Client) machineCode(ctx context.Context, b *bundle.Bundle, p bundle.Entry, target *isa.Target, check func([]byte) error) ([]byte, error) {
	shipped := p.Nexe(target)
	if _, local := b.Source.(bundle.Folder); local {
		if err := checkLocal(ctx, b, p, shipped); err != nil {
			return nil, err
		}
	}
	if shipped == nil {
		return c.ownNexe(ctx, b, p, target, "the bundle has no "+p.Kind()+" for "+target.Label())
	}
	code, err := c.fetch(ctx, b, shipped.File)
	if err == nil {
		err = b.Check(shipped.File, code) // a signature vouches for these bytes, and not for the cache
	}
	if err != nil {
		return nil, err
	}
	switch err := check(code); {
	case errors.Is(err, nexe.ErrNoImage):
		const reason = "no key that you trust signed the bundle (see --trust), and its nexe is of version 1, which cannot be validated"
		if _, noLLVM := c.Toolchain(); noLLVM != nil {
			if claim, _ := b.Signature(ctx, bundle.Trust{}); claim != nil {
				return nil, diag.Errorf(diag.Pos{File: b.Source.Locate(bundle.ManifestName)}, "it is signed by the key %s, which you lack", claim.KeyID).
					Note(reason).Note(bundle.NewKeyNote)
			}
		}
		return c.ownNexe(ctx, b, p, target, reason)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", b.Source.Locate(shipped.Path), err)
	}
	c.Tracef("pnacl: running %s", b.Source.Locate(shipped.Path))
	return code, nil
}

// choose returns the target that the user named, or else the best variant in p that this CPU runs.
func (c *Client) choose(p *bundle.Program) (*isa.Target, error) {
	if c.Target != nil {
		return c.Target, nil
	}
	host, err := isa.Lookup("host")
	if err != nil {
		return nil, err
	}
	for _, variant := range slices.Backward(isa.Variants) {
		if variant.Name == host.Name && variant.RunsHere() && p.Nexe(variant) != nil {
			return variant, nil
		}
	}
	return host, nil
}

// checkLocal notices damage to a folder even where the cache would hide it.
func checkLocal(ctx context.Context, b *bundle.Bundle, p bundle.Entry, shipped *bundle.Nexe) error {
	files := slices.Concat([]bundle.File{p.Pexe}, b.Data)
	if !p.IsLibrary {
		files = append(files, p.NMF)
	}
	if shipped != nil {
		files = append(files, shipped.File)
	}
	if err := checkFiles(ctx, b, files); err != nil {
		return err
	}
	return b.CheckSums(ctx)
}

func checkFiles(ctx context.Context, b *bundle.Bundle, files []bundle.File) error {
	for _, f := range files {
		if err := b.Copy(ctx, io.Discard, f); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) ownNexe(ctx context.Context, b *bundle.Bundle, p bundle.Entry, target *isa.Target, reason string) ([]byte, error) {
	pexe, target := p.Pexe, c.fitted(target)
	pexe.Path = b.Source.Locate(pexe.Path)
	c.Tracef("pnacl: running %s, translated here for %s: %s", pexe.Path, target.Label(), reason)
	if _, err := c.Toolchain(); err != nil {
		return nil, fmt.Errorf("%w\n  the pexe must be translated here, because %s", err, reason)
	}
	return c.translate(ctx, pexe, target, b.Optimization, func() ([]byte, error) { return c.fetch(ctx, b, p.Pexe) })
}

// fetch reads a file of the bundle, through the cache if it is a download.
func (c *Client) fetch(ctx context.Context, b *bundle.Bundle, f bundle.File) ([]byte, error) {
	if _, local := b.Source.(bundle.Folder); local {
		return b.Read(ctx, f)
	}
	return c.Cache.Bytes(ctx, "download", f.SHA256, func() ([]byte, error) { return b.Read(ctx, f) })
}

// data returns a folder that holds the data files that the manifest lists, and no others.
func (c *Client) data(ctx context.Context, b *bundle.Bundle) (string, error) {
	parts := [][]byte{[]byte("data 1")}
	for _, f := range b.Data {
		parts = append(parts, []byte(f.Path), []byte(f.SHA256))
	}
	dir, err := c.Cache.Dir(ctx, "data", cache.Key(parts...), func(dir string) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelDownloads)
		for _, f := range b.Data {
			group.Go(func() error { return copyFile(ctx, b, f, filepath.Join(dir, f.Path)) })
		}
		return group.Wait()
	})
	return filepath.Join(dir, bundle.DataFolder), err
}

func copyFile(ctx context.Context, b *bundle.Bundle, f bundle.File, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(b.Copy(ctx, file, f), file.Close())
}
