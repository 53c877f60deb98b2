package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// tarOf returns an archive of a manifest and headers that have no content.
func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for _, header := range append([]tar.Header{{Name: "./top/manifest.yaml"}}, headers...) {
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	_ = archive.Close() // fails if a header promised content
	if err := compressed.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func zipOf(t *testing.T, name string, mode fs.FileMode, claimedSize uint64, content string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, first := archive.Create(ManifestName)
	header := &zip.FileHeader{Name: name, UncompressedSize64: claimedSize, CompressedSize64: uint64(len(content))}
	header.SetMode(mode)
	w, err := archive.CreateRaw(header)
	if err == nil {
		_, err = io.WriteString(w, content)
	}
	if err := errors.Join(first, err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func unpack(t *testing.T, name string, data []byte) (files []string, err error) {
	outer := t.TempDir()
	err = Unpack(t.Context(), name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), filepath.Join(outer, "in"))
	if err := fs.WalkDir(os.DirFS(outer), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files, err
}

func TestUnpackDropsTopFolder(t *testing.T) {
	files, err := unpack(t, "a.tgz", tarOf(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "top/data/manifest.yaml"}, tar.Header{Name: "__MACOSX/._top"}))
	if want := []string{"in/data/manifest.yaml", "in/manifest.yaml"}; err != nil || !slices.Equal(files, want) {
		t.Errorf("got %q, %v; want %q", files, err, want)
	}
}

func TestUnpackRefusesBeforeWriting(t *testing.T) {
	whole := tarOf(t, tar.Header{Name: "top/a"})
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"a.tar.gz", tarOf(t, tar.Header{Name: "top/../../out"}), "leaves the bundle"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: filepath.Join(t.TempDir(), "out")}), "leaves the bundle"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: "top/a", Typeflag: tar.TypeSymlink, Linkname: ".."}), "is a link"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: "top/a", Typeflag: tar.TypeLink, Linkname: "../out"}), "is a link"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: "top/a", Typeflag: tar.TypeFifo}), "special file"},
		{"a.tar.gz", tarOf(t, tar.Header{Name: "top/a", Size: 1 << 40}), "passes the limit"},
		{"a.tar.gz", tarOf(t, slices.Repeat([]tar.Header{{Name: "top/a"}}, 2*maxFiles)...), "more members than the limit"},
		{"a.tar.gz", whole[:len(whole)-4], "cut short"},
		{"a.tar.gz", slices.Concat(whole[:len(whole)-8], make([]byte, 8)), "checksum"},
		{"a.tar.gz", []byte("<html>Not found</html>"), "invalid header"},
		{"a.zip", zipOf(t, "../out", 0o644, 0, ""), "leaves the bundle"},
		{"a.zip", zipOf(t, "a", fs.ModeSymlink, 2, ".."), "is a link"},
		{"a.zip", zipOf(t, "a", 0o644, 1<<63, ""), "passes the limit"},
	} {
		files, err := unpack(t, c.name, c.data)
		wantError(t, err, c.want)
		if len(files) > 0 {
			t.Errorf("%s: %q were written", c.want, files)
		}
	}
}

func TestUnpackRefusesFalseHeaders(t *testing.T) {
	_, err := unpack(t, "a.zip", zipOf(t, "a", 0o644, 1, strings.Repeat("more than claimed", 100)))
	wantError(t, err, "not a valid zip file")
	_, err = unpack(t, "a.tgz", tarOf(t, tar.Header{Name: "top/manifest.yaml"}))
	wantError(t, err, "twice")
}

func TestFolderHoldsItsLinks(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "in")
	if err := errors.Join(
		os.Mkdir(dir, 0o777),
		os.WriteFile(filepath.Join(outer, "outside"), nil, 0o666),
		os.WriteFile(filepath.Join(dir, "long"), []byte("12345"), 0o666),
		os.Symlink("../outside", filepath.Join(dir, "relative")),
		os.Symlink(filepath.Join(outer, "outside"), filepath.Join(dir, "absolute")),
		os.Symlink("..", filepath.Join(dir, "up")),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o666),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"relative": "leaves the bundle", "absolute": "leaves the bundle", "up/outside": "leaves the bundle",
		"pipe": "not a regular file", "long": "larger than the 4 bytes", "absent": "no such file",
	} {
		_, err := Folder{Dir: dir}.Read(t.Context(), path, 4)
		wantError(t, err, want)
	}
}
