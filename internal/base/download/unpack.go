package download

import (
	"archive/tar"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"
)

// Unpack extracts the tar archive at path into dest, without its top folder. Given folders below
// that one, such as "libcxx/include", it extracts only those, and stops reading once it has passed
// them all, since tar stores a folder's files together. Times are kept, for make's sake.
func Unpack(ctx context.Context, path, dest string, only ...string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stream, err := decompress(bufio.NewReaderSize(file, 1<<20), filepath.Ext(path))
	if err == nil {
		err = extract(ctx, tar.NewReader(stream), dest, only)
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", path, err)
	}
	return nil
}

func decompress(r io.Reader, extension string) (io.Reader, error) {
	switch extension {
	case ".gz", ".tgz":
		return gzip.NewReader(r)
	case ".bz2":
		return bzip2.NewReader(r), nil
	case ".xz":
		return xz.NewReader(r)
	}
	return nil, fmt.Errorf("unknown compression %q", extension)
}

func extract(ctx context.Context, archive *tar.Reader, dest string, only []string) error {
	unseen := slices.Clone(only)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if err == io.EOF && len(unseen) > 0 {
			return fmt.Errorf("it has no folder %s", unseen[0])
		} else if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		_, name, _ := strings.Cut(strings.TrimPrefix(header.Name, "./"), "/")
		holds := func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
		if len(only) > 0 && !slices.ContainsFunc(only, holds) {
			if len(unseen) == 0 {
				return nil
			}
			continue
		}
		unseen = slices.DeleteFunc(unseen, holds)
		if name == "" {
			continue
		}
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%s leaves the archive's folder", header.Name)
		}
		if err := extractEntry(header, archive, filepath.Join(dest, name)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func extractEntry(header *tar.Header, content io.Reader, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return os.MkdirAll(path, 0o755)
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, path)
	case tar.TypeReg:
		if err := writeFile(path, content, header.FileInfo().Mode().Perm()|0o600); err != nil {
			return err
		}
		return os.Chtimes(path, header.ModTime, header.ModTime)
	}
	return fmt.Errorf("%s is no file, folder or symbolic link", header.Name)
}
