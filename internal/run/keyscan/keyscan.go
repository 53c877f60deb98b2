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
	maxUnpacked = 64 << 20 // to be held in memory, and unpacked further
	maxRatio    = 1100     // of the rest to the file's size; deflate cannot exceed it
	maxDepth    = 6
)

// Minisign is the kind of the keys that sign bundles.
const Minisign = "minisign"

// Find returns the kind of a secret key that data holds, or "". A minisign key goes before any other.
func Find(data []byte) string {
	kind, _ := FindInFile(bytes.NewReader(data), int64(len(data))) // memory can always be read
	return kind
}

// FindInFile is Find for a file that may not fit in memory.
func FindInFile(file io.ReaderAt, size int64) (string, error) {
	s := scanner{budget: maxUnpacked, streamBudget: maxRatio * size}
	s.scanFile(io.NewSectionReader(file, 0, size), 0)
	return s.kind, s.err
}

type scanner struct {
	budget       int64 // of bytes to unpack into memory
	streamBudget int64 // of bytes to unpack after those
	kind         string
	err          error
}

// A large file is read in pieces. They overlap by more than any key's text, and are larger than any binary key.
const (
	pieceSize = 4 << 20
	overlap   = 256 << 10
)

func (s *scanner) scanFile(file *io.SectionReader, depth int) {
	if depth > maxDepth {
		return
	}
	piece, mark := make([]byte, min(file.Size(), pieceSize)), []byte(nil)
	for offset := int64(0); s.kind != Minisign; offset += pieceSize - overlap {
		piece = piece[:min(file.Size()-offset, pieceSize)]
		if n, err := file.ReadAt(piece, offset); n < len(piece) {
			s.err = err
			return
		}
		if offset == 0 && isUTF16(piece) {
			mark = slices.Clone(piece[:2])
		}
		copy(piece, mark) // in the place of two bytes that the last piece had
		s.scanPlain(piece, depth)
		if offset+pieceSize >= file.Size() {
			break
		}
	}
	s.unpack(file, depth+1)
}

func (s *scanner) scan(data []byte, depth int) {
	if depth > maxDepth || s.kind == Minisign {
		return
	}
	s.scanPlain(data, depth)
	s.unpack(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), depth+1)
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// scanPlain scans without unpacking.
func (s *scanner) scanPlain(data []byte, depth int) {
	if kind := cmp.Or(textKey(data), binaryKey(data)); s.kind == "" || kind == Minisign {
		s.kind = kind
	}
	for decoded := range decodings(data) {
		s.scan(decoded, depth+1)
	}
}

// scanRest scans, piece by piece, what follows the part of a stream that fitted in memory.
func (s *scanner) scanRest(piece []byte, rest io.Reader, depth int) {
	for s.budget == 0 && s.kind != Minisign {
		more, _ := io.ReadAll(io.LimitReader(rest, min(pieceSize, s.streamBudget)))
		if len(more) == 0 {
			return
		}
		s.streamBudget -= int64(len(more))
		piece = slices.Concat(piece[max(len(piece)-overlap, 0):], more)
		s.scanPlain(piece, depth)
	}
}

// unpack scans what can be read of a compressed file or an archive, damaged or not.
func (s *scanner) unpack(source *io.SectionReader, depth int) {
	read := func(r io.Reader) {
		content, _ := io.ReadAll(io.LimitReader(r, s.budget))
		s.budget -= int64(len(content))
		s.scan(content, depth)
		s.scanRest(content, r, depth)
	}
	const tarMagicOffset = 257
	data := make([]byte, 512)
	_, _ = source.ReadAt(data, 0) // as much as there is
	switch {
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
	case bytes.HasPrefix(data[tarMagicOffset:], []byte("ustar")):
		archive := tar.NewReader(source)
		for header, err := archive.Next(); err == nil; header, err = archive.Next() {
			offset, _ := source.Seek(0, io.SeekCurrent)
			s.scanFile(io.NewSectionReader(source, offset, max(min(header.Size, source.Size()-offset), 0)), depth)
		}
	}
}
