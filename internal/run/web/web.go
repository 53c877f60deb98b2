// Package web holds what a bundle needs to run in a browser: the loader, a page that uses it, and two npm packages.
// docs/browser.md describes them.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

// Folder is where a bundle has the loader.
const Folder = "web"

// Index is the page, at the top of the bundle.
const Index = "index.html"

//go:embed *.js *.css *.html
var loader embed.FS

// readyPage lists the files that only our own page needs.
var readyPage = []string{Index, "page.css", "page.js", "transcript.js"}

// A dependency is a package that the loader imports. Its modules keep the suffix .js, the only one that every server knows.
type dependency struct {
	archive download.Archive
	files   []string          // patterns
	renamed map[string]string // by their paths in the package
}

var dependencies = []dependency{
	{archive: download.WASIShim, files: []string{"dist/*.js", "LICENSE-*", "package.json"}},
	{
		archive: download.JSYAML, files: []string{"dist/browser/js-yaml.esm.min.mjs", "LICENSE", "package.json"},
		renamed: map[string]string{"dist/browser/js-yaml.esm.min.mjs": "index.js"},
	},
}

// Files returns the loader's files by their paths in a bundle, and the page's if withPage is set.
// The packages' archives are kept in the folder downloads, or nowhere if that is empty.
func Files(ctx context.Context, downloads string, withPage bool) (_ map[string][]byte, err error) {
	scratch, err := os.MkdirTemp("", "pnacl-web-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if downloads == "" {
		downloads = scratch
	}
	files := ownFiles(withPage)
	for _, d := range dependencies {
		if err := d.addTo(ctx, files, downloads, filepath.Join(scratch, d.archive.Name)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ownFiles names each package by its place, since a worker has no import map.
func ownFiles(withPage bool) map[string][]byte {
	files := map[string][]byte{}
	entries, _ := loader.ReadDir(".") // reading what is embedded cannot fail
	for _, e := range entries {
		text, _ := loader.ReadFile(e.Name())
		for _, d := range dependencies {
			from := func(module string) []byte { return []byte("from " + strconv.Quote(module)) }
			text = bytes.ReplaceAll(text, from(d.archive.NPMName()), from("./"+d.archive.Name+"/index.js"))
		}
		switch {
		case !withPage && slices.Contains(readyPage, e.Name()):
		case e.Name() == Index:
			files[Index] = text
		default:
			files[path.Join(Folder, e.Name())] = text
		}
	}
	return files
}

func (d dependency) addTo(ctx context.Context, files map[string][]byte, downloads, unpacked string) error {
	archive, err := d.archive.Fetch(ctx, downloads)
	if err == nil {
		err = download.Unpack(ctx, archive, unpacked)
	}
	if err != nil {
		return err
	}
	for _, pattern := range d.files {
		names, _ := fs.Glob(os.DirFS(unpacked), pattern) // the patterns are sound
		for _, name := range names {
			to := path.Base(name)
			if other, renamed := d.renamed[name]; renamed {
				to = other
			}
			if files[path.Join(Folder, d.archive.Name, to)], err = os.ReadFile(filepath.Join(unpacked, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
