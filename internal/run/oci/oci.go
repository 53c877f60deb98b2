// Package oci writes a bundle's programs as an OCI image layout, with an image for each platform. An image holds the nexes,
// the data and the notices, and nothing else: a nexe needs neither a libc nor pnacl.
package oci

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

const (
	titleKey   = "org.opencontainers.image.title"
	versionKey = "org.opencontainers.image.version"
	tagKey     = "org.opencontainers.image.ref.name"
)

// Write makes dir the layout of b, which is at path.
func Write(ctx context.Context, b *bundle.Bundle, path, dir string) error {
	main, err := b.Program("")
	if err != nil {
		return fmt.Errorf("an image needs a program: %w", err)
	}
	if err := checkReplaceable(dir, b.Name); err != nil {
		return err
	}
	return bundle.Derive(dir, path, func(staged string) error {
		w := &writer{Bundle: b, main: main.Name, scratch: filepath.Dir(staged)}
		if w.layout, err = layout.Write(staged, empty.Index); err != nil {
			return err
		}
		return w.writeIndex(ctx)
	})
}

// checkReplaceable makes sure that nothing is lost but an earlier image of the same name.
func checkReplaceable(dir, name string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || len(entries) == 0 {
		return err
	}
	refusal := diag.Errorf(diag.Pos{}, "will not replace the folder %s: it holds more than an image of %s", dir, name).
		Note("move that away, or choose another folder")
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil || len(entries) > len([]string{"blobs", "index.json", "oci-layout"}) {
		return refusal
	}
	listed, err := index.IndexManifest()
	if err != nil || len(listed.Manifests) != 1 || listed.Manifests[0].Annotations[titleKey] != name {
		return refusal
	}
	return nil
}

type writer struct {
	*bundle.Bundle
	main    string
	layout  layout.Path
	scratch string
}

func (w *writer) writeIndex(ctx context.Context) error {
	shared, err := w.layer(ctx, w.sharedFiles())
	if err != nil {
		return err
	}
	var images []mutate.IndexAddendum
	for _, target := range isa.Named() { // baselines come first, for clients that take the first of their ISA
		platform, nexes := platformOf(target), w.nexes(target)
		if platform == nil || nexes == nil {
			continue
		}
		programs, err := w.layer(ctx, nexes)
		if err != nil {
			return err
		}
		image, err := w.image(platform, shared, programs)
		if err != nil {
			return err
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	if len(images) == 0 {
		return errors.New("the bundle has no nexes for a platform of containers; add some with pnacl bundle --add-arch")
	}
	index := mutate.Annotations(mutate.AppendManifests(empty.Index, images...), w.labels()).(v1.ImageIndex)
	if err := w.layout.AppendIndex(index, layout.WithAnnotations(map[string]string{titleKey: w.Name, tagKey: tag(w.Version)})); err != nil {
		return err
	}
	return errors.Join(notExecutable(string(w.layout), "index.json"), notExecutable(string(w.layout), "oci-layout"), context.Cause(ctx))
}

func notExecutable(dir, name string) error {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	return os.Chmod(filepath.Join(dir, name), info.Mode()&^0o111)
}

// platformOf returns nil for a target that OCI has no name for.
func platformOf(target *isa.Target) *v1.Platform {
	platform := &v1.Platform{OS: "linux", Architecture: target.GOARCH}
	level, isLevel := strings.CutPrefix(target.Variant, "x86-64-")
	switch {
	case isLevel:
		platform.Variant = level
	case target.Variant != "" || target.Simulated || target.IsWasm():
		return nil
	case target.GOARCH == "arm":
		platform.Variant = "v7"
	}
	return platform
}

func (w *writer) sharedFiles() (files []file) {
	for _, f := range slices.Concat(w.Data, w.Notices) {
		files = append(files, file{f.Path, 0o644, f})
	}
	return files
}

// nexes returns nil unless every program has one for target.
func (w *writer) nexes(target *isa.Target) (files []file) {
	for _, p := range w.Programs {
		n := p.Nexe(target)
		if n == nil {
			return nil
		}
		files = append(files, file{"bin/" + p.Name, 0o755, n.File})
	}
	return files
}

func (w *writer) image(platform *v1.Platform, layers ...v1.Layer) (v1.Image, error) {
	config := v1.Config{
		Entrypoint: []string{"/bin/" + w.main}, User: "65534:65534", WorkingDir: "/", Labels: w.labels(),
		Env: []string{"PATH=/bin", "PNACL_ENV=*"}, // a container has only the variables that it is given
	}
	if len(w.Data) > 0 {
		config.WorkingDir = "/" + bundle.DataFolder
		config.Env = append(config.Env, "PNACL_READONLY_DIRS="+config.WorkingDir)
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Variant: platform.Variant,
		Created: v1.Time{Time: epoch}, RootFS: v1.RootFS{Type: "layers"}, Config: config,
	})
	if err != nil {
		return nil, err
	}
	var additions []mutate.Addendum
	for _, layer := range layers {
		additions = append(additions, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}, CreatedBy: "pnacl export"}})
	}
	return mutate.Append(base, additions...)
}

func (w *writer) labels() map[string]string {
	labels := map[string]string{titleKey: w.Name}
	if w.Version != "" {
		labels[versionKey] = w.Version
	}
	return labels
}

var tagWord = lazy.MustCompile(`[A-Za-z0-9]+([._-][A-Za-z0-9]+)*`)

// tag spells a version so that both a layout and a registry take it.
func tag(version string) string {
	const longest = 128
	text := strings.Join(tagWord.FindAllString(version, -1), "_")
	if text == "" {
		return "latest"
	}
	return strings.TrimRight(text[:min(len(text), longest)], "._-")
}
