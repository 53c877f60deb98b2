package bundle

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// MaxArchiveSize leaves room for the headers of the largest bundle's files.
const MaxArchiveSize = maxTotalSize + 256<<20

// IsArchive reports whether name is that of a packed bundle.
func IsArchive(name string) bool {
	return isZip(name) || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

func isZip(name string) bool { return strings.HasSuffix(name, ".zip") }

// archiveTime is the time of every member: the earliest that zip can store in all time zones.
var archiveTime = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

// pack writes the files in dir as an archive of the kind that name ends in, under the folder top.
func pack(ctx context.Context, w io.Writer, name, dir, top string) error {
	if isZip(name) {
		archive := zip.NewWriter(w)
		return errors.Join(packFiles(ctx, dir, func(file string, mode fs.FileMode, _ int64) (io.Writer, error) {
			header := &zip.FileHeader{Name: path.Join(top, file), Method: zip.Deflate, Modified: archiveTime}
			header.SetMode(mode)
			return archive.CreateHeader(header)
		}), archive.Close())
	}
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	err := packFiles(ctx, dir, func(file string, mode fs.FileMode, size int64) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: path.Join(top, file), Mode: int64(mode), Size: size, ModTime: archiveTime})
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packFiles(ctx context.Context, dir string, add func(file string, mode fs.FileMode, size int64) (io.Writer, error)) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, size, err := Folder{Dir: dir}.open(ctx, file, MaxFileSize)
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		w, err := add(file, modeOf(file)&^0o022, size)
		if err == nil {
			_, err = io.Copy(w, interruptible{ctx, content})
		}
		return err
	})
}

// A member is an entry of an archive.
type member struct {
	name string
	mode fs.FileMode
	size uint64
	open func() (io.ReadCloser, error)
}

// Unpack extracts the bundle in an archive into dir, without the top folder that it may have.
// It writes nothing until it has seen that all names and sizes are acceptable.
func Unpack(ctx context.Context, name string, archive *io.SectionReader, dir string) error {
	walk := func(visit func(member) error) error {
		each := func(m member) error {
			m.name = trimDotSlash(m.name)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return visit(m)
		}
		if isZip(name) {
			return walkZip(archive, each)
		}
		return walkTar(io.NewSectionReader(archive, 0, archive.Size()), each)
	}
	top, err := survey(walk)
	if err == nil {
		err = walk(func(m member) error {
			if file, inside := strings.CutPrefix(m.name, top); inside && !m.mode.IsDir() {
				return extract(m, filepath.Join(dir, file))
			}
			return nil
		})
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return Damaged(fmt.Errorf("%s: the archive is cut short", name))
	} else if err != nil {
		return Damaged(fmt.Errorf("cannot unpack %s: %w", name, err))
	}
	return nil
}

// survey checks every member's header, and returns what precedes the name of the topmost manifest.
func survey(walk func(func(member) error) error) (top string, err error) {
	var count int
	var total uint64
	var found bool
	err = walk(func(m member) error {
		count, total = count+1, total+m.size
		switch {
		case count > 2*maxFiles: // folders are members too
			return fmt.Errorf("it has more members than the limit of %d", 2*maxFiles)
		case m.size > MaxFileSize || total > maxTotalSize+2*MaxManifestSize:
			return fmt.Errorf("%q has %d bytes, which passes the limit of %d GiB a file or %d GiB a bundle", m.name, m.size, MaxFileSize>>30, maxTotalSize>>30)
		case m.mode.IsDir():
			return nil
		case !m.mode.IsRegular():
			return fmt.Errorf("%q is a link or a special file, which a bundle cannot hold", m.name)
		}
		if folder, file := path.Split(m.name); file == ManifestName && (!found || len(folder) < len(top)) {
			top, found = folder, true
		}
		return CheckPath(m.name)
	})
	if err == nil && !found {
		err = errors.New("it holds no " + ManifestName)
	}
	return top, err
}

func extract(m member, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	content, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it holds %s twice", m.name)
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, content) // both formats' readers stop at the size in the header
	return errors.Join(err, file.Close())
}

func walkZip(r *io.SectionReader, visit func(member) error) error {
	archive, err := zip.NewReader(r, r.Size())
	if err != nil {
		return err
	}
	for _, f := range archive.File {
		if err := visit(member{f.Name, f.Mode(), f.UncompressedSize64, f.Open}); err != nil {
			return err
		}
	}
	return nil
}

func walkTar(r io.Reader, visit func(member) error) error {
	stream, err := gzip.NewReader(bufio.NewReader(r))
	if err != nil {
		return err
	}
	// The limit also covers headers, which the tar reader consumes without a word.
	archive := tar.NewReader(io.LimitReader(stream, 2*maxTotalSize))
	open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
	for {
		header, err := archive.Next()
		if err == io.EOF {
			// Only padding may follow. Reading it makes gzip check its checksum.
			_, err = ReadAtMost(stream, -1, 1<<20)
			return err
		} else if err != nil {
			return err
		}
		mode := header.FileInfo().Mode()
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeDir:
		case tar.TypeXGlobalHeader: // as git archive writes
			mode = fs.ModeDir
		default:
			mode = fs.ModeIrregular
		}
		if err := visit(member{header.Name, mode, uint64(header.Size), open}); err != nil {
			return err
		}
	}
}

func trimDotSlash(name string) string { return strings.TrimPrefix(name, "./") }
