package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/diag"
)

// A Source is where a bundle's files lie: a folder or a server.
type Source interface {
	// Read returns a file of at most limit bytes. The error for a missing one is fs.ErrNotExist.
	Read(ctx context.Context, path string, limit int64) ([]byte, error)
	// Locate names a file for the user.
	Locate(path string) string
}

// Bundle is a manifest, and the way to its files.
type Bundle struct {
	*Manifest
	Source Source
	text   []byte
}

// Load reads the manifest in source, and nothing else.
func Load(ctx context.Context, source Source) (*Bundle, error) {
	text, err := source.Read(ctx, ManifestName, MaxManifestSize)
	if err != nil {
		return nil, err
	}
	name := source.Locate(ManifestName)
	m, err := ParseManifest(name, text)
	if err != nil {
		return nil, err
	}
	if m.ABI < abi.FirstVersion || m.ABI > abi.Version {
		return nil, diag.Errorf(diag.Pos{File: name}, "the bundle needs ABI %d, and this pnacl has ABIs %d to %d", m.ABI, abi.FirstVersion, abi.Version).Note("install a newer pnacl")
	}
	return &Bundle{Manifest: m, Source: source, text: text}, nil
}

// Read returns the content of f, if it is what the manifest says.
func (b *Bundle) Read(ctx context.Context, f File) ([]byte, error) {
	data, err := b.Source.Read(ctx, f.Path, f.Size)
	if err != nil {
		return nil, err
	}
	return data, b.Check(f, data)
}

// Check fails unless data is the content of f.
func (b *Bundle) Check(f File, data []byte) error {
	actual := Describe(f.Path, data)
	switch {
	case actual.Size != f.Size:
		return b.errorf(f.Path, "it has %d bytes, but the manifest says %d", actual.Size, f.Size).Note(damagedNote)
	case actual.SHA256 != f.SHA256:
		return b.errorf(f.Path, "its SHA-256 is %s, but the manifest says %s", actual.SHA256, f.SHA256).Note(damagedNote)
	}
	return nil
}

const damagedNote = "the bundle is damaged, or was changed after it was made: get a fresh copy"

func (b *Bundle) errorf(path, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Pos{File: b.Source.Locate(path)}, format, args...)
}

// ReadAtMost reads all of r, which holds size bytes, or an unknown number if size is negative.
func ReadAtMost(r io.Reader, size, limit int64) (_ []byte, err error) {
	const believed = 64 << 20 // of a claimed size, so much is allocated before the bytes arrive
	var data bytes.Buffer
	if size <= limit {
		data.Grow(int(min(max(size, 0), believed)) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(r, limit+1))
	}
	if size > limit || int64(data.Len()) > limit {
		return nil, fmt.Errorf("it is larger than the %d bytes that it may have", limit)
	}
	return data.Bytes(), err
}

// Folder is a Source on disk. No link leads out of it.
type Folder struct {
	Dir  string
	Name string // what the user calls it
}

// Locate implements Source.
func (f Folder) Locate(path string) string { return filepath.Join(f.Name, path) }

// Read implements Source.
func (f Folder) Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	data, err := f.read(path, limit)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
		if _, fromKernel := errors.AsType[syscall.Errno](err); !fromKernel {
			err = errors.New("it is a link that leaves the bundle")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Locate(path), err)
	}
	return data, nil
}

func (f Folder) read(path string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not make us wait
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return ReadAtMost(file, info.Size(), limit)
}

// OpenFolder returns the folder dir, or the one in which its manifest really lies:
// Bazel presents a folder as a tree of links.
func OpenFolder(dir string) Folder {
	if manifest, err := filepath.EvalSymlinks(filepath.Join(dir, ManifestName)); err == nil && filepath.Base(manifest) == ManifestName {
		return Folder{Dir: filepath.Dir(manifest), Name: dir}
	}
	return Folder{Dir: dir, Name: dir}
}

// Is reports whether path names a bundle: a folder, its manifest, or an archive.
func Is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || filepath.Base(path) == ManifestName || IsArchive(path))
}

// home is the folder or archive that path names.
func home(path string) string {
	if filepath.Base(path) == ManifestName {
		return filepath.Dir(path)
	}
	return path
}

// With calls use on the bundle at path. An archive is unpacked for that time.
func With(ctx context.Context, path string, use func(*Bundle) error) (err error) {
	folder := OpenFolder(home(path))
	if IsArchive(path) {
		temp, err := os.MkdirTemp("", "pnacl-bundle-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(temp) }()
		archive, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = archive.Close() }()
		info, err := archive.Stat()
		if err != nil {
			return err
		}
		if err := Unpack(ctx, path, io.NewSectionReader(archive, 0, info.Size()), temp); err != nil {
			return err
		}
		folder = Folder{Dir: temp, Name: path}
	}
	b, err := Load(ctx, folder)
	if err != nil {
		return err
	}
	return use(b)
}

// strays lists what lies in the bundle's folder without being part of it.
func (m *Manifest) strays(dir string) ([]string, error) {
	known := ownNames()
	for _, f := range m.Files() {
		known[f.Path] = true
	}
	var strays []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !known[path] {
			strays = append(strays, path)
		}
		return err
	})
	return strays, err
}
