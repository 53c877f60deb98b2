package keyscan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestLargeFiles(t *testing.T) {
	key := []byte("-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("A", 64))
	at := func(offset int, text []byte) []byte {
		return slices.Concat(make([]byte, offset), text, make([]byte, 100))
	}
	var wide []byte
	for _, letter := range key {
		wide = append(wide, letter, 0)
	}
	var packed, archive bytes.Buffer
	compressed, members := gzip.NewWriter(&packed), tar.NewWriter(&archive)
	_, err := compressed.Write(key)
	err = errors.Join(err, compressed.Close())
	for _, content := range [][]byte{make([]byte, pieceSize), packed.Bytes()} {
		err = errors.Join(err, members.WriteHeader(&tar.Header{Name: "member", Size: int64(len(content))}))
		_, _ = members.Write(content) // Close reports a failure
	}
	if err = errors.Join(err, members.Close()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":                  {nil, ""},
		"no key":                 {at(pieceSize, nil), ""},
		"across a piece's end":   {at(pieceSize-20, key), "PEM"},
		"across a piece's start": {at(pieceSize-overlap-20, at(0, key)), "PEM"},
		"in the last piece":      {at(2*pieceSize, key), "PEM"},
		"UTF-16":                 {slices.Concat([]byte("\xff\xfe"), at(pieceSize, wide)), "PEM"},
		"gzip in tar":            {archive.Bytes(), "PEM"},
	} {
		if got, err := FindInFile(bytes.NewReader(c.data), int64(len(c.data))); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestKeyLateInLargeArchive(t *testing.T) {
	key := []byte("-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("A", 64))
	gzipped := func(content []byte) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(content)
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return packed.Bytes()
	}
	late := append(make([]byte, maxUnpacked+pieceSize+1), key...)
	var zipped bytes.Buffer
	members := zip.NewWriter(&zipped)
	member, err := members.Create("member")
	if err != nil {
		t.Fatal(err)
	}
	_, err = member.Write(late)
	if err = errors.Join(err, members.Close()); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"gzip":             gzipped(late),
		"zip":              zipped.Bytes(),
		"across the limit": gzipped(late[pieceSize+20:]),
	} {
		if got := Find(data); got != "PEM" {
			t.Errorf("%s: got %q, want PEM", name, got)
		}
	}
}
