package bundle

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// An Output is where a bundle goes.
type Output struct {
	Path string       // a folder, or an archive if it is named like one
	Keys []*SecretKey // sign the manifest
	// AllowedKeys are the paths in the bundle, or patterns of them, that may hold a secret key.
	AllowedKeys []string
	Logf        func(format string, args ...any) // says what is left out

	source string // the bundle of which this is a copy, if any
	kept   []*Signature
}

// A stage is a hidden folder in which a bundle is put together.
type stage struct {
	dir         string
	allowedKeys []string
	inPlace     bool // it replaces the bundle that it copies
}

// write makes the bundle that fill stages appear at o.Path, whole or not at all.
// fill returns the text of the manifest.
func (o Output) write(ctx context.Context, fill func(stage) ([]byte, error)) error {
	if err := o.checkReplaceable(ctx); err != nil {
		return err
	}
	return staging(o.Path, func(target string, s stage) error {
		s.allowedKeys, s.inPlace = o.AllowedKeys, o.Path == o.source
		text, err := fill(s)
		if err != nil {
			return err
		}
		m, err := s.seal(text, o)
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsArchive(o.Path):
			return s.packInto(ctx, o, target, m)
		}
		return s.replace(target, o.source)
	})
}

// Derive puts the folder that fill makes in the place of path, whole or not at all. It is as private as the bundle at source.
func Derive(path, source string, fill func(dir string) error) error {
	if source = home(source); isWithin(path, source) {
		return fmt.Errorf("%s lies in the bundle %s; choose another folder", path, source)
	}
	return staging(path, func(target string, s stage) error {
		if err := fill(s.dir); err != nil {
			return err
		}
		return s.replace(target, source)
	})
}

// staging lends use a stage beside target, which is where path leads.
func staging(path string, use func(target string, s stage) error) error {
	target, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if real, err := filepath.EvalSymlinks(target); err == nil {
		target = real
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(target), ".pnacl-bundle-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	return use(target, stage{dir: filepath.Join(temp, "new")}) // unlike temp, it gets the permissions of the umask
}

func (s stage) replace(target, source string) error {
	if err := s.setModes(target, source); err != nil {
		return err
	}
	return replaceFolder(target, s.dir, filepath.Join(filepath.Dir(s.dir), "old"))
}

// checkReplaceable makes sure that nothing but an older bundle is lost.
func (o Output) checkReplaceable(ctx context.Context) error {
	entries, err := os.ReadDir(o.Path)
	switch {
	case IsArchive(o.Path) && err == nil:
		return fmt.Errorf("%s is a folder, and cannot become an archive", o.Path)
	case IsArchive(o.Path) || errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil || len(entries) == 0:
		return err
	}
	strays := []string{entries[0].Name()}
	if old, err := Load(ctx, Folder{Dir: o.Path}); err == nil {
		if strays, err = old.strays(o.Path); err != nil {
			return err
		}
	}
	if len(strays) > 0 {
		return diag.Errorf(diag.Pos{}, "will not replace the folder %s: it holds %s, which is no part of a bundle", o.Path, strays[0]).
			Note("move that away, or choose another folder with -o")
	}
	return nil
}

// replaceFolder swaps the two folders in one step, so that a server never misses a file.
func replaceFolder(target, staged, aside string) error {
	if unix.Renameat2(unix.AT_FDCWD, staged, unix.AT_FDCWD, target, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	// There is no older folder, or its file system cannot swap.
	if err := os.Rename(target, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(staged, target)
	if err != nil {
		_ = os.Rename(aside, target)
	}
	return err
}

// modeOf gives a file's permissions, before the umask.
func modeOf(path string) fs.FileMode {
	if strings.HasSuffix(path, ".nexe") || strings.HasPrefix(path, launcherFolder+"/") {
		return 0o777
	}
	return 0o666
}

func (s stage) put(path string, data []byte) (File, error) { return s.putCopy(path, path, data) }

func (s stage) putCopy(path, origin string, data []byte) (File, error) {
	return s.putStream(path, origin, func(w io.Writer) (File, error) {
		_, err := w.Write(data)
		return Describe(path, data), err
	})
}

func (s stage) putNMF(p *Program, optLevel int) error {
	text, err := nmfText(p, optLevel)
	if err == nil {
		p.NMF, err = s.put(p.Name+".nmf", text)
	}
	return err
}

// putStream stages what write copies from the file that the user knows as origin. Every file of a bundle passes here.
func (s stage) putStream(path, origin string, write func(io.Writer) (File, error)) (File, error) {
	if err := CheckPath(path); err != nil {
		return File{}, err
	}
	target := filepath.Join(s.dir, path)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return File{}, err
	}
	file, err := os.OpenFile(target, os.O_RDWR|os.O_CREATE, modeOf(path))
	if err != nil {
		return File{}, err
	}
	f, err := write(file)
	if f.Path = path; err == nil {
		// Not truncated at the start: identical programs write their one debug file at the same time.
		err = cmp.Or(file.Truncate(f.Size), s.refuseSecretKey(path, origin, file, f.Size))
	}
	return f, cmp.Or(err, file.Close())
}

// copyFrom stages every file of b, each checked against its hash.
func (s stage) copyFrom(ctx context.Context, b *Bundle) error {
	// An archive that is written again would lose its unlisted files.
	if folder, ok := b.Source.(Folder); ok && s.inPlace {
		if err := b.checkListing(folder.Dir); err != nil {
			return err
		}
	}
	for _, f := range b.Files() {
		_, err := s.putStream(f.Path, b.Source.Locate(f.Path), func(w io.Writer) (File, error) { return f, b.Copy(ctx, w, f) })
		if err != nil {
			return err
		}
	}
	return nil
}

// seal adds the manifest and what follows from it. It refuses one that a client would refuse.
func (s stage) seal(text []byte, o Output) (*Manifest, error) {
	m, err := ParseManifest(ManifestName, text)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{ManifestName: text, SumsName: m.sums(text)}
	signatures, err := o.signatures(m, text)
	if err != nil {
		return nil, err
	}
	for i, signature := range signatures {
		files[signatureNames[i]] = signature.text
	}
	for name, data := range files {
		if _, err := s.put(name, data); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (s stage) packInto(ctx context.Context, o Output, target string, m *Manifest) error {
	top := m.Name
	if versioned := m.Name + "-" + m.Version; m.Version != "" && checkName(versioned) == nil {
		top = versioned
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(s.dir)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := setArchiveMode(pending.Name(), target, o.source); err != nil {
		return err
	}
	w := bufio.NewWriter(pending)
	if err := pack(ctx, w, o.Path, s.dir, top); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
