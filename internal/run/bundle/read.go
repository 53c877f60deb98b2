package bundle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A Source is where a bundle's files lie: a folder or a server.
type Source interface {
	// Read returns a file of at most limit bytes. The error for a missing one is fs.ErrNotExist.
	Read(ctx context.Context, path string, limit int64) ([]byte, error)
	// Open is Read for a file that may not fit in memory. The caller stops reading at the limit.
	Open(ctx context.Context, path string, limit int64) (io.ReadCloser, error)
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
	if errors.Is(err, errTooNew) {
		return nil, err
	} else if err != nil {
		return nil, Damaged(err)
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

// Copy streams the content of f to w. If that is not what the manifest says, it fails once w has it.
func (b *Bundle) Copy(ctx context.Context, w io.Writer, f File) error {
	content, err := b.Source.Open(ctx, f.Path, f.Size)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	actual, err := CopyAtMost(ctx, w, content, f.Size)
	if err != nil {
		return b.about(f, err)
	}
	return b.compare(f, actual)
}

// CopyAtMost streams r to w, and returns the size and hash of what it held.
func CopyAtMost(ctx context.Context, w io.Writer, r io.Reader, limit int64) (File, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(hash, w), io.LimitReader(interruptible{ctx, r}, limit+1))
	if err == nil {
		err = CheckLimit(size, limit)
	}
	return File{Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

// An interruptible reader fails once its context is cancelled.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if i.ctx.Err() != nil {
		return 0, context.Cause(i.ctx)
	}
	return i.r.Read(p)
}

// CheckLimit refuses a file of more than limit bytes.
func CheckLimit(size, limit int64) error {
	if size > limit {
		return Damaged(fmt.Errorf("it is larger than the %d bytes that it may have", limit))
	}
	return nil
}

// Check fails unless data is the content of f.
func (b *Bundle) Check(f File, data []byte) error { return b.compare(f, Describe(f.Path, data)) }

func (b *Bundle) compare(f, actual File) error {
	switch {
	case actual.Size != f.Size:
		return damage(b.errorf(f.Path, "it has %d bytes, but the manifest says %d", actual.Size, f.Size))
	case actual.SHA256 != f.SHA256:
		return damage(b.errorf(f.Path, "its SHA-256 is %s, but the manifest says %s", actual.SHA256, f.SHA256))
	}
	return nil
}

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
	if err := CheckLimit(max(size, int64(data.Len())), limit); err != nil {
		return nil, err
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
	file, size, err := f.open(ctx, path, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := ReadAtMost(file, size, limit)
	if err != nil {
		return nil, f.explain(path, err)
	}
	return data, nil
}

// Open implements Source.
func (f Folder) Open(ctx context.Context, path string, limit int64) (io.ReadCloser, error) {
	file, _, err := f.open(ctx, path, limit)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f Folder) open(ctx context.Context, path string, limit int64) (file *os.File, size int64, err error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return nil, 0, f.explain(path, err)
	}
	defer func() { _ = root.Close() }()
	file, err = root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not make us wait
	if err != nil {
		return nil, 0, f.explain(path, err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	} else if err == nil {
		err = CheckLimit(info.Size(), limit)
	}
	if err != nil {
		_ = file.Close()
		return nil, 0, f.explain(path, err)
	}
	return file, info.Size(), nil
}

// explain names the file as the user does.
func (f Folder) explain(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
		if _, fromKernel := errors.AsType[syscall.Errno](err); !fromKernel {
			err = errors.New("it is a link that leaves the bundle")
		}
	}
	return fmt.Errorf("%s: %w", f.Locate(path), err)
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
func With(ctx context.Context, path string, use func(*Bundle) error) error {
	if IsArchive(path) {
		return WithArchive(ctx, path, path, use)
	}
	return withFolder(ctx, OpenFolder(home(path)), use)
}

// WithArchive is With for the archive at path, which the user knows as name.
func WithArchive(ctx context.Context, path, name string, use func(*Bundle) error) error {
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
	if err := Unpack(ctx, name, io.NewSectionReader(archive, 0, info.Size()), temp); err != nil {
		return err
	}
	return withFolder(ctx, Folder{Dir: temp, Name: name}, use)
}

func withFolder(ctx context.Context, folder Folder, use func(*Bundle) error) error {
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
