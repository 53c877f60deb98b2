package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/download"
	"github.com/rules-pnacl/pnacl/internal/base/timing"
)

// A library is a third-party release that we build into a sysroot.
type library struct {
	name    string // its kind of entry in the cache
	source  download.Archive
	folders []string // the parts of source that are needed, or nil for all
	edits   []edit
	// recipe hashes everything of ours that decides what install writes.
	recipe func() string
	// install writes headers, archives and licences under dir.
	install func(ctx context.Context, w *workspace, dir string) error
}

// A memo remembers a library's folder, so that one process checks it once.
type memo struct {
	sync.Mutex
	dir string
}

// Sysroot returns the folder that holds libc, and builds it on first use. It has the headers
// in include, the archives in lib, and in share/licenses the notices that programs must carry.
func (t *Toolchain) Sysroot(ctx context.Context) (string, error) {
	if t.prebuilt != "" {
		if _, err := os.Stat(t.prebuilt); err != nil {
			return "", fmt.Errorf("cannot use the sysroot (`pnacl setup --output DIR` writes one): %w", err)
		}
		return t.prebuilt, nil
	}
	return t.installed(ctx, libc, &t.libc)
}

// HasSysroot reports whether Sysroot would return without building anything.
func (t *Toolchain) HasSysroot() bool {
	return t.prebuilt != "" || t.cache.HasDir(libc.name, t.libraryKey(libc))
}

func (t *Toolchain) installed(ctx context.Context, lib library, known *memo) (string, error) {
	if t.noCache != nil {
		return "", t.noCache
	}
	known.Lock()
	defer known.Unlock()
	var err error
	if known.dir == "" {
		known.dir, err = t.cache.Dir(ctx, lib.name, t.libraryKey(lib), func(dir string) error {
			return t.install(ctx, lib, dir)
		})
	}
	return known.dir, err
}

func (t *Toolchain) libraryKey(lib library) string {
	return hashStrings(t.LLVM.Version, hashStrings(abiFlags...), lib.source.SHA256, hashEdits(lib.edits), lib.recipe())
}

func (t *Toolchain) install(ctx context.Context, lib library, dir string) (err error) {
	defer timing.Phase(ctx, "build "+lib.name)()
	scratch, err := os.MkdirTemp("", "pnacl-"+lib.name+"-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	w := &workspace{toolchain: t, dir: scratch}
	if err := t.unpack(ctx, lib, w); err != nil {
		return err
	}
	if err = applyEdits(lib.edits, w.path(lib.source.Name)); err == nil {
		err = lib.install(ctx, w, dir)
	}
	if err != nil {
		return fmt.Errorf("building %s: %w", lib.name, err)
	}
	return nil
}

// unpack puts the library's source in the workspace.
func (t *Toolchain) unpack(ctx context.Context, lib library, w *workspace) error {
	downloads := w.path("downloads")
	if t.cache != nil {
		downloads = filepath.Join(t.cache.Root(), "downloads")
	}
	unpack := func(dir string) error {
		fmt.Fprintf(progressOutput(), "pnacl: obtaining and unpacking %s\n", lib.source.File)
		release, err := lib.source.Fetch(ctx, downloads)
		if err != nil {
			return err
		}
		return download.Unpack(ctx, release, filepath.Join(dir, lib.source.Name), lib.folders...)
	}
	if lib.folders == nil || t.cache == nil {
		return unpack(w.dir)
	}
	// Finding a few folders in a large archive takes longer than a rebuild from cached objects.
	kept, err := t.cache.Dir(ctx, "library-sources", hashStrings(lib.source.SHA256, hashStrings(lib.folders...)), unpack)
	if err != nil {
		return err
	}
	return os.CopyFS(w.path(lib.source.Name), os.DirFS(filepath.Join(kept, lib.source.Name)))
}

// A tree is a set of files, by their slash-separated paths.
type tree map[string][]byte

// add reads the files under root in fsys, and names them prefix/PATH.
func (files tree) add(prefix string, fsys fs.FS, root string) error {
	return fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[filepath.Join(prefix, name[len(root):])], err = fs.ReadFile(fsys, name)
		}
		return err
	})
}

func (files tree) write(dir string) error {
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// hashEmbedded hashes the names and contents of the embedded files that match the patterns,
// and of all those in matching folders.
func hashEmbedded(fsys fs.FS, patterns ...string) string {
	var parts [][]byte
	for _, pattern := range patterns {
		roots, _ := fs.Glob(fsys, pattern)
		for _, root := range roots {
			// Reading what is embedded cannot fail.
			_ = fs.WalkDir(fsys, root, func(name string, _ fs.DirEntry, _ error) error {
				data, _ := fs.ReadFile(fsys, name)
				parts = append(parts, []byte(name), data)
				return nil
			})
		}
	}
	return cache.Key(parts...)
}

func hashStrings(words ...string) string {
	parts := make([][]byte, len(words))
	for i, word := range words {
		parts[i] = []byte(word)
	}
	return cache.Key(parts...)
}
