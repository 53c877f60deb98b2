// Package keyscan recognizes secret keys by their content, so that none is published by accident.
// A key's label alone is no key: a parser or a manual may hold that.
package keyscan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"io"
	"slices"
)

// Limits on what is unpacked of one file.
const (
	maxUnpacked = 64 << 20
	maxDepth    = 6
)

// Minisign is the kind of the keys that sign bundles.
const Minisign = "minisign"

// Find returns the kind of a secret key that data holds, or "". A minisign key goes before any other.
func Find(data []byte) string {
	s := scanner{budget: maxUnpacked}
	s.scan(data, 0)
	return s.kind
}

type scanner struct {
	budget int64 // of bytes to unpack
	kind   string
}

func (s *scanner) scan(data []byte, depth int) {
	if depth > maxDepth || s.kind == Minisign {
		return
	}
	if kind := cmp.Or(textKey(data), binaryKey(data)); s.kind == "" || kind == Minisign {
		s.kind = kind
	}
	for decoded := range decodings(data) {
		s.scan(decoded, depth+1)
	}
	s.unpack(data, depth+1)
}

// unpack scans what can be read of a compressed file or an archive, damaged or not.
func (s *scanner) unpack(data []byte, depth int) {
	read := func(r io.Reader) {
		content, _ := io.ReadAll(io.LimitReader(r, s.budget))
		s.budget -= int64(len(content))
		s.scan(content, depth)
	}
	const tarMagicOffset = 257
	switch source := bytes.NewReader(data); {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		if r, err := gzip.NewReader(source); err == nil {
			read(r)
		}
	case bytes.HasPrefix(data, []byte("BZh")):
		read(bzip2.NewReader(source))
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		archive, _ := zip.NewReader(source, source.Size())
		if archive == nil {
			return
		}
		// Keys are small, so large members must not use up the budget first.
		slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return cmp.Compare(a.UncompressedSize64, b.UncompressedSize64) })
		for _, member := range archive.File {
			if r, err := member.Open(); err == nil {
				read(r)
				_ = r.Close()
			}
		}
	case bytes.HasPrefix(data[min(tarMagicOffset, len(data)):], []byte("ustar")):
		archive := tar.NewReader(source)
		for header, err := archive.Next(); err == nil; header, err = archive.Next() {
			rest := data[len(data)-source.Len():]
			s.scan(rest[:min(header.Size, int64(len(rest)))], depth)
		}
	}
}
